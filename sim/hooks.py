"""All that the hooks of a user's mechanism or policy may use. See docs/extending.md."""

from .engine.actions import DO_NOTHING as DO_NOTHING
from .engine.actions import GOSSIP as GOSSIP
from .engine.actions import INFORM_AUTHORITY as INFORM_AUTHORITY
from .engine.actions import PHYSICAL_CONFRONTATION as PHYSICAL_CONFRONTATION
from .engine.actions import PRAISE as PRAISE
from .engine.actions import STAY_AWAY as STAY_AWAY
from .engine.actions import STRANGER as STRANGER
from .engine.actions import STRONG as STRONG
from .engine.actions import SUPPORT as SUPPORT
from .engine.actions import VERBAL_CONFRONTATION as VERBAL_CONFRONTATION
from .engine.actions import WEAK as WEAK
from .engine.actions import is_sanction as is_sanction
from .engine.draws import new_purpose as new_purpose
from .engine.draws import uniform as uniform
from .engine.incidents import Event as Event
from .engine.records import Records as Records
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
from .society.mechanisms.false_accusations import penalise as penalise
from .society.policies import silencing
from .society.policies.replacing import Replacement as Replacement
from .society.policies.silencing import ban as ban
from .society.policies.silencing import mute as mute
from .society.state import Incident as Incident
from .society.submodel import Start as Start
from .society.submodel import always as always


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
