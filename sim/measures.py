"""Each outcome once: its name, its words, its unit and how it is counted.

Tables, reports and sweeps have whatever stands here, in this order.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..scenarios.vocabulary import ACTIONS, Action
from .network import Network

Counts = NDArray[np.int32]

SIZES = ("sanctions", "first_hand_sanctions", "reach", "depth")
RATE, SHARE, LOG_ODDS = "per 1,000 people and step", "share", "log odds"
STATUS_HALVES = ("low status", "high status")


class Tallies(NamedTuple):
    """What the engine counts of independent incidents."""

    actions: Counts
    """[incident, mind, tie, action]"""
    sizes: Counts
    """[incident, size], in the order of SIZES."""


class IncidentOutcome(NamedTuple):
    counted: Callable[[Counts, Counts], NDArray[np.integer]]
    """From each incident's sizes and its count of each action."""
    bounded_by: str = "sanctions"
    """Missing answers can hide no more of this outcome than they can of that size."""


INCIDENT_OUTCOMES = {
    **{n: IncidentOutcome(lambda sizes, _, at=at: sizes[:, at], n) for at, n in enumerate(SIZES)},
    **{a.value: IncidentOutcome(lambda _, own, at=at: own[:, at]) for at, a in enumerate(ACTIONS)},
    "direct_sanctions": IncidentOutcome(
        lambda sizes, actions: sizes[:, 0] - actions[:, ACTIONS.index(Action.GOSSIP)]
    ),
}


Columns = Any
"""A frame, or arrays by name, which are far quicker to read."""


class Past(Protocol):
    """What became of a society."""

    @property
    def timeline(self) -> Columns: ...
    @property
    def people(self) -> Columns: ...
    @property
    def network(self) -> Network: ...
    @property
    def rated(self) -> bool: ...


class SocietyOutcome(NamedTuple):
    words: str
    counted: Callable[[Past], float]
    """NaN where it is undefined."""
    unit: str = ""
    at_rest: float = 0
    """Its value if nothing moves it. Reports leave it out then."""
    is_fraction: bool = False
    """Whether it lies from 0 to 1 without being a share."""

    @property
    def least(self) -> float:
        return -np.inf if self.unit == LOG_ODDS else 0

    @property
    def most(self) -> float:
        return 1 if self.is_fraction or self.unit == SHARE else np.inf


def ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else np.nan


def total(past: Past, column: str) -> float:
    return np.asarray(past.timeline[column]).sum()


def rate(column: str) -> Callable[[Past], float]:
    """A column of the timeline, per 1,000 people and step."""
    return lambda past: ratio(total(past, column), total(past, "people") / 1000)


def fragmentation(past: Past) -> float:
    """The share of pairs with no path between them (Borgatti 2006)."""
    from scipy.sparse.csgraph import connected_components

    from .networks.statistics import adjacency

    sizes = np.bincount(connected_components(adjacency(past.network), connection="strong")[1])
    people = len(past.people["ties"])
    return 1 - ratio((sizes * (sizes - 1)).sum(), people * (people - 1))


def gini(amounts: NDArray[np.integer]) -> float:
    """0 if all bear the same, and near 1 if one person bears it all."""
    count = len(amounts)
    weights = 2.0 * np.arange(count) - count + 1
    return ratio((weights * np.sort(amounts)).sum(), count * float(amounts.sum()))


def time_share(column: str) -> Callable[[Past], float]:
    """The share of all people and steps that a column of the timeline counts."""
    return lambda past: ratio(total(past, column), total(past, "people"))


def status_half(people: Columns) -> NDArray[np.int64]:
    """Each person's place in STATUS_HALVES, or -1 for one in the very middle or with no rank."""
    ranks = np.asarray(people["status_rank"])
    return (ranks < 0.5) + 2 * (ranks > 0.5) - 1


def _in_half(past: Past, half: int, column: str) -> NDArray[np.integer]:
    return np.asarray(past.people[column])[status_half(past.people) == half]


def _escaped_in(half: int) -> Callable[[Past], float]:
    return lambda past: ratio(*(_in_half(past, half, c).sum() for c in ("escapes", "violations")))


def low_status_burden(past: Past) -> float:
    low, high = (_in_half(past, half, "sanctions_received") for half in range(2))
    return ratio(float(low.sum()) * len(high), float(high.sum()) * len(low))


def wronged(past: Past) -> float:
    people = past.people
    return float((people["wrongful_sanctions"] + people["wrongful_penalties"] > 0).mean())


def learned_harshness(past: Past) -> float:
    steps = np.asarray(past.timeline["harshness"])
    return float(steps[-1]) if len(steps) else np.nan


SOCIETY_OUTCOMES = {
    "violation_rate": SocietyOutcome("violations", rate("violations"), RATE),
    "sanction_rate": SocietyOutcome("informal sanctions", rate("sanctions"), RATE),
    "penalty_rate": SocietyOutcome("formal penalties", rate("penalties"), RATE),
    "tolerated_sanction_rate": SocietyOutcome(
        "sanctions for tolerated acts",
        lambda past: rate("tolerated_sanctions")(past) if past.rated else np.nan,
        RATE,
    ),
    "sanctions_per_violation": SocietyOutcome(
        "sanctions per violation",
        lambda past: ratio(total(past, "sanctions"), total(past, "violations")),
    ),
    "ostracised": SocietyOutcome(
        "people ostracised", lambda past: float(past.people["ostracised"].mean()), SHARE
    ),
    "ties_lost": SocietyOutcome(
        "ties lost",
        lambda past: ratio(past.people["ties_cut"].sum(), past.people["ties"].sum()),
        SHARE,
    ),
    "fragmentation": SocietyOutcome("pairs with no path between them", fragmentation, SHARE),
    "concentration": SocietyOutcome(
        "Gini coefficient of sanctions received",
        lambda past: gini(np.asarray(past.people["sanctions_received"])),
        is_fraction=True,
    ),
    "reputation": SocietyOutcome(
        "final mean reputation",
        lambda past: float(past.people["reputation"].mean()),
        at_rest=1,
        is_fraction=True,
    ),
    "harshness": SocietyOutcome("learned harshness, in log odds", learned_harshness, LOG_ODDS),
    "excess_rate": SocietyOutcome("sanctions out of proportion", rate("excess"), RATE),
    "unanswered_rate": SocietyOutcome("grave acts unanswered", rate("unanswered"), RATE),
    "cheering_rate": SocietyOutcome("cheering", rate("cheering"), RATE),
    "escaped": SocietyOutcome(
        "violations that go unpunished",
        lambda past: ratio(past.people["escapes"].sum(), past.people["violations"].sum()),
        SHARE,
    ),
    "escaped_low_status": SocietyOutcome(
        "unpunished among the low in status", _escaped_in(0), SHARE
    ),
    "escaped_high_status": SocietyOutcome(
        "unpunished among the high in status", _escaped_in(1), SHARE
    ),
    "low_status_burden": SocietyOutcome(
        "sanctions of the low in status, over the high", low_status_burden
    ),
    "victim_rate": SocietyOutcome("victims", rate("victims"), RATE),
    "undefended_victim_rate": SocietyOutcome(
        "undefended victims", rate("victims_undefended"), RATE
    ),
    "redressed_victim_rate": SocietyOutcome("redressed victims", rate("victims_redressed"), RATE),
    "wrongful_sanction_rate": SocietyOutcome(
        "sanctions on the innocent", rate("wrongful_sanctions"), RATE
    ),
    "wrongful_penalty_rate": SocietyOutcome(
        "penalties on the innocent", rate("wrongful_penalties"), RATE
    ),
    "wronged": SocietyOutcome("people wronged", wronged, SHARE),
    "warning_rate": SocietyOutcome("warnings", rate("warnings"), RATE),
    "apology_rate": SocietyOutcome("apologies", rate("apologies"), RATE),
    "muted": SocietyOutcome("muted", time_share("muted"), SHARE),
    "banned": SocietyOutcome("banned", time_share("banned"), SHARE),
}
