"""From the controls' values to a study, its file, and its faults in the controls' words."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from contextvars import copy_context
from typing import Any

import tomli_w

from ...agents.human import CLONED, HUMAN, HumanMind
from ...agents.llm.budget import one_budget
from ...scenarios.errors import InputError
from ...scenarios.progress import Watcher, unwatched, watched_by
from ...scenarios.settings import flattened, split_names
from ...scenarios.vocabulary import RECORDED_MODELS
from ...sim.networks.settings import COMMON_KEYS, FAMILY_KEYS, Kind, NetworkSettings
from ...sim.society.mechanisms import MECHANISMS
from ...sim.society.policies import POLICIES
from ...sim.society.settings import KNOWN, SocietySettings
from ..analyses.society_plan import Experiment
from ..report.wording import spoken
from ..study.file import load_study, nested, parse_value, study_toml
from ..study.key_kinds import WORDS, key_field, key_words
from ..study.keys import Study
from ..study.minds import StudyMinds, unrated_baseline
from ..study.setting import SETTINGS
from .menus import (
    KIND,
    MECHANISMS_KEY,
    PEOPLE,
    SCENARIO,
    SETTING,
    SMALL_SOCIETY,
    VIOLATOR,
    Control,
    Groups,
    control_groups,
)
from .playback import Playback, open_experiment

Changes = Mapping[str, Any]
"""What controls show, by key, where the user has touched them."""


class Controls:
    """The controls for an opening study. Tabs share this, and each keeps its own changes.

    With `small`, a society whose size nothing gives is one that is easy to take in.
    """

    def __init__(self, study: Study, small: bool = False) -> None:
        self._small = small
        with one_budget():
            study_minds = open_experiment(self._sized(study)).plan.study_minds
            self._within_budget = copy_context()
        if not (study.baseline or isinstance(study_minds.baseline, HumanMind)):
            # Among unrated scenarios the baseline is one of `minds`, and must outlast that list.
            study = load_study(study, baseline=unrated_baseline(study))
        minds = _offered_minds(study, study_minds) or study.minds
        study = load_study(study, minds=minds[:1])
        self._injections = [injection.model_dump() for injection in study.society.inject]
        places = (place for place, given in enumerate(self._injections) if given["step"] == 1)
        first = next(places, None)
        self._staged = {} if first is None else self._injections.pop(first)
        self._setting = study.setting
        self._under: dict[str, tuple[Study, Groups]] = {}
        """For each setting, the study and its controls before any is touched."""
        for setting in (self._setting, *SETTINGS):
            with suppress(InputError):  # choosing that setting then says why
                under = self._sized(_in_setting(study, setting))
                groups = control_groups(under, minds, study_minds.scenarios, self._staged)
                self._under[setting] = under, groups

    def _sized(self, study: Study) -> Study:
        network = study.network
        is_given = study.setting or network.file or "people" in network.model_fields_set
        if is_given or not self._small:
            return study
        return load_study(study, **{PEOPLE: SMALL_SOCIETY})

    def _untouched(self, changes: Changes) -> tuple[Study, Groups]:
        return self._under.get(changes.get(SETTING, ""), self._under[self._setting])

    def groups(self, changes: Changes) -> Groups:
        """A control that was not touched shows what the chosen setting gives it."""
        return self._untouched(changes)[1]

    def _all(self, changes: Changes) -> dict[str, Control]:
        return {key: group[key] for group in self.groups(changes).values() for key in group}

    def known(self, changes: Changes) -> dict[str, Any]:
        """Those that a control can show. An address may come from another study's dashboard."""
        known, controls = {}, self._all(changes)
        for key in filter(controls.__contains__, changes):
            control, text = controls[key], str(changes[key])
            if isinstance(control.value, float):
                with suppress(ValueError):
                    known |= {key: float(text)} if 0 <= float(text) <= 1 else {}
            elif key == MECHANISMS_KEY:
                known[key] = ",".join(
                    n for n in (*MECHANISMS, *control.own) if n in text.split(",")
                )
            elif control.options is None or text in control.options:
                known[key] = text
        return known

    def applies(self, key: str, changes: Changes) -> bool:
        """Whether a control has any effect, given the others."""
        controls = self._all(changes)
        if key == PEOPLE:
            return _meaning(controls[KIND], changes.get(KIND, controls[KIND].value)) is not None
        return key != "placement" or 0 < changes.get("share", controls["share"].value) < 1

    def play(self, changes: Changes, watcher: Watcher = unwatched) -> Playback:
        """Start both societies. All that are started here share the study's caps on models."""

        def watched() -> Experiment:
            with watched_by(watcher):
                return open_experiment(self.study(changes))

        return Playback(self._within_budget.copy().run(watched))

    def study(self, changes: Changes) -> Study:
        """The study for these controls' values. An impossible one raises InputError."""
        study, keys = self._laid_out(changes)
        return load_study(study, **keys)

    def study_file(self, changes: Changes) -> str:
        """What the controls show, even if it is refused."""
        study, keys = self._laid_out(changes)
        try:
            return study_toml(load_study(study, **keys))
        except InputError as error:
            values = dict(flattened(tomllib.loads(study_toml(study)))) | keys
            values = nested(
                {key: value for key, value in values.items() if value is not None}, Study
            )
            return f"# To be corrected: {' '.join(str(error).split())}\n{tomli_w.dumps(values)}"

    def _laid_out(self, changes: Changes) -> tuple[Study, dict[str, Any]]:
        """A study, and the keys to lay over it."""
        controls, study = self._all(changes), self._untouched(changes)[0]
        keys: dict[str, Any] = {
            key: split_names(value) if key == MECHANISMS_KEY else _meaning(controls[key], value)
            for key, value in changes.items()
            if value != controls[key].value and self.applies(key, changes)
        }
        if staged := {key: keys.pop(key) for key in (SCENARIO, VIOLATOR) if key in keys}:
            opening = {"step": 1, **self._staged, **staged}
            keys["society.inject"] = [
                {name: value for name, value in injection.items() if value is not None}
                for injection in (opening, *self._injections)
            ]
        if MECHANISMS_KEY in keys:
            ticked = keys[MECHANISMS_KEY]
            own = [name for name in study.society.mechanisms if name not in KNOWN]
            keys |= _switches(study.society, ticked)
            keys[MECHANISMS_KEY] = [*(name for name in ticked if name in KNOWN), *own]
        if KIND in keys:
            if study.network.file:
                keys.setdefault(PEOPLE, SMALL_SOCIETY)
            study = study.model_copy(update={"network": _as_kind(study.network, keys[KIND])})
        return study, keys

    def in_words(self, message: str) -> str:
        """A message with the controls' labels, or plain words, in place of study keys."""
        controls = self._all({})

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
        message = re.sub(r"(?<![\w'/.])(\w+([._]\w+)+|\w+(?= cannot be))", words, message)
        return re.sub(r"^the ", "The ", re.sub(r"`([^`]+)`", r"“\1”", message))


def _meaning(control: Control, value: Any) -> Any:
    if control.options:
        return control.options[value]
    return parse_value(value) if isinstance(value, str) else value


def _offered_minds(study: Study, study_minds: StudyMinds) -> list[str]:
    """The study's own minds, then the bundled ones that can meet its scenarios."""
    bundled = [
        name
        for name in (*RECORDED_MODELS, CLONED)
        for mind in study_minds.registry.minds(name)
        if any(mind.covers(scenario, study.framing) for scenario in study_minds.scenarios)
    ]
    baseline = (study.baseline or HUMAN).lower()
    return [name for name in (*study.minds, *bundled) if name.lower() != baseline]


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
