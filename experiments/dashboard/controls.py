"""The controls for a study, and from their values to a study, its file, and its refusals."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import tomli_w

from ...agents.human import CLONED, HUMAN, HumanMind
from ...agents.llm.budget import one_budget
from ...agents.names import mind_file
from ...scenarios.errors import InputError, listing
from ...scenarios.progress import Watcher, unwatched, watched_by
from ...scenarios.settings import flattened, nested, split_names
from ...scenarios.vocabulary import NORMREACT, RECORDED_MODELS, Scenario
from ...sim.networks.placement import Placement
from ...sim.networks.settings import COMMON_KEYS, FAMILY_KEYS, Kind, NetworkSettings
from ...sim.society.mechanisms import MECHANISM_SETS, MECHANISMS
from ...sim.society.policies import NO_POLICY, POLICIES
from ...sim.society.settings import KNOWN, Injection, SocietySettings
from ..report.wording import meaning, spoken
from ..study.file import load_study, parse_value, study_toml
from ..study.key_kinds import WORDS, key_field, key_value, key_words
from ..study.keys import Study
from ..study.minds import unrated_baseline
from ..study.setting import SETTINGS, setting_parameters
from .playback import Playback, open_plan

SETTING, KIND, PEOPLE = "setting", "network.kind", "network.people"
POLICY, MECHANISMS_KEY, INJECT = "with_policy", "society.mechanisms", "society.inject"
ACT, VIOLATOR = "scenario", "person"  # the parts of the injection at step 1
OPENING_ACTS = {"workplace": "207", "village": "227", "online": "106"}
"""For each setting, a NormReact scenario that is an everyday act there."""
EXPORTED = "# Exported from the dashboard.\n"

Changes = Mapping[str, Any]
"""What controls show, by key, where the user has touched them."""


@dataclass(frozen=True)
class Control:
    """A menu if it has options, boxes if it has ticks, else a slider for a float or a field."""

    group: str
    label: str
    value: str | float
    options: Mapping[str, Any] = field(default_factory=dict)
    """What the menu shows, and the value that each entry stands for."""
    ticks: tuple[dict[str, Any], ...] = ()
    hint: str = ""

    def meant(self, shown: Any) -> Any:
        if self.options:
            return self.options[shown]
        return split_names(shown) if self.ticks else parse_value(str(shown))


def is_export(file: Path | None) -> bool:
    return bool(file and file.read_text(encoding="utf-8-sig").startswith(EXPORTED))


class Controls:
    """The controls for a study. Tabs share this, and each keeps its own changes."""

    def __init__(self, study: Study, opens_on_an_act: bool = False) -> None:
        with one_budget():
            made = open_plan(study)[0].study_minds
            self._within_budget = copy_context()
        if not (study.baseline or isinstance(made.baseline, HumanMind)):
            # Among unrated scenarios the baseline is one of `minds`, and must outlast that list.
            study = load_study(study, baseline=unrated_baseline(study))
        bundled = [
            name
            for name in (*RECORDED_MODELS, CLONED)
            for mind in made.registry.minds(name)
            if any(mind.covers(scenario, study.framing) for scenario in made.scenarios)
        ]
        baseline = (study.baseline or HUMAN).lower()
        minds = [name for name in (*study.minds, *bundled) if name.lower() != baseline]
        study, self._setting = load_study(study, minds=minds[:1] or study.minds), study.setting
        self._under: dict[str, tuple[Study, dict[str, Control]]] = {}
        """For each setting, the study and its controls before any is touched."""
        for setting in SETTINGS:
            with suppress(InputError):  # choosing that setting then says why
                under = _in_setting(study, setting)
                under = _with_opening_act(under, made.scenarios) if opens_on_an_act else under
                self._under[setting] = under, _controls(under, minds, made.scenarios)

    def _untouched(self, changes: Changes) -> tuple[Study, dict[str, Control]]:
        return self._under.get(changes.get(SETTING, ""), self._under[self._setting])

    def all(self, changes: Changes) -> dict[str, Control]:
        """By key. One that was not touched has the value that the chosen setting gives it."""
        return self._untouched(changes)[1]

    def shown(self, changes: Changes) -> dict[str, Any]:
        return {key: changes.get(key, own.value) for key, own in self.all(changes).items()}

    def known(self, changes: Changes) -> dict[str, Any]:
        """Those that a control can show. An address may come from another study's dashboard."""
        known, (study, controls) = {}, self._untouched(changes)
        for key in filter(controls.__contains__, changes):
            control, text = controls[key], str(changes[key])
            if isinstance(control.value, float):
                with suppress(ValueError):
                    known |= {key: float(text)} if 0 <= float(text) <= 1 else {}
            elif control.ticks:
                known[key] = ",".join(n for n in study.society.submodels if n in text.split(","))
            elif not control.options or text in control.options:
                known[key] = text
        return known

    def applies(self, key: str, changes: Changes) -> bool:
        """Whether a control has any effect, given the others."""
        shown = self.shown(changes)
        return {
            PEOPLE: self.all(changes)[KIND].meant(shown[KIND]) is not None,
            "placement": 0 < shown["share"] < 1,
            VIOLATOR: shown[ACT] != "none",
        }.get(key, True)

    def replaced(self, before: Changes, after: Changes) -> str:
        """What choosing another setting did to the other controls."""
        old, new = self.shown(before), self.shown(after)
        if old[SETTING] == new[SETTING]:
            return ""
        said = [
            f"{control.label}: {old[key]}."
            for key, control in self.all(after).items()
            if old[key] != new[key] and key not in (SETTING, MECHANISMS_KEY)
        ]
        was, now = (shown[MECHANISMS_KEY].split(",") for shown in (old, new))
        for switch, these, others in (("on", now, was), ("off", was, now)):
            if names := [spoken(name) for name in these if name and name not in others]:
                said.append(f"It turned {switch} {listing(names)}.")
        return " ".join(
            ["This setting replaced these values, and some that have no control.", *said]
        )

    def play(self, changes: Changes, last: Changes, watcher: Watcher = unwatched) -> Playback:
        """Start both societies, within the caps that all tabs share. A refusal gives its cause,
        and for a remedy the controls that have changed since the `last` values that worked."""

        def watched() -> Playback:
            with watched_by(watcher):
                return Playback(self.study(changes))

        try:
            playback = self._within_budget.copy().run(watched)
        except InputError as error:
            controls = self.all(changes)
            new = [f"“{controls[key].label}”" for key in changes if changes[key] != last.get(key)]
            if not new or "set a cap" in str(error):
                raise
            cause = re.split(r"(?<=\.) (?=[A-Z])", str(error))[0]
            raise InputError(f"{cause} Change {' or '.join(new)}.") from None
        return playback.start()

    def study(self, changes: Changes) -> Study:
        """The study for these controls' values. An impossible one raises InputError."""
        study, keys = self._laid_out(changes)
        return load_study(study, **keys)

    def study_file(self, changes: Changes) -> str:
        """What the controls show, even if it is refused."""
        study, keys = self._laid_out(changes)
        try:
            return EXPORTED + study_toml(load_study(study, **keys))
        except InputError as error:
            values = dict(flattened(tomllib.loads(study_toml(study)))) | keys
            values = nested({key: own for key, own in values.items() if own is not None}, Study)
            fault = " ".join(str(error).split())
            return f"{EXPORTED}# To be corrected: {fault}\n{tomli_w.dumps(values)}"

    def _laid_out(self, changes: Changes) -> tuple[Study, dict[str, Any]]:
        """A study, and the keys to lay over it."""
        (study, controls), shown = self._untouched(changes), self.shown(changes)
        keys = {
            key: controls[key].meant(value)
            for key, value in changes.items()
            if value != controls[key].value and self.applies(key, changes)
        }
        if keys.keys() & {ACT, VIOLATOR}:
            keys = {key: value for key, value in keys.items() if key not in (ACT, VIOLATOR)}
            act = controls[ACT].meant(shown[ACT])
            keys[INJECT] = _injections(study, act, shown[VIOLATOR])
        if (ticked := keys.get(MECHANISMS_KEY)) is not None:
            own = [name for name in study.society.mechanisms if name not in KNOWN]
            keys |= _switches(study.society, ticked)
            keys[MECHANISMS_KEY] = [*(name for name in ticked if name in KNOWN), *own]
        if KIND in keys:
            study = study.model_copy(update={"network": _as_kind(study.network, keys[KIND])})
        return study, keys

    def in_words(self, message: str) -> str:
        """A message with the controls' labels, or plain words, in place of study keys."""
        controls = self.all({})

        def words(found: re.Match[str]) -> str:
            key = found[0]
            if key in controls:
                return f"“{controls[key].label}”"
            if (name := key.removeprefix("society.")) in (*MECHANISMS, *POLICIES, *FAMILY_KEYS):
                return spoken(name)
            if key in WORDS:
                return key_words(key)
            # Any other key can be set only in the study file, so its name is the remedy.
            return f"the study file's {key}" if "." in key and key_field(key) else key

        message = re.sub(r"^(network|society|policy): ", "", message)
        message = re.sub(r"set a cap: (\S+ \d+) \(.*?\)", r"restart the dashboard with \1", message)
        message = re.sub(r"(?<![\w'/.])(\w+([._]\w+)+|\w+(?= cannot be))", words, message)
        return re.sub(r"^the ", "The ", re.sub(r"`([^`]+)`", r"“\1”", message))


def _controls(study: Study, minds: list[str], scenarios: Iterable[Scenario]) -> dict[str, Control]:
    def menu(group: str, label: str, value: Any, options: Any, hint: str = "") -> Control:
        shown = next(text for text in options if options[text] == value)
        return Control(group, label, shown, options, hint=hint)

    def slider(group: str, label: str, key: str) -> dict[str, Control]:
        return {key: Control(group, label, float(key_value(study, key)))}

    right, both, chance, first = "Right-hand society", "Both societies", "Chance to", "First act"
    file, policy, society = study.network.file, study.with_policy or NO_POLICY, study.society
    models = {text: (name,) for text, name in _entries([*minds, *study.minds]).items()}
    kinds = ({file.name: None} if file else {}) | _entries(get_args(Kind))
    people = setting_parameters(study.setting)[PEOPLE].value if file else study.network.people
    policies = _entries([NO_POLICY, *POLICIES, *study.policy.own, *study.policies, policy])
    boxes = {name: SocietySettings(mechanisms=(name,)).active for name in MECHANISM_SETS}
    ticks = tuple(
        {"text": spoken(name), "on": on, "isSet": name in boxes, "help": meaning(f"society.{name}")}
        for name, on in (boxes | {name: (name,) for name in society.submodels}).items()
    )
    opening, others = _opening(study)
    act, violator = (opening.scenario, opening.person) if opening else (False, "random")
    named = sorted((own.gist or own.male_text or own.foundation, own.id) for own in scenarios)
    acts = {"none": False, "random": None} | {f"{text} ({id})".strip(): id for text, id in named}
    acts |= {} if act in acts.values() else {str(act): act}  # the simulation says what is wrong
    violators = {name: name for name in ("random", "hub", "newcomer", violator)}
    steps = [f"step {step}" for step in sorted({own.step for own in others})]
    staged = f"The study stages further acts, at {listing(steps)}." * bool(steps)
    return {
        "minds": menu(right, "Model", study.minds[:1], models),
        **slider(right, "Share of people", "share"),
        "placement": menu(right, "Which people", study.placement, _entries(map(str, Placement))),
        SETTING: menu(both, "Setting", study.setting, _entries(SETTINGS)),
        KIND: menu(both, "Network", None if file else study.network.kind, kinds),
        PEOPLE: Control(both, "People", str(people)),
        "seed": Control(both, "Seed", str(study.seed)),
        POLICY: menu(both, "Policy", policy, policies),
        MECHANISMS_KEY: Control(both, "Mechanisms", ",".join(society.active), ticks=ticks),
        **slider(chance, "Believe hearsay", "gossip.credence"),
        **slider(chance, "Tell a friend", "gossip.strong"),
        **slider(chance, "Tell an acquaintance", "gossip.weak"),
        ACT: menu(first, "Act", act, acts, staged),
        VIOLATOR: menu(first, "Violator", violator, violators),
    }


def _entries(names: Iterable[str]) -> dict[str, str]:
    """A menu's texts for these names: ours as words, and a file without its folder."""
    entries: dict[str, str] = {}
    for name in dict.fromkeys(names):
        file = mind_file(name)
        text = name.replace(str(file), file.name) if file else name
        text = spoken(text) if text.isidentifier() else text
        entries[name if text in entries else text] = name
    return entries


def _opening(study: Study) -> tuple[Injection | None, list[Injection]]:
    """The injection that the controls show, and the others."""
    opening = next((own for own in study.society.inject if own.step == 1), None)
    return opening, [own for own in study.society.inject if own is not opening]


def _injections(study: Study, act: str | bool | None, person: str) -> list[dict[str, Any]]:
    """The study's, with this act as the opening one: None for a random act and False for none."""
    opening = {"step": 1, VIOLATOR: person} | ({ACT: act} if act else {})
    others = [own.model_dump(exclude_none=True) for own in _opening(study)[1]]
    return others if act is False else [opening, *others]


def _with_opening_act(study: Study, scenarios: Iterable[Scenario]) -> Study:
    """Unless the study has its own, or has only the acts that it stages."""
    act = OPENING_ACTS[study.setting]
    is_offered = any(scenario.key == (NORMREACT, act) for scenario in scenarios)
    if _opening(study)[0] or not (is_offered and study.society.violation_rate):
        return study
    return load_study(study, **{INJECT: _injections(study, act, "random")})


def _in_setting(study: Study, setting: str) -> Study:
    """The study's own keys win, except those that leaned on what another setting gave."""
    given, network, society = load_study(setting=setting), study.network, study.society
    if given.setting == study.setting:
        return study
    if not (network.file or "kind" in network.model_fields_set):
        study = study.model_copy(update={"network": _as_kind(network, given.network.kind)})
    switches = {}
    if "mechanisms" not in society.model_fields_set:
        turned_on = (name for name in MECHANISMS if getattr(society, name).on)
        kept = [*given.society.active, *turned_on]
        switches = {key: on for key, on in _switches(society, kept).items() if on is False}
    return load_study(study, setting=setting, **switches)


def _switches(society: SocietySettings, names: list[str]) -> dict[str, bool | None]:
    """Let the menu decide. A mechanism that the study tunes keeps its values, switched off."""
    tuned = (name for name in MECHANISMS if getattr(society, name).model_fields_set)
    switched = (*tuned, *(society.model_extra or ()))
    return {f"society.{name}.on": None if name in names else False for name in switched}


def _as_kind(network: NetworkSettings, kind: Kind) -> NetworkSettings:
    """Only the settings that bear on this family, since the others would be refused."""
    bearing = set() if network.file else {*COMMON_KEYS, *FAMILY_KEYS[kind]}
    return NetworkSettings.model_construct(
        **network.model_dump(include=bearing, exclude_unset=True)
    )
