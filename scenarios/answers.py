"""Survey responses, of models or of people: our answers.csv, and the layouts that NormReact
published, brought into one."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

import pandas as pd

from . import cells
from .errors import InputError
from .mapping import is_qualtrics
from .scenario_sets import DATA
from .tables import row_error
from .vocabulary import (
    ACTION_COLUMNS,
    EMOTION_COLUMNS,
    EMOTIONS,
    FRAMINGS,
    GROUPS,
    JUDGMENTS,
    NORMREACT,
    RECORDED_MODELS,
    ROLES,
    SCENARIO,
    TIES,
    Scenario,
)

FORMAT_VERSION = 3
"""Format 2 added CHANCE_COLUMNS, and format 3 `text_hash`."""
CHANCE_COLUMNS = [f"{column}_chances" for column in ACTION_COLUMNS]
ANSWER_COLUMNS = [
    *("model", "scenario", "violator_gender", *ACTION_COLUMNS, *EMOTION_COLUMNS, *JUDGMENTS),
    *("scenario_set", "sample", "persona", "wording"),
]
_QUESTION = ["model", *SCENARIO, "violator_gender", "persona", "wording"]

_SPELLINGS = {
    "scenario": ("scenario_id", "stimuli_id"),
    "violator_gender": ("actor_gender",),
    "foundation": ("moral_foundation",),
    "rater_type": ("label_type",),
    **{f"{t}_would": (f"{GROUPS[t]}_reaction_would", f"{GROUPS[t]}_reaction", t) for t in TIES},
    **{f"{tie}_should": (f"{GROUPS[tie]}_reaction_should",) for tie in TIES},
    **{f"{role}_emotions": (f"{GROUPS[role]}_emotions",) for role in ROLES},
    **{f"{role}_strengths": (f"{GROUPS[role]}_emotion_strength",) for role in ROLES},
    **{scale: (f"norm_{scale}",) for scale in JUDGMENTS},
    **dict.fromkeys(("model", "scenario_set", "sample", "persona", "wording", "text_hash"), ()),
    **dict.fromkeys(("format_version", "id", "gender", "stimuli", "human_id"), ()),
    "participant": ("responseid",),
    **dict.fromkeys(("emotion_type", "emotion", "strength_value", *CHANCE_COLUMNS), ()),
}
# The per-rater file's short names for the recorded models.
_RATERS: dict[str, str] = dict(
    zip(("gpt_5.2", "claude", "gemini", "gpt_oss", "llama", "gemma"), RECORDED_MODELS, strict=True)
)


@cache
def recorded_answers(file: str = "model_answers.csv") -> pd.DataFrame:
    """The six models' answers in the layout of answers.csv, every cell as text and gaps empty.

    Their further runs, in side_runs.csv, have no emotions.
    """
    answers = pd.read_csv(DATA / file, dtype=str, keep_default_na=False)
    answers = answers.assign(scenario_set=NORMREACT, sample="1")
    return answers.reindex(columns=ANSWER_COLUMNS, fill_value="")


def with_version(answers: pd.DataFrame) -> pd.DataFrame:
    return answers.assign(format_version=FORMAT_VERSION)


def scenario_keys(answers: pd.DataFrame) -> list[tuple[str, str]]:
    """The scenario of each row."""
    return list(zip(answers["scenario_set"].tolist(), answers["scenario"].tolist(), strict=True))


def text_hashes(answers: pd.DataFrame) -> dict[tuple[str, str], str]:
    """By scenario, the `text_hash` of what was asked, where these rows say."""
    found: dict[tuple[str, str], str] = {}
    if "text_hash" not in answers:
        return found
    rows = answers[[*SCENARIO, "text_hash"]].fillna("").drop_duplicates()
    for scenario_set, name, asked in rows.itertuples(index=False):
        if asked and found.setdefault((scenario_set, name), asked) != asked:
            raise InputError(
                f"These answers are about two different texts of scenario {name!r} in the set "
                f"{scenario_set!r}. Keep the answers to one text, or give each its own id."
            )
    return found


def with_text_hashes(answers: pd.DataFrame, scenarios: Iterable[Scenario]) -> pd.DataFrame:
    """Mark rows as being about the texts of these scenarios, unless they name their own."""
    hashes = {scenario.key: scenario.text_hash for scenario in scenarios} | text_hashes(answers)
    return answers.assign(text_hash=[hashes.get(key, "") for key in scenario_keys(answers)])


def as_answers(rows: pd.DataFrame) -> pd.DataFrame:
    """`ANSWER_COLUMNS`, any chances and hashes, as text. Without `sample`, repeats are numbered."""
    columns = ANSWER_COLUMNS + CHANCE_COLUMNS * any(name in rows for name in CHANCE_COLUMNS)
    columns += ["text_hash"] * ("text_hash" in rows)
    answers = rows.convert_dtypes().reindex(columns=columns).reset_index(drop=True)
    answers = answers.astype("string").fillna("").astype(str)
    if answers["sample"].eq("").all():
        answers["sample"] = (answers.groupby(_QUESTION).cumcount() + 1).astype(str)
    answers.attrs = {}
    return answers


def _is_about_normreact(table: pd.DataFrame) -> bool:
    """For a file that names no set. Anybody's scenarios may be numbered from 1, so it must have
    NormReact's own layout, or exactly its 451 scenarios."""
    return table.attrs["published"] or (
        "scenario_set" not in table
        and set(table["scenario"]) == set(recorded_answers()["scenario"])
    )


def read_answers(path: Path) -> pd.DataFrame:
    """Read answers.csv, a raw response file or the models' rows of the per-rater file.

    Every cell is text, and a question without an answer is empty. A raw file's model is called
    after the file.
    """
    table = read_any_layout(path)
    if "model" not in table:
        raise InputError(
            f"{path} has no column 'model'. Add one, or give the file as `ratings` "
            "if it holds people's answers."
        )
    table = table[table["model"].str.lower() != "human"].copy()
    if table.empty:
        raise InputError(f"{path} holds no model's answers. Give people's answers as `ratings`.")
    cells.require(table, ["model", "violator_gender"])
    default = NORMREACT if _is_about_normreact(table) else cells.OWN_SET
    set_unnamed = default == cells.OWN_SET and "scenario_set" not in table
    table["scenario_set"] = cells.scenario_sets(table, default)
    table["sample"] = cells.parsed(table, "sample", cells.plain_id)
    answers = as_answers(table)
    answers.attrs["set_unnamed"] = set_unnamed
    if (repeated := answers.duplicated([*_QUESTION, "sample"])).any():
        raise row_error(
            table,
            table.index[repeated.to_numpy().argmax()],
            "repeats an earlier row's model, scenario, violator_gender and sample. "
            "Remove it, or give it a sample number of its own if it is another answer.",
        )
    return answers


def read_any_layout(
    path: Path, read: Callable[..., pd.DataFrame] = cells.read_columns
) -> pd.DataFrame:
    """One row a response, with every answer in our words and `model` "human" for people.

    Other columns are present only if the file has them. `attrs` tells whether the file is in the
    `per_rater` layout, in any that NormReact `published`, and whether it `asked_emotions` for
    every role.
    """
    table = read(path, _SPELLINGS)
    _check_version(table)
    _check_questions(table)
    marks = {"stimuli", "emotion_type"} & set(table)
    table.attrs["per_rater"] = bool(marks) and "rater_type" in table
    # Outside NormReact's layouts, `id` and `gender` are likely to be the participant's.
    is_raw = {"stimuli", "violator_strengths"} <= set(table) and "rater_type" not in table
    table.attrs["published"] = is_raw or table.attrs["per_rater"]
    if "id" in table and "scenario" not in table and table.attrs["published"]:
        table["scenario"] = table["id"]
    if "scenario" in table:
        # Qualtrics puts the questions' wording and a row of import ids below the header.
        preamble = table["scenario"].iloc[:2].str.startswith('{"ImportId"')
        table = table.iloc[preamble.argmax() + 1 :].copy() if preamble.any() else table
    cells.require(table, ["scenario"])
    if is_raw:
        name = re.sub(r"(?i)([_-]responses?)?(\.[a-z]+)*$", "", Path(path).name)
        table["model"] = table.get("model", name)
        table["violator_gender"] = table.get("violator_gender", table.get("gender", ""))
    table = table.drop(columns=["id", "gender", "stimuli"], errors="ignore")

    parsers = {
        "scenario": cells.scenario_id,
        "violator_gender": cells.gender,
        "foundation": cells.foundation,
        **dict.fromkeys(ACTION_COLUMNS, cells.action),
        **dict.fromkeys(table.filter(CHANCE_COLUMNS), cells.chances_cell),
        **dict.fromkeys(EMOTION_COLUMNS, cells.emotions),
        **dict.fromkeys(JUDGMENTS, partial(cells.step, highest=5)),
    }
    table.attrs["asked_emotions"] = all(column in table for column in EMOTION_COLUMNS)
    written = table.filter(EMOTION_COLUMNS)
    for column, parse in parsers.items():
        table[column] = cells.parsed(table, column, parse)
    if table[EMOTION_COLUMNS].eq("").all(axis=None):
        _refuse_foreign_emotions(written)
    raters = cells.parsed(table, "rater_type", str.lower)
    if table.attrs["per_rater"] or raters.eq("human").any():
        cells.require(table, ["rater_type"])
        table["model"] = raters.replace(_RATERS)
    if "emotion_type" in table and "emotion" in table:
        table = _one_row_a_response(table)
    elif table.attrs["per_rater"] and "human_id" in table:
        table = table.drop_duplicates()
    for role in ROLES:
        strengths = cells.parsed(table, f"{role}_strengths", cells.emotions)
        ticked = table[f"{role}_emotions"]
        table[f"{role}_emotions"] = list(map(cells.with_strengths, ticked, strengths))
    # Who gave which responses matters for intervals, and who they are does not leave here.
    ids = table.get("participant", table.get("human_id", pd.Series("", table.index)))
    numbers = pd.factorize(ids.where(ids != ""))[0]
    return table.drop(columns="human_id", errors="ignore").assign(participant=numbers)


def _check_version(table: pd.DataFrame) -> None:
    versions = cells.parsed(table, "format_version", cells.plain_id)
    if (unknown := ~versions.isin(["", *map(str, range(1, FORMAT_VERSION + 1))])).any():
        found = versions[unknown].iloc[0]
        raise row_error(
            table,
            unknown.idxmax(),
            f"format_version is {found!r}, and this normcascade reads up to {FORMAT_VERSION}. "
            "Upgrade normcascade to read a newer file.",
        )


def _check_questions(table: pd.DataFrame) -> None:
    """A framing is asked for all three ties or for none."""
    path = table.attrs["path"]
    if not any(column in table for column in ACTION_COLUMNS):
        if is_qualtrics(table.attrs["about"].header):
            raise InputError(
                f"{path} is a Qualtrics export, which needs a mapping that says what its columns "
                "mean. Give the mapping.toml of its questionnaire, in --mapping or the key mapping."
            )
        raise InputError(
            f"{path} has no columns of actions. It needs one row a response, with the columns "
            "scenario, strong_would, weak_would and stranger_would."
        )
    for framing in FRAMINGS:
        missing = [f"{tie}_{framing}" for tie in TIES if f"{tie}_{framing}" not in table]
        if 0 < len(missing) < len(TIES):
            raise InputError(
                f"{path} has no column {' or '.join(missing)}. A cascade needs what people "
                f"{framing} do at all three ties: add or rename the column."
            )


def _refuse_foreign_emotions(written: pd.DataFrame) -> None:
    """Emotions named in another language would otherwise read as nobody feeling anything."""
    for column in written.columns:
        for row, cell in written[column].drop_duplicates().items():
            if cells.is_free_text(cell):
                problem = f"{column} is {cell[:60]!r}, and no row names an emotion that we know."
                raise row_error(written, row, f"{problem} Use: {', '.join(EMOTIONS)}.")


def _one_row_a_response(table: pd.DataFrame) -> pd.DataFrame:
    """Fold the per-rater layout, which repeats a response for each role and emotion."""
    varying = ["emotion_type", "emotion", "strength_value"]
    shared = [column for column in table if column not in varying]
    # Raters who agree on everything and have no id still differ in which repeat they are.
    repeat = table.groupby([*shared, "emotion_type", "emotion"], sort=False).cumcount()
    response = table.assign(repeat=repeat).groupby([*shared, "repeat"], sort=False).ngroup()
    folded = table.loc[~response.duplicated(), shared].copy()
    rated = table["emotion"] + ":" + cells.parsed(table, "strength_value", cells.plain_id)
    given = rated.str.contains(r":[1-4]$")
    about = table["emotion_type"].str.lower()
    for role, group in GROUPS.items():
        rows = given & about.str.contains(group.removesuffix("s"))
        strengths = rated[rows].astype(object).groupby(response[rows]).agg(",".join)
        folded[f"{role}_strengths"] = response[folded.index].map(
            defaultdict(str, strengths.to_dict())
        )
    return folded
