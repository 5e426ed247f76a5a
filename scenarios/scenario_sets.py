"""Scenarios with their texts: NormReact's, which are downloaded, our own set, or a user's file."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import pandas as pd

from . import cells
from .cache import cache_folder
from .errors import InputError
from .mapping import FileMapping, read_mapped, read_mapping
from .table_files import NUMBER
from .tables import row_error
from .vocabulary import DETAILS, NORMREACT, TIES, Scenario, Tie

BUNDLED = "bundled"
DATA = Path(__file__).parent / "data" / "normreact"
"""The bundled NormReact figures. A README there gives their credit and provenance."""
BUNDLED_FILE = DATA.parent / "bundled_scenarios.csv"
PUBLISHED_URL = (
    "https://raw.githubusercontent.com/sunnyraiphd/NormReact/"
    "dff9cd77a4fd7f79d1fca054228eea0088e72836/case_scenario_intervention_summary.csv"
)
NO_VICTIM = "none"
# The bundled set's grades, evenly spaced.
GRADES = {"harmless": 0, "mild": 1 / 3, "moderate": 2 / 3, "grave": 1}
_OTHERWISE = "Rename the column if it means something else."
_TEXTS = ["male_text", "female_text"]
_SPELLINGS = {
    "id": ("scenario_id", "stimuli_id"),
    "scenario": (),
    "text": ("stimuli",),
    "male_text": ("text_male", "stimuli-male", "male"),
    "female_text": ("text_female", "stimuli-female", "female"),
    "foundation": ("moral_foundation",),
    **dict.fromkeys(("scenario_set", *DETAILS), ()),
    # These two mark the published summary.
    "case": (),
    "llm_intervene_prop": (),
}


def load_scenarios(source: str, mapping: str | Path | None = None) -> tuple[Scenario, ...]:
    """The scenarios of "normreact", of "bundled" or of the file at that path, with their texts.

    `mapping` is a TOML file that says what the columns of your own file mean.
    """
    name = str(source).lower()
    if name in (NORMREACT, BUNDLED):
        return _scenarios(scenario_rows(BUNDLED_FILE if name == BUNDLED else _normreact_file()))
    if not (path := Path(source).expanduser()).exists():
        raise InputError(f"{source} does not exist. Give a scenario file, normreact or bundled.")
    return _scenarios(scenario_rows(path, mapping))


def scenario_rows(path: Path, mapping: str | Path | None = None) -> pd.DataFrame:
    mapped = read_mapping(mapping)
    if mapped.screening:  # which is for participants, as is all of a questionnaire's own mapping
        mapped = replace(mapped, screening={}) if mapped.scenarios else FileMapping()
    return read_mapped(path, _SPELLINGS, mapped, mapped.scenarios)


def those_with_texts(scenarios: Iterable[Scenario]) -> tuple[Scenario, ...]:
    """The scenarios that have texts, or can take them from the NormReact or the bundled set."""
    wanted = tuple(scenarios)
    lacking = {s.scenario_set for s in wanted if not s.male_text} & {NORMREACT, BUNDLED}
    known = {s.key: s for name in sorted(lacking) for s in load_scenarios(name)}
    filled = []
    for scenario in wanted:
        if worded := scenario if scenario.male_text else known.get(scenario.key):
            own = {name: getattr(scenario, name) for name in ("foundation", *DETAILS)}
            filled.append(replace(worded, **{k: v for k, v in own.items() if v not in ("", None)}))
    return tuple(filled)


def with_texts(scenarios: Iterable[Scenario]) -> tuple[Scenario, ...]:
    """Like `those_with_texts`, but a scenario without any is refused."""
    filled = those_with_texts(wanted := tuple(scenarios))
    found = {scenario.key for scenario in filled}
    if textless := next((scenario for scenario in wanted if scenario.key not in found), None):
        raise InputError(
            f"Scenario {textless.id!r} of the set {textless.scenario_set!r} has no text to ask "
            "a model about. Set `scenarios` to a file with the texts."
        )
    return filled


def _is_published(table: pd.DataFrame) -> bool:
    return {"case", "llm_intervene_prop", *_TEXTS} <= set(table)


def _scenarios(table: pd.DataFrame) -> tuple[Scenario, ...]:
    # A column called `scenario` holds the id if another holds the text, and otherwise the text.
    has_text = "text" in table or any(column in table for column in _TEXTS)
    if "scenario" in table and (role := "id" if has_text else "text") not in table:
        table[role] = table["scenario"]
    if "text" in table:
        for column in _TEXTS:
            own = cells.parsed(table, column, str)
            table[column] = own.where(own != "", table["text"])
    cells.require(table, ["id", *(_TEXTS if has_text and "text" not in table else [])])
    if "male_text" not in table:
        cells.require(table, ["text"])
    if (wordless := table[_TEXTS].eq("").any(axis="columns")).any():
        raise row_error(table, wordless.idxmax(), "text is empty. Fill it or remove the row.")
    table = table.assign(
        scenario_set=cells.scenario_sets(
            table, NORMREACT if _is_published(table) else cells.OWN_SET
        ),
        id=cells.parsed(table, "id", cells.scenario_id),
        foundation=cells.parsed(table, "foundation", cells.foundation),
    )
    distinct = table[["scenario_set", "id", "foundation", *_TEXTS]].drop_duplicates()
    if (repeated := distinct.duplicated(["scenario_set", "id"])).any():
        problem = f"id {distinct['id'][repeated].iloc[0]!r} already names another scenario."
        raise row_error(table, repeated.idxmax(), f"{problem} Give each its own.")
    return described([Scenario(*row) for row in distinct.itertuples(index=False)], table, "id")


def _normreact_file() -> Path:
    """The cached summary, downloaded first if need be. Each address has its own copy.

    The first copy is checked against the bundled ratings, and every later one against its checksum.
    """
    import pooch

    url = os.environ.get("NORMCASCADE_SCENARIOS_URL") or PUBLISHED_URL
    path = cache_folder() / f"normreact-{sha256(url.encode()).hexdigest()[:12]}.csv"
    checksum = path.with_suffix(".sha256")

    def download(url: str, file: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=20)(url, file, None)
        _require_summary(Path(file), complete=url == PUBLISHED_URL)

    pooch.get_logger().setLevel("WARNING")
    try:
        known = checksum.read_text() if checksum.exists() else None
        pooch.retrieve(url, known or None, path.name, path.parent, downloader=cast(Any, download))
        if not known:
            _require_summary(path, complete=url == PUBLISHED_URL)  # the user may have brought it
            checksum.write_text(pooch.file_hash(str(path)))
    except (OSError, ValueError) as error:
        cause = "" if isinstance(error, OSError) else " What arrived is cut off or is another file."
        raise InputError(
            f"NormReact's scenario texts could not be downloaded from {url}.{cause} Fetch that "
            f"file on another machine, save it as {path}, and run the same command again."
        ) from error
    return path


def _require_summary(path: Path, *, complete: bool) -> None:
    """Refuse all but the summary, uncut. Only a mirror may hold a part of the scenarios."""
    table = scenario_rows(path)
    found = {(scenario.key, scenario.foundation) for scenario in _scenarios(table)}
    rated = {(scenario.key, scenario.foundation) for scenario in rated_scenarios()}
    if not (_is_published(table) and path.read_bytes().endswith(b"\n")):
        raise InputError(f"{path} is not NormReact's summary.")
    has_all_cases = table["id"].value_counts().eq(table["case"].nunique()).all()
    if not (rated <= found if complete else has_all_cases):
        raise InputError(f"{path} is cut off.")


@cache
def _labels() -> dict[tuple[str, str], tuple[str, Tie | None]]:
    labels = pd.read_csv(DATA / "scenario_labels.csv", dtype=str, keep_default_na=False)
    return {
        (NORMREACT, name): (gist, None if victim == "none" else Tie(victim))
        for name, gist, victim in labels.itertuples(index=False)
    }


def labelled(scenario: Scenario) -> Scenario:
    """One of NormReact's scenarios with our gist and victim. Any other stays as it is."""
    gist, victim = _labels().get(scenario.key, ("", None))
    return replace(scenario, gist=scenario.gist or gist, victim=scenario.victim or victim)


def rated_scenarios() -> tuple[Scenario, ...]:
    """Those that NormReact's participants rated, without their texts."""
    rated = pd.read_csv(DATA / "human_scenarios.csv", dtype=str)[["scenario", "foundation"]]
    return tuple(labelled(Scenario(NORMREACT, *row)) for row in rated.itertuples(index=False))


def _gist(cell: str) -> str:
    return "" if cell.lower() in cells.GAPS else cell


def _victim(cell: str) -> str:
    if (word := _gist(cell).lower()) not in ("", NO_VICTIM, *TIES):
        raise InputError(
            f"{cell[:60]!r} is no tie between victim and violator. "
            f"Write strong, weak, stranger or none. {_OTHERWISE}"
        )
    return word


def _severity(cell: str) -> str:
    number = str(GRADES.get(cell.lower(), _gist(cell))).replace(",", ".")
    if number and not (re.fullmatch(NUMBER, number) and 0 <= float(number) <= 1):
        raise InputError(
            f"{cell[:60]!r} is not from 0 to 1. Rescale it: on a scale from 1 to 7, "
            f"x becomes (x - 1) / 6. {_OTHERWISE}"
        )
    return number


def described(scenarios: list[Scenario], table: pd.DataFrame, ids: str) -> tuple[Scenario, ...]:
    """The scenarios with the details in their rows of `table`, and else with our NormReact labels.

    A scenario's rows must agree on its gist and victim. Their severities are averaged.
    """
    known = {scenario.key: labelled(scenario) for scenario in scenarios}
    for column, parse in zip(DETAILS, (_gist, _victim, _severity), strict=True):
        values = cells.parsed(table, column, parse)
        given = table[["scenario_set", ids]].assign(value=values)[values != ""]
        found: dict[tuple[str, str], list[str]] = {}
        for row, scenario_set, name, value in given.itertuples():
            found.setdefault(key := (scenario_set, name), []).append(value)
            if column != "severity" and value != found[key][0]:
                problem = f"scenario {name!r} has another {column} in an earlier row."
                raise row_error(table, row, f"{problem} Give it one. {_OTHERWISE}")
        for key, (first, *others) in found.items():
            if column == "severity":
                known[key] = replace(known[key], severity=fmean(map(float, [first, *others])))
            elif column == "victim":
                known[key] = replace(known[key], victim=None if first == NO_VICTIM else Tie(first))
            else:
                known[key] = replace(known[key], gist=first)
    return tuple(known.values())
