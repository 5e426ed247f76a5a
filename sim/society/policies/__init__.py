"""The built-in policies. Their hooks run in this order."""

from typing import Any

from ..submodel import Policy
from .judging import AiModerator, GraduatedSanctions
from .replacing import (
    BystanderTraining,
    CoolingOff,
    ForwardingLimit,
    NobodyReacts,
    ReportingChannel,
    StrangerShield,
)
from .restoring import Amnesty, Apology, Mediation
from .silencing import Ban, Mute, RateLimit

POLICIES: dict[str, type[Policy[Any]]] = {
    "forwarding_limit": ForwardingLimit,
    "cooling_off": CoolingOff,
    "reporting_channel": ReportingChannel,
    "mediation": Mediation,
    "bystander_training": BystanderTraining,
    "stranger_shield": StrangerShield,
    "amnesty": Amnesty,
    "ai_moderator": AiModerator,
    "nobody_reacts": NobodyReacts,
    "graduated_sanctions": GraduatedSanctions,
    "apology": Apology,
    "mute": Mute,
    "ban": Ban,
    "rate_limit": RateLimit,
}
NO_POLICY, CONTROL = "none", "nobody_reacts"
