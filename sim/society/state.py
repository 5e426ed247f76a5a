"""What every society has. A mechanism or a policy adds fields in subclasses of its own."""

from inspect import get_annotations
from typing import Any, ClassVar, Protocol, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from ..compiling import inlined
from ..engine import incidents
from ..engine.actions import GOSSIP, PHYSICAL_CONFRONTATION, VERBAL_CONFRONTATION, MindTables
from ..engine.cascade import Cascade, Rules
from ..engine.draws import Key, subkey
from ..engine.incidents import NOBODY, Event
from ..engine.records import Byte, Count, Hash, Record, Records

MAX_INJECTIONS = 10_000


def queue_size(people: int) -> int:
    """A step holds the injected, and for each person a violation, an accusation and a sequel."""
    return 3 * people + MAX_INJECTIONS + 1


class Person(Record):
    propensity: float
    blame: float
    """The sanctions suffered in this step. They tell at its end, as does `support`, so that all
    cascades of one step meet the same society."""
    support: Count
    ties: Count
    """How many they have when none is damaged."""
    accused_at: Count
    """The last step in which they were the subject of a secondary incident."""
    acted_at: Count
    """The last step in which they sanctioned, supported or praised somebody."""
    violations: Count
    sanctions_received: Count
    tolerated_sanctions: Count
    sanctions_given: Count
    gender: Byte
    baseline: bool
    """Whether they have had the baseline mind all along."""
    present: bool = True

    shown = (
        "propensity",
        "ties",
        "violations",
        "sanctions_received",
        "tolerated_sanctions",
        "sanctions_given",
    )


class Ledger(Record):
    """The rest of a person. Each step reads every `Person`, so what it seldom needs stands here."""

    escapes: Count
    """Their violations that brought no confrontation, staying away, warning or penalty."""
    guilty_at: Count
    """The last step in which there was a true incident about them, or they joined a false one."""
    framed_at: Count
    """The last step in which they were falsely accused."""
    muted_until: Count
    banned_until: Count
    pardoned: bool
    """Whether they are about to be."""

    shown = ("escapes", "muted_until", "banned_until")


class Incident(incidents.Incident):
    parent: Hash
    cause: Byte
    generation: Byte
    tolerated: bool
    """Whether most people would let the act pass."""
    sanctioned: bool
    """Whether somebody has sanctioned it so far."""
    resolved: bool
    """Whether it was put to rest, so that nothing follows from it."""
    innocent: bool
    """Whether it is a false accusation, so that `violator` did nothing."""
    escaped: bool
    """Whether it counts among the violator's `escapes`."""
    repaired: bool
    """Whether the violator has made amends."""
    is_case: bool
    """Whether it has gone to a judge."""
    victim: Count = NOBODY

    shown = ("victim",)


class Tally(Record):
    """A row of the timeline."""

    step: int
    people: int
    violations: int
    sanctions: int
    reach: int
    secondary_incidents: int
    tolerated_sanctions: int
    support: int
    reports: int
    baseline_reactions: int
    baseline_sanctions: int
    gaps: int
    weighted_sanctions: float
    """Sanctions and warnings, each times its weight."""


class Clock(Record):
    """The step, and how far each list is filled."""

    key: Hash
    step_key: Hash
    step: int
    queued: int
    started: int
    logged: int
    silenced_until: int
    """The last step of any mute or ban, past which no ledger need be looked at."""
    baseline_people: int
    keeps_events: bool
    pardons: bool


class Parameters(Protocol):
    """Those in force at this step. Each mechanism's and policy's follow, under its name."""

    violation_rate: float
    generations: int
    removal_step: int


class Replacing(Record):
    """A `Replacement` in force at this step. `actions` and `ties` are sets, as bits."""

    people: float
    chance: float
    salt: int
    from_hop: int
    to_hop: int
    actions: Count
    ties: Count
    by: Count


@dataclass_transform(frozen_default=True)
class _ReadOnly(Protocol):
    """Tells a type checker that members are never replaced, so a subclass may narrow them."""

    members: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.members = get_annotations(cls, eval_str=True)


class Society(_ReadOnly, Protocol):
    """All that compiled code reads and writes. It arrives as a named tuple with these fields.

    A subclass declares state: it names its own `Person`, `Ledger`, `Incident` or `Tally` for
    `people`, `ledgers`, `queue` or `tally`, and any arrays that `initialise` makes.
    """

    tally: Tally
    """This step's row of `timeline`."""
    timeline: Records[Tally]
    clock: Clock
    parameters: Parameters
    rules: Rules
    replacements: Records[Replacing]
    people: Records[Person]
    ledgers: Records[Ledger]
    mind_of: NDArray[np.uint8]
    cascade: Cascade
    """It holds the ties as they stand."""
    tables: MindTables
    tolerated: NDArray[np.bool_]
    queue: Records[Incident]
    """The incidents of this step. The last entry stays blank."""
    log: Records[Event]
    thresholds: NDArray[np.float64]
    """Room for an incident's thresholds, [mind, tie, action]."""
    shifted: NDArray[np.float64]
    """Room for one person's thresholds."""


@inlined
def sanction(tally: Tally, incident: Incident, giver: Person, target: Person) -> None:
    """One informal sanction, of the first order or the second."""
    giver.sanctions_given += 1
    giver.acted_at = tally.step
    target.blame += 1
    target.sanctions_received += 1
    target.tolerated_sanctions += incident.tolerated
    tally.sanctions += 1
    tally.tolerated_sanctions += incident.tolerated


@inlined
def confronts(action: int) -> bool:
    return (action == VERBAL_CONFRONTATION) | (action == PHYSICAL_CONFRONTATION)


@inlined
def speaks(action: int) -> bool:
    """Whether a mute or a rate limit stops this action."""
    return confronts(action) | (action == GOSSIP)


@inlined
def silenced(society: Society, person: int) -> bool:
    ledger, step = society.ledgers[person], society.clock.step
    return (
        society.clock.silenced_until >= step
        and max(ledger.muted_until, ledger.banned_until) >= step
    )


STEP, ESCALATING, OFFSPRING = 17, 29, 30  # purposes of draws
CAUSES = ("spontaneous", "injected", "retaliation", "metanorm", "false_accusation")
SPONTANEOUS, INJECTED, RETALIATION, METANORM, FALSE_ACCUSATION = range(len(CAUSES))


@inlined
def incident_number(key: Key) -> Key:
    """An incident's name: 53 bits of its key, which survive being read as a decimal number."""
    return key >> 11


@inlined
def enqueue(society: Society, key: Key, violator: int, scenario: int, cause: int) -> Incident:
    queue, row = society.queue, society.clock.queued
    society.clock.queued += 1
    queue[row] = queue[len(queue) - 1]
    incident = queue[row]
    incident.key, incident.number, incident.cause = key, incident_number(key), cause
    incident.violator, incident.gender = violator, society.people[violator].gender
    incident.scenario, incident.tolerated = scenario, society.tolerated[scenario]
    return incident


@inlined
def escalate(society: Society, parent: Incident, accused: int, cause: int) -> None:
    """Queue a secondary incident, which people judge as they do the act that began it.

    That ends, since generations are limited and nobody is the subject of two in a step.
    """
    person, step = society.people[accused], society.clock.step
    if parent.generation < society.parameters.generations and person.accused_at != step:
        person.accused_at = step
        key = subkey(subkey(parent.key, OFFSPRING, cause), OFFSPRING, accused)
        incident = enqueue(society, key, accused, parent.scenario, cause)
        incident.parent, incident.generation = parent.key, parent.generation + 1
        society.tally.secondary_incidents += 1


@inlined
def count_witnesses(events: Records[Event]) -> int:
    """They come first. Compiled code cannot return a slice."""
    count = 0
    while count < len(events) and events[count].hop == 0:
        count += 1
    return count
