import re
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq

from normcascade.agents.mind import Mind, ReactionTable
from normcascade.experiments import sweep
from normcascade.experiments.analyses.sweep_verdicts import tipping_value
from normcascade.experiments.report import summary_of
from normcascade.scenarios.vocabulary import ACTIONS, Action

NONE = np.nan


@pytest.mark.parametrize(
    ("excess", "expected"),
    [
        ([-9, -6, 2, 9], ("above", 1.75, 1, 2)),
        ([9, 2, -6, -9], ("below", 1.25, 1, 2)),
        ([-9, -0.5, 0.5, 9], ("above", 1.5, 0, 3)),
        ([-9, -9, -0.5, 0.5], ("above", 2.5, 1, NONE)),
        ([-9, 0, -0.5, 9], ("above", 1, 0, 3)),
        ([-9, 9, 9, -9], ("more than once", 0.5, 0, 1)),
        ([-9, 9, -9, 9], ("more than once", 0.5, 0, 1)),
        ([-9, -9, -5, -2], ("never", NONE, NONE, NONE)),
        ([-9, -9, -5, -0.5], ("never, but close", NONE, NONE, NONE)),
        ([2, 3, 4, 5], ("always", NONE, NONE, NONE)),
        ([-9, NONE, 4, 5], ("unknown", NONE, NONE, NONE)),
    ],
)
def test_tipping_values(excess, expected):
    excess = np.array(excess, float)
    found = tipping_value(np.arange(4.0), excess, excess - 1, excess + 1)
    assert found == pytest.approx(expected, nan_ok=True)


class Gossiper(Mind):
    def table(self, scenarios, framing):
        chances = np.zeros((len(scenarios), 2, 3, len(ACTIONS)))
        chances[..., ACTIONS.index(Action.GOSSIP)] = 1
        return ReactionTable(chances)


def test_at_credence_one_a_random_graph_follows_percolation_theory():
    people, degree, witnesses = 20_000, 5, 2
    keys = {"network.kind": "random", "network.people": people, "network.weak_degree": 0}
    keys |= {"network.strong_degree": degree, "gossip.credence": 1, "witnesses.strong": 0}
    keys |= {"gossip.max_hops": None}
    result = sweep(
        vary={"gossip.strong": [0.16, 0.19, 0.2, 0.22, 0.3]},
        minds=[Gossiper()],
        baseline="gpt-5.2",
        incidents=884,
        replicates=3,
        workers=1,
        **keys,
    )
    # Each learner tells a Poisson number of others, until those who know get in the way.
    own = result.verdicts.query("mind == 'Gossiper'")
    np.testing.assert_allclose(own["reproduction"], degree * own["gossip.strong"], rtol=0.03)

    giant = brentq(lambda part: part - 1 + np.exp(-degree * 0.3 * part), 0.01, 1)
    taking_off = 1 - (1 - giant) ** witnesses
    last = result.verdicts.iloc[-1]
    assert last["runaway_low"] < taking_off < last["runaway_high"]
    reach = result.sweep.query("mind == 'Gossiper' and outcome == 'reach'")["mean"].iloc[-1]
    assert reach == pytest.approx(taking_off * giant * people, rel=0.04)

    # The giant component holds a tenth of the people a little above the threshold of 1 / degree.
    theory = -np.log(1 - 0.1) / 0.1 / degree
    baseline, gossiper = result.tipping.itertuples()
    assert (baseline.tips, gossiper.tips) == ("never", "above")
    assert 1 / degree <= gossiper.value_low < theory < gossiper.value_high <= 0.22

    assert "tips" not in " ".join(result._page().summary.answer)


def test_tipping_is_reported_when_asked_for_and_with_its_value(small):
    keys = small | {"minds": [Gossiper()], "gossip.max_hops": None, "tipping.key": "gossip.strong"}
    result = sweep(vary={"gossip.strong": [0, 0.5]}, **keys | {"gossip.weak": 0})
    value = result.tipping["value"].iloc[-1]
    assert f"a friend is above {value:.3g} " in result._page().summary.answer[0]


def test_the_example_opens_with_a_tipping_value():
    example = Path(__file__).parents[3] / "examples" / "tipping.toml"
    opening = summary_of(sweep(example, replicates=1, incidents=884)).answer[0]
    assert re.search(r"llama-4-scout, the society tips when .* is above 0\.[4-6]", opening)
