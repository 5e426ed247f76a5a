"""What each control offers for a study. Menus come from the registries."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args

from ...agents.names import mind_file
from ...scenarios.vocabulary import Scenario
from ...sim.networks.placement import Placement
from ...sim.networks.settings import Kind
from ...sim.society.mechanisms import MECHANISM_SETS, MECHANISMS
from ...sim.society.policies import NO_POLICY, POLICIES
from ...sim.society.settings import SocietySettings
from ..report.wording import meaning, spoken
from ..study.key_kinds import key_value
from ..study.keys import Study
from ..study.setting import SETTINGS

SMALL_SOCIETY = 150
# These two are parts of the study's first entry in society.inject.
SCENARIO, VIOLATOR = "scenario", "person"
SETTING, KIND, PEOPLE = "setting", "network.kind", "network.people"
POLICY, MECHANISMS_KEY = "with_policy", "society.mechanisms"


@dataclass(frozen=True)
class Control:
    """A menu if it has options, else a slider from 0 to 1 for a float and a field for text.

    The mechanisms are boxes to tick, and their value is the names of those that are on, as "a,b".
    """

    label: str
    value: str | float
    options: Mapping[str, Any] | None = None
    """What the menu shows, and the value that each entry stands for."""
    own: tuple[str, ...] = ()
    """The user's own mechanisms, each of which gets a box."""


Groups = dict[str, dict[str, Control]]


def control_groups(
    study: Study, minds: Iterable[str], scenarios: Iterable[Scenario], staged: Mapping[str, Any]
) -> Groups:
    """`staged` is the study's opening incident, if it has one."""

    def slider(key: str, label: str) -> dict[str, Control]:
        return {key: Control(label, float(key_value(study, key)))}

    file, policy = study.network.file, study.with_policy or NO_POLICY
    mind_lists = {text: (name,) for text, name in _without_folders(minds).items()}
    kinds = ({file.name: None} if file else {}) | _words(get_args(Kind))
    names = _without_folders([NO_POLICY, *POLICIES, *study.policy.own, *study.policies, policy])
    policies = {spoken(text) if text == name else text: name for text, name in names.items()}
    return {
        "Right-hand society": {
            "minds": _menu("Mind", study.minds[:1], mind_lists),
            **slider("share", "Share of people"),
            "placement": _menu("Which people", study.placement, _words(p.value for p in Placement)),
        },
        "Both societies": {
            SETTING: _menu("Setting", study.setting, _words(SETTINGS)),
            KIND: _menu("Network", None if file else study.network.kind, kinds),
            PEOPLE: Control("People", str(SMALL_SOCIETY if file else study.network.people)),
            "seed": Control("Seed", str(study.seed)),
            POLICY: _menu("Policy", policy, policies),
            MECHANISMS_KEY: Control(
                "Mechanisms",
                ",".join(study.society.active),
                own=tuple(study.society.model_extra or ()),
            ),
        },
        "Chance to": {
            **slider("gossip.credence", "Believe hearsay"),
            **slider("gossip.strong", "Tell a strong tie"),
            **slider("gossip.weak", "Tell a weak tie"),
        },
        "Opening incident": _incident_controls(scenarios, staged),
    }


def _menu(label: str, value: Any, options: Mapping[str, Any]) -> Control:
    return Control(label, next(text for text in options if options[text] == value), options)


def _words(names: Iterable[str]) -> dict[str, str]:
    return {spoken(name): name for name in names}


def _without_folders(names: Iterable[str]) -> dict[str, str]:
    entries: dict[str, str] = {}
    for name in dict.fromkeys(names):
        file = mind_file(name)
        short = name.replace(str(file), file.name) if file else name
        entries[name if short in entries else short] = name
    return entries


def _incident_controls(
    scenarios: Iterable[Scenario], staged: Mapping[str, Any]
) -> dict[str, Control]:
    acts: dict[str, str | None] = {"any": None}
    for act, name in sorted((s.gist or s.male_text or s.foundation, s.id) for s in scenarios):
        acts[f"{act} ({name})".strip()] = name
    if (scenario := staged.get(SCENARIO)) not in acts.values():
        acts[str(scenario)] = scenario  # the simulation says what is wrong with it
    violator = staged.get(VIOLATOR, "random")
    violators = {name: name for name in ("random", "hub", "newcomer", violator)}
    return {
        SCENARIO: _menu("Act", scenario, acts),
        VIOLATOR: _menu("Violator", violator, violators),
    }


@cache
def mechanism_ticks(own: tuple[str, ...] = ()) -> list[dict[str, Any]]:
    """A box for each set and each mechanism: what ticking it turns on, and what off."""
    return [
        {
            "text": spoken(name),
            "help": meaning(f"society.{name}"),
            "isSet": name in MECHANISM_SETS,
            "on": (on := SocietySettings(mechanisms=(name,)).active),
            "off": [] if on else [*MECHANISMS, *own],
        }
        for name in (*MECHANISM_SETS, *MECHANISMS)
    ] + [{"text": name, "help": "", "isSet": False, "on": [name], "off": []} for name in own]
