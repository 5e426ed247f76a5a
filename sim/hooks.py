"""All that the hooks of a user's mechanism or policy may use. See docs/extending.md."""

from .engine.actions import (
    DO_NOTHING,
    GOSSIP,
    INFORM_AUTHORITY,
    PHYSICAL_CONFRONTATION,
    PRAISE,
    STAY_AWAY,
    STRANGER,
    STRONG,
    SUPPORT,
    VERBAL_CONFRONTATION,
    WEAK,
    is_sanction,
)
from .engine.draws import new_purpose, uniform
from .engine.incidents import Event
from .engine.records import Records
from .society.mechanisms import (
    authority,
    avoidance,
    deterrence,
    false_accusations,
    learning,
    remorse,
    reputation,
    status,
)
from .society.mechanisms.false_accusations import penalise
from .society.policies import silencing
from .society.policies.replacing import Replacement
from .society.policies.silencing import ban, mute
from .society.state import Incident
from .society.submodel import Start, always

__all__ = [
    "DO_NOTHING",
    "GOSSIP",
    "INFORM_AUTHORITY",
    "PHYSICAL_CONFRONTATION",
    "PRAISE",
    "STAY_AWAY",
    "STRANGER",
    "STRONG",
    "SUPPORT",
    "VERBAL_CONFRONTATION",
    "WEAK",
    "Event",
    "Incident",
    "Ledger",
    "Person",
    "Records",
    "Replacement",
    "Society",
    "Start",
    "Tally",
    "always",
    "ban",
    "is_sanction",
    "mute",
    "new_purpose",
    "penalise",
    "uniform",
]


class Person(
    authority.Person,
    avoidance.Person,
    deterrence.Person,
    learning.Person,
    remorse.Person,
    reputation.Person,
):
    """What every step reads of a person."""


class Ledger(false_accusations.Ledger, silencing.Ledger, status.Ledger):
    """The rest of a person."""


class Tally(false_accusations.Tally, silencing.Tally):
    """A row of the timeline."""


class Society(false_accusations.Society, silencing.Society):
    """To keep state, subclass this and name your own subclasses of the records in it."""

    people: Records[Person]
    ledgers: Records[Ledger]
    tally: Tally
