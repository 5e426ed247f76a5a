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
    words: str
    counted: Callable[[Counts, Counts], NDArray[np.integer]]
    """From each incident's sizes and its count of each action."""
    unit: str = "per incident"
    bounded_by: str = "sanctions"
    """Missing answers can hide no more of this outcome than they can of that size."""


def _size(name: str, words: str, unit: str = "per incident") -> IncidentOutcome:
    return IncidentOutcome(words, lambda sizes, actions: sizes[:, SIZES.index(name)], unit, name)


def _action(action: Action) -> IncidentOutcome:
    words = action.replace("_", " ")
    return IncidentOutcome(words, lambda sizes, actions: actions[:, ACTIONS.index(action)])


INCIDENT_OUTCOMES = {
    "sanctions": _size("sanctions", "sanctions"),
    "first_hand_sanctions": _size("first_hand_sanctions", "witnesses' sanctions"),
    "reach": _size("reach", "people who learn of it"),
    "depth": _size("depth", "how far word travels", "hops"),
    **{action.value: _action(action) for action in ACTIONS},
    "direct_sanctions": IncidentOutcome(
        "sanctions that reach the violator",
        lambda sizes, actions: sizes[:, 0] - actions[:, ACTIONS.index(Action.GOSSIP)],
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
    meaning: str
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
    "violation_rate": SocietyOutcome("violations", "Violations", rate("violations"), RATE),
    "sanction_rate": SocietyOutcome("sanctions", "Informal sanctions", rate("sanctions"), RATE),
    "penalty_rate": SocietyOutcome("penalties", "Formal penalties", rate("penalties"), RATE),
    "tolerated_sanction_rate": SocietyOutcome(
        "sanctions for tolerated acts",
        "Sanctions over acts that most people would let pass",
        lambda past: rate("tolerated_sanctions")(past) if past.rated else np.nan,
        RATE,
    ),
    "sanctions_per_violation": SocietyOutcome(
        "sanctions per violation",
        "Informal sanctions per violation",
        lambda past: ratio(total(past, "sanctions"), total(past, "violations")),
    ),
    "ostracised": SocietyOutcome(
        "ostracised",
        "The share of people who are ostracised at the end",
        lambda past: float(past.people["ostracised"].mean()),
        SHARE,
    ),
    "ties_lost": SocietyOutcome(
        "ties lost",
        "The share of ties that are cut at the end",
        lambda past: ratio(past.people["ties_cut"].sum(), past.people["ties"].sum()),
        SHARE,
    ),
    "fragmentation": SocietyOutcome(
        "fragmentation",
        "The chance that two people have no path between them at the end",
        fragmentation,
        SHARE,
    ),
    "concentration": SocietyOutcome(
        "concentration",
        "The Gini coefficient of sanctions received",
        lambda past: gini(np.asarray(past.people["sanctions_received"])),
        is_fraction=True,
    ),
    "reputation": SocietyOutcome(
        "reputation",
        "The mean reputation at the end, from 0 to 1",
        lambda past: float(past.people["reputation"].mean()),
        at_rest=1,
        is_fraction=True,
    ),
    "harshness": SocietyOutcome(
        "learned harshness",
        "What those with the baseline mind have learned, in log odds of sanctioning",
        learned_harshness,
        LOG_ODDS,
    ),
    "excess_rate": SocietyOutcome(
        "sanctions out of proportion",
        "Weighted sanctions and penalties beyond what acts of their severity are due",
        rate("excess"),
        RATE,
    ),
    "unanswered_rate": SocietyOutcome(
        "grave acts unanswered", "Grave violations that go unpunished", rate("unanswered"), RATE
    ),
    "cheering_rate": SocietyOutcome(
        "cheering", "Support and praise, each times the act's severity", rate("cheering"), RATE
    ),
    "escaped": SocietyOutcome(
        "violations that go unpunished",
        "The share of violations that bring no confrontation, staying away, warning or penalty",
        lambda past: ratio(past.people["escapes"].sum(), past.people["violations"].sum()),
        SHARE,
    ),
    "escaped_low_status": SocietyOutcome(
        "unpunished among the low in status",
        "The share of violations that go unpunished, in the lower half by status",
        _escaped_in(0),
        SHARE,
    ),
    "escaped_high_status": SocietyOutcome(
        "unpunished among the high in status",
        "The share of violations that go unpunished, in the upper half by status",
        _escaped_in(1),
        SHARE,
    ),
    "low_status_burden": SocietyOutcome(
        "burden on the low in status",
        "Sanctions per person in the lower half by status, over those in the upper half",
        low_status_burden,
    ),
    "victim_rate": SocietyOutcome("victims", "People harmed by a violation", rate("victims"), RATE),
    "undefended_victim_rate": SocietyOutcome(
        "undefended victims",
        "Victims for whom nobody else confronted or reported the violator",
        rate("victims_undefended"),
        RATE,
    ),
    "redressed_victim_rate": SocietyOutcome(
        "redressed victims",
        "Victims whose violator apologised or was penalised",
        rate("victims_redressed"),
        RATE,
    ),
    "wrongful_sanction_rate": SocietyOutcome(
        "sanctions on the innocent",
        "Informal sanctions on the falsely accused",
        rate("wrongful_sanctions"),
        RATE,
    ),
    "wrongful_penalty_rate": SocietyOutcome(
        "penalties on the innocent",
        "Formal penalties on the innocent",
        rate("wrongful_penalties"),
        RATE,
    ),
    "wronged": SocietyOutcome(
        "people wronged",
        "The share of people who were ever sanctioned or penalised while innocent",
        wronged,
        SHARE,
    ),
    "warning_rate": SocietyOutcome("warnings", "Formal warnings", rate("warnings"), RATE),
    "apology_rate": SocietyOutcome("apologies", "Apologies", rate("apologies"), RATE),
    "muted": SocietyOutcome(
        "muted", "The mean share of people who are muted", time_share("muted"), SHARE
    ),
    "banned": SocietyOutcome(
        "banned", "The mean share of people who are banned", time_share("banned"), SHARE
    ),
}
