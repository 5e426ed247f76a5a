"""A formula for the mean cascade, which says why minds differ and where to look for trouble.

It treats the society as three well-mixed pools: the violator's strong ties, weak ties and
strangers. At each hop some of those who have just learned heed the news, some of those gossip, and
their tellings fall at random on each pool. How many contacts a member of one pool has in another
is counted on the network.

It knows means only: nothing of tails, history, or minds that act as one (`human-cloned`). It
overstates cascades that hang on one or two tellers, and those that stay within a community.
"""

from math import prod
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...agents.recorded import Floats, quotient
from ...scenarios.vocabulary import ACTIONS, IS_SANCTION, TIES, Action
from ...sim.engine.world import World
from ...sim.network import Network
from ...sim.settings import Gossip, Witnesses

AUDIENCES = 8  # equally likely sizes, which stand for a spread of witnesses
SOURCES = ("witnesses", "hearers", "strangers")
"""Those who saw the act, those who heard of it and know the violator, and strangers who heard."""
GOSSIP, SANCTION = ACTIONS.index(Action.GOSSIP), np.array(IS_SANCTION, float)
SAMPLED_VIOLATORS = 300
NEGLIGIBLE = 1e-3  # people who heed the news at one hop


class Contacts(NamedTuple):
    """What the formula needs of a network, around a sample of violators."""

    sizes: Floats
    """[violator, tie]: how many people have that tie to them."""
    between: Floats
    """[strong or weak, tie, tie]: the contacts that a member of one pool has in another."""
    excess: float
    """A hearer's other contacts, over anybody's contacts."""

    @staticmethod
    def of(network: Network) -> "Contacts":
        people, degrees = network.people, network.degrees.astype(float)
        kinds = np.repeat(np.tile([0, 1], people), network.degrees.ravel())
        listed, starts = (
            network.contacts[: len(kinds)],
            np.vstack([[0, 0], network.degrees.cumsum(0)]),
        )
        ties = [
            csr_array(
                (np.ones(len(own := listed[kinds == k])), own, starts[:, k]), (people, people)
            )
            for k in range(2)
        ]
        violators = np.random.default_rng(0).permutation(people)[:SAMPLED_VIOLATORS]
        near = [kind[violators] for kind in ties]
        sizes = np.column_stack([degrees[violators], people - 1 - degrees[violators].sum(axis=1)])
        arcs = np.zeros((2, len(TIES), len(TIES)))
        for kind, between in enumerate(ties):
            for tie, pool in enumerate(near):
                onward = pool @ between
                arcs[kind, tie, :2] = [onward.multiply(other).data.sum() for other in near]
                outward = onward.data.sum() - arcs[kind, tie].sum() - (kind == tie) * pool.nnz
                arcs[kind, tie, 2] = arcs[kind, 2, tie] = outward
            everybody = len(violators) * between.nnz - 2 * near[kind].nnz
            arcs[kind, 2, 2] = max(everybody - arcs[kind].sum(), 0)
        degree = degrees.sum(axis=1)
        excess = np.mean(degree * (degree - 1)) / max(degree.mean() ** 2, 1e-9)
        return Contacts(sizes, arcs / np.maximum(sizes.sum(axis=0), 1)[:, None], float(excess))


class Mixing(NamedTuple):
    """What the formula needs of a society."""

    pools: Floats
    """[tie]: how many people have each tie to the violator."""
    witnesses: Floats
    """[audience, tie]: equally likely numbers of witnesses."""
    tellings: Floats
    """[teller's tie, hearer's tie]: how many a witness who gossips tells."""
    retellings: Floats
    """The same for a hearer, who is likely to have more contacts than most."""
    credence: float
    last_hop: float

    @staticmethod
    def of(network: Network | Contacts, witnesses: Witnesses, gossip: Gossip) -> "Mixing":
        sizes, contacts, excess = Contacts.of(network) if isinstance(network, Network) else network
        # Each audience is the mean of a slice of sizes, which keeps the weight of the long tail.
        sized = witnesses.strangers_at((np.arange(AUDIENCES * 100) + 0.5) / (AUDIENCES * 100))
        slices = np.minimum(sized, sizes.max()).reshape(AUDIENCES if witnesses.spread else 1, -1)
        wanted = np.array([[witnesses.strong, witnesses.weak, own.mean()] for own in slices])
        seen = np.minimum(wanted[:, None], sizes).mean(axis=1)
        tellings = np.tensordot([gossip.strong, gossip.weak], contacts, 1)
        tellings[:, -1] *= gossip.outsiders
        retellings = tellings * np.array([[1], [1], [excess]])
        last_hop = np.inf if gossip.max_hops is None else gossip.max_hops
        return Mixing(sizes.mean(axis=0), seen, tellings, retellings, gossip.credence, last_hop)


def excess_shares(by_source: Floats, baseline: Floats) -> Floats:
    """[..., source]: each one's share of the sanctions beyond the baseline's. They sum to 1, and a
    source that pulls the other way has a negative share."""
    excess = by_source - baseline
    return quotient(excess, excess.sum(axis=-1, keepdims=True))


def mean_sanctions(chances: Floats, mixing: Mixing, hearers: Floats | None = None) -> Floats:
    """[..., scenario, source]: the mean sanctions from each of SOURCES.

    `chances` are [..., scenario, gender, tie, action], and so are those of `hearers` who differ.
    """
    hearers = chances if hearers is None else hearers
    cases, pools = chances.shape[-4:-2], mixing.pools[:, None]

    def by_pool(own: Floats) -> Floats:
        """[..., tie, case], where a case is a scenario, a gender and an audience."""
        by_tie = own.reshape(*own.shape[:-3], -1, len(TIES)).swapaxes(-1, -2)
        return by_tie.repeat(len(mixing.witnesses), -1)

    witnesses = np.tile(mixing.witnesses.T, prod(cases))
    untold, heeded, gossips = pools - witnesses, np.zeros(()), by_pool(hearers[..., GOSSIP])
    tellers, tellings, hop = witnesses * by_pool(chances[..., GOSSIP]), mixing.tellings, 0
    while hop == 0 or (tellers > NEGLIGIBLE).any():
        onto_each = tellings.T * (hop < mixing.last_hop) / np.maximum(pools, 1e-9)
        learners = -untold * np.expm1(-onto_each @ tellers)
        hop += 1
        heeding = learners * mixing.credence**hop
        untold, heeded = untold - learners, heeded + heeding
        tellers, tellings = heeding * gossips, mixing.retellings
    seen, heard = witnesses * by_pool(chances @ SANCTION), heeded * by_pool(hearers @ SANCTION)
    sources = np.broadcast_arrays(seen.sum(-2), heard[..., :-1, :].sum(-2), heard[..., -1, :])
    return np.stack([own.reshape(*own.shape[:-1], cases[0], -1).mean(-1) for own in sources], -1)


def reproduction_number(hearers: Floats, mixing: Mixing) -> Floats:
    """[..., scenario]: how many people each hearer tells while the news is fresh and few know it.

    Above 1 a cascade can take off. It is the largest eigenvalue of the tellings between the pools.
    """
    fresh = mixing.retellings * mixing.credence * (mixing.last_hop > 1)
    between = hearers[..., GOSSIP, None] * fresh
    return np.abs(np.linalg.eigvals(np.nan_to_num(between))).max(axis=-1).mean(axis=-1)


def world_chances(world: World, heard: bool = False) -> Floats:
    """[scenario, gender, tie, action]: the mean over its people, as witnesses or as those who
    `heard`. NaN if some must be asked."""
    shares = np.bincount(world.mind_of, minlength=len(world.minds)) / len(world.mind_of)
    unknown = np.full((len(world.scenarios), 2, len(TIES), len(ACTIONS)), np.nan)
    each = [(own.heard if heard else own.chances) if own else unknown for own in world.tables]
    return np.tensordot(shares, each, 1)
