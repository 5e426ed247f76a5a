"""Who, in a mixed society, holds the compared mind."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from ..network import Network
from .statistics import distances, in_largest_component, shared_contacts


class Placement(StrEnum):
    """Which people are the first to get the compared mind."""

    RANDOM = "random"
    HUBS = "hubs"
    BRIDGES = "bridges"
    CLUSTER = "cluster"


def place(network: Network, share: float, placement: Placement, seed: int) -> NDArray[np.bool_]:
    """Mark round(share * people) people. A larger share keeps everyone that a smaller one chose."""
    count = round(share * network.people)
    chosen = np.full(network.people, count == network.people)
    if 0 < count < network.people:
        chosen[ranking(network, Placement(placement), seed)[:count]] = True
    return chosen


def ranking(network: Network, placement: Placement, seed: int) -> NDArray[np.int64]:
    """Everyone, in the order in which they are chosen. Lots decide between equals."""
    # A stream apart from the one that drew the network from the same seed.
    lots = np.random.default_rng([seed, 1]).permutation(network.people)
    match placement:
        case Placement.RANDOM:
            return lots
        case Placement.HUBS:
            score = network.degrees.sum(axis=1)
        case Placement.BRIDGES:
            score = brokerage(network)
        case Placement.CLUSTER:
            centre = lots[in_largest_component(network)[lots].argmax()]
            score = -distances(network, centre)
    return lots[np.argsort(-score[lots], kind="stable")]


def brokerage(network: Network) -> NDArray[np.float64]:
    """The sum over a person's ties of 1 / (1 + shared contacts), to which a local bridge adds 1."""
    source, target, _ = network.ties()
    worth = 1 / (1 + shared_contacts(network, source, target))
    total = sum(np.bincount(end, worth, network.people) for end in (source, target))
    # Sums that differ only by the order of their terms are equal.
    return np.round(total, 9)
