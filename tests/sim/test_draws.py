import numba
import numpy as np
import pytest
from scipy import stats

from normcascade.sim.engine import draws
from normcascade.sim.engine.draws import ACTION, HEEDING, TELLING, Draws, seed_key
from normcascade.sim.network import CONTACT_BLOCK, Network

KEY = seed_key(0)
subkey, uniform, pick = map(numba.njit, (draws.subkey, draws.uniform, draws.pick))
draw_contacts, winning_places = map(numba.njit, (draws.draw_contacts, draws.winning_places))


def star(strong, weak):
    others = np.arange(1, strong + weak + 1)
    return Network.from_ties(len(others) + 1, np.zeros_like(others), others, others <= strong)


def winners(network, key, strong, weak):
    blocks, lucky = np.empty((2, len(network.contacts) + CONTACT_BLOCK), np.uint32)
    ties = network.bounds, network.contacts
    filled = draw_contacts(np.uint64(key), *ties, 0, strong, weak, blocks, 0)
    return network.contacts[lucky[: winning_places(blocks, filled, lucky)]].tolist()


def test_the_hash_is_splitmix64():
    # The generator's first outputs from the seed 1234567, as its reference code gives them.
    outputs = [subkey(np.uint64(1234567), 0, number) for number in range(2)]
    assert outputs == [6457827717110365317, 3203168211198807973]


def test_draws_are_uniform_and_purposes_unrelated():
    one, other = ([uniform(KEY, why, n) for n in range(20_000)] for why in (HEEDING, ACTION))
    assert stats.kstest(one, "uniform").pvalue > 0.001
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.03
    assert abs(np.corrcoef(one[1:], one[:-1])[0, 1]) < 0.03
    picks = np.bincount([pick(KEY, ACTION, n, 7) for n in range(7000)])
    assert len(picks) == 7
    assert stats.chisquare(picks).pvalue > 0.001


@pytest.mark.parametrize(("strong", "weak"), [(0, 1), (3, 0), (6, 14), (8, 16), (24, 1), (50, 77)])
def test_vector_draws_equal_the_plain_hash(strong, weak):
    network, everyone = star(strong, weak), range(1, strong + weak + 1)
    for number in range(30):
        key = int(subkey(KEY, TELLING, number))
        tells = Draws(int(KEY)).tells
        expected = [p for p in everyone if tells(number, p, 0.6 if p <= strong else 0.2)]
        assert winners(network, key, 0.6, 0.2) == expected
    assert winners(network, KEY, 1.0, 1.0) == list(everyone)
    assert winners(network, KEY, 0.0, 0.0) == []


def test_neighbouring_contacts_are_told_independently():
    network, told = star(20, 0), np.zeros((20_000, 21))
    for number, row in enumerate(told):
        row[winners(network, subkey(KEY, TELLING, number), 0.3, 0.0)] = 1
    assert told[:, 1:].mean(axis=0) == pytest.approx(0.3, abs=0.015)
    assert np.abs(np.corrcoef(told[:, 1:].T) - np.eye(20)).max() < 0.03
    assert told.sum(axis=1).var() == pytest.approx(20 * 0.3 * 0.7, rel=0.04)


def test_a_new_contact_changes_nobody_elses_draws():
    before, after = (winners(star(6, weak), KEY, 0.5, 0.5) for weak in (30, 31))
    assert [other for other in after if other != 37] == before
