"""The mechanisms by which a society remembers. Their hooks run in this order."""

from typing import Any

from ..submodel import Mechanism
from .appeals import Appeals
from .authority import Authority
from .avoidance import Avoidance
from .conformity import Bystander, Conformity
from .deterrence import Deterrence
from .false_accusations import FalseAccusations
from .learning import Learning
from .metanorm import Metanorm
from .remorse import Remorse
from .reputation import Reputation
from .retaliation import Retaliation
from .status import Status
from .victims import Victims

MECHANISMS: dict[str, type[Mechanism[Any]]] = {
    "remorse": Remorse,
    "deterrence": Deterrence,
    "reputation": Reputation,
    "avoidance": Avoidance,
    "conformity": Conformity,
    "retaliation": Retaliation,
    "metanorm": Metanorm,
    "bystander": Bystander,
    "authority": Authority,
    "learning": Learning,
    "victims": Victims,
    "false_accusations": FalseAccusations,
    "status": Status,
    "appeals": Appeals,
}
MECHANISM_SETS = {
    "none": (),
    "memory": ("remorse", "deterrence", "reputation", "avoidance"),
    "second_order": ("conformity", "retaliation", "metanorm"),
    "stakes": ("victims", "false_accusations", "status", "appeals"),
    "all": tuple(MECHANISMS),
}
