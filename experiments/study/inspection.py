"""`inspect`: how a file is read, before any study runs on it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...scenarios.answers import read_answers
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.mapping import counted, read_mapping
from ...scenarios.ratings import count_ratings, human_rows
from ...scenarios.scenario_sets import load_scenarios, scenario_rows
from ...scenarios.tables import read_table
from ...scenarios.vocabulary import ACTION_COLUMNS, ACTIONS, DETAILS, TIES, Scenario
from ...sim.networks.edge_tables import END_COLUMNS
from ...sim.networks.files import graph_format, read_network
from ...sim.networks.statistics import in_largest_component
from .file import NAMED_SCENARIO_SETS, load_study
from .keys import Study
from .observed import COLUMNS, read_observed

Facts = Iterator[tuple[str, object]]
SHOWN = 12
_ACTION_NAMES = {*ACTION_COLUMNS, *TIES, "friends_reaction", "friends_reaction_would"}
_TEXT_NAMES = {"text", "male_text", "text_male", "stimuli-male", "stimuli", "scenario"}


def inspect(file: str | Path, *, kind: str | None = None, **keys: Any) -> pd.DataFrame:
    """How a file is read, as the columns `file`, `item` and `value`.

    `kind` is "network", "ratings", "scenarios", "answers" or "observed" (data for `fit`); by
    default the file's columns tell. `keys` are study keys, such as `network.nodes` or `mapping`.
    For a study file, all the files that it names are read. `note` and `warning` may recur.
    """
    path = Path(file).expanduser()
    if path.suffix.lower() == ".toml":
        study = load_study(path, **keys)
        named = {"network": study.network.file, "ratings": study.ratings}
        if study.scenarios and study.scenarios.lower() not in NAMED_SCENARIO_SETS:
            named["scenarios"] = Path(study.scenarios)
        if not any(named.values()):
            raise InputError(f"{path} names no network.file, ratings or scenarios. Give a file.")
        frames = [_frame(each, name, study) for name, each in named.items() if each]
        return pd.concat(frames, ignore_index=True)
    if kind is not None and kind not in _READERS:
        raise unknown_name("kind of file", kind, _READERS)
    study = load_study(None, **keys)
    first, *others = [kind] if kind else _likely_kinds(path, study)
    try:
        return _frame(path, first, study)
    except InputError as error:
        for other in others:
            with suppress(InputError):
                return _frame(path, other, study)
        if kind or first != "network" or "network.ends" not in str(error):
            raise
        remedy = "If it is a survey or a scenario set, give a --mapping, or its --kind."
        raise InputError(f"{error} {remedy}") from None


def _likely_kinds(path: Path, study: Study) -> list[str]:
    if study.mapping:
        mapping = read_mapping(study.mapping)
        only_scenarios = mapping.scenarios and not mapping.ratings
        return ["scenarios"] if only_scenarios else ["ratings", "scenarios"]
    if study.network.model_fields_set or graph_format(path)[0]:
        return ["network"]
    with suppress(InputError):  # which comes before the rows are read, if none of these is there
        table = read_table(
            path, sorted({*_ACTION_NAMES, *_TEXT_NAMES, *COLUMNS, "responseid"}), only=True
        )
        if "responseid" in table:
            return ["ratings"]
        header = {name.lower() for name in table.attrs["about"].header}
        if len(asked := _ACTION_NAMES.intersection(table)) > 1 or asked - set(TIES):
            return ["ratings", "answers"]
        if not any(map(header.issuperset, END_COLUMNS)):
            if table.columns.isin(COLUMNS).any():
                return ["observed", "scenarios", "network"]
            if _TEXT_NAMES.intersection(table):
                return ["scenarios"]
    return ["network"]


def _frame(path: Path, kind: str, study: Study) -> pd.DataFrame:
    facts = [("read as", kind), *_READERS[kind](path, study)]
    return pd.DataFrame([(str(path), *fact) for fact in facts], columns=["file", "item", "value"])


def _some(names: Iterable[object], most: int = SHOWN) -> str:
    listed = list(map(str, names))
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return (", ".join(listed[:most]) or "none") + more


def _network(path: Path, study: Study) -> Facts:
    settings = load_study(study, **{"network.file": path}).network
    reading = read_network(path, settings)
    network = reading.network
    strong, weak = (network.degrees.sum(axis=0) // 2).tolist()
    yield "layout", reading.layout
    yield "columns used", _some(reading.used)
    yield "columns ignored", _some(reading.ignored)
    yield "people", network.people
    yield "names", _some([] if network.names is None else network.names, 5)
    yield "attributes", _some([] if network.attributes is None else network.attributes.columns)
    yield "ties", strong + weak
    yield "strong ties", strong
    yield "weak ties", weak
    yield "people in the largest part", int(in_largest_component(network).sum())
    yield from (("note", note) for note in network.notes[1:] if note not in reading.warnings)
    yield from (("warning", warning) for warning in reading.warnings)


def _columns(table: pd.DataFrame, unused: Iterable[str] = ()) -> Facts:
    about = table.attrs["about"]
    places = {about.places[name] for name in table.attrs["used"] if name not in unused}
    names = [name or f"column {place + 1}" for place, name in enumerate(about.header)]
    yield "columns used", _some(name for at, name in enumerate(names) if at in places)
    yield "columns ignored", _some(name for at, name in enumerate(names) if at not in places)


def _scenario_facts(scenarios: tuple[Scenario, ...]) -> Facts:
    yield "scenarios", len(scenarios)
    yield "sets", _some(dict.fromkeys(scenario.scenario_set for scenario in scenarios))
    yield "ids", _some((scenario.id for scenario in scenarios), 5)
    for name in ("foundation", *DETAILS):
        if count := sum(getattr(scenario, name) not in ("", None) for scenario in scenarios):
            yield f"with a {name}", count


def _ratings(path: Path, study: Study) -> Facts:
    table = human_rows(path, study.mapping)
    ratings = count_ratings(table)
    wide = table.attrs.get("wide")
    layout = "one row a participant" if wide else "one row a response"
    yield "layout", "NormReact's per-rater file" if table.attrs["per_rater"] else layout
    yield from _columns(table, () if table.attrs["per_rater"] else ("id", "gender"))
    yield "responses", len(table)
    if (people := table["participant"]).ge(0).all():
        yield "participants", people.nunique()
    yield from _scenario_facts(ratings.scenarios)
    raters = ratings.raters.max(axis=(0, 2))
    yield "responses a scenario", f"{raters.min():,} to {raters.max():,}"
    sanctions = ratings.sanctions.sum(axis=1).ravel()
    questions = ratings.actions.reshape(-1, len(ACTIONS))
    for column, counts, punishing in zip(ACTION_COLUMNS, questions, sanctions, strict=True):
        if total := counts.sum():
            most = ACTIONS[counts.argmax()]
            yield column, f"n = {total:,}, {punishing / total:.0%} sanctions, commonest {most}"
    if left_out := table.attrs.get("left_out"):
        yield "note", f"Rows left out: {counted(left_out)}."
    if ratings.emotion_rates is None:
        yield "note", "Emotions were not asked for all four roles, and are not used."
    if table.attrs.get("coded"):
        order = ", ".join(f"{code} {action}" for code, action in enumerate(ACTIONS, 1))
        yield "warning", f"Numbers were read as our codes ({order}). If yours differ, map them."
    if np.count_nonzero(ratings.actions.sum(axis=(0, 1))) == 1:
        yield "warning", "Every answer is the same action."


def _scenarios(path: Path, study: Study) -> Facts:
    scenarios = load_scenarios(str(path), study.mapping)
    yield from _columns(scenario_rows(path, study.mapping))
    yield from _scenario_facts(scenarios)
    yield "first text", scenarios[0].male_text
    if repeats := len(scenarios) - len({scenario.male_text for scenario in scenarios}):
        yield "warning", f"Scenarios with the text of an earlier one: {repeats:,}."


def _answers(path: Path, _: Study) -> Facts:
    answers = read_answers(path)
    yield "models", _some(answers["model"].unique())
    yield "replies", len(answers)
    yield "scenarios", len(answers.drop_duplicates(["scenario_set", "scenario"]))
    yield "sets", _some(answers["scenario_set"].unique())


def _observed(path: Path, _: Study) -> Facts:
    observed = read_observed(path)
    yield "columns used", _some(observed.used)
    yield observed.unit, len(observed.values)
    for name, own in observed.counts.items():
        yield name, f"{own.min():,} to {own.max():,}, with a median of {np.median(own):,g}"
    yield from (("note", note) for note in observed.notes)


_READERS: dict[str, Callable[[Path, Study], Facts]] = {
    "network": _network,
    "ratings": _ratings,
    "scenarios": _scenarios,
    "answers": _answers,
    "observed": _observed,
}
