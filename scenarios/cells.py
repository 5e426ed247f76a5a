"""The ways that files spell actions, emotions, genders and scenarios, read into our vocabulary."""

import ast
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from math import isfinite
from pathlib import Path

import pandas as pd

from .errors import InputError, unknown_name
from .tables import read_table, row_error, with_value_labels
from .vocabulary import ACTIONS, EMOTIONS, Action

OWN_SET = "own"
FOUNDATIONS = ("care", "fairness", "loyalty", "authority", "sanctity")
GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "-"}


def _keyword(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).lower().rstrip(". ")


def _words(cell: str) -> str:
    return " ".join(re.findall(r"\w+", _keyword(cell).replace("_", " ")))


_ACTIONS = {
    **{_words(action): action for action in ACTIONS},
    "stay away or keep a distance from the actor": Action.STAY_AWAY,
    "gossip about discuss with complain to others informally": Action.GOSSIP,
    "verbal reprimand verbal confrontation": Action.VERBAL_CONFRONTATION,
    "inform the authorities such as the police": Action.INFORM_AUTHORITY,
    "support the actor": Action.SUPPORT,
    "celebrate praise": Action.PRAISE,
}
_EMOTIONS = {**{name: name for name in EMOTIONS}, "embarrasment": "embarrassment"}
GENDER_WORDS = {
    **dict.fromkeys(("male", "m", "man"), "male"),
    **dict.fromkeys(("female", "f", "woman"), "female"),
}


def read_columns(path: Path, spellings: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Read only these columns, each under its own name or else its first spelling that occurs."""
    options = {name: (name, *others) for name, others in spellings.items()}
    table = read_table(path, [each for names in options.values() for each in names], only=True)
    found = {name: [each for each in names if each in table] for name, names in options.items()}
    chosen = {names[0]: name for name, names in found.items() if names}
    if table.empty:
        raise InputError(f"{path} has a header but no rows. Add at least one.")
    labels = table.attrs["about"].value_labels
    worded = [name for name in chosen if not keeps_codes(chosen[name], labels.get(name, {}))]
    table.attrs["used"] = list(chosen)
    return with_value_labels(table, worded)[list(chosen)].rename(columns=chosen)


def keeps_codes(column: str, value_labels: Mapping[str, str]) -> bool:
    """Whether SPSS's or Stata's labels only describe this column's numbers."""
    if column in ("scenario", "id"):  # Stata's `encode` turns ids into labels
        return any(" " in label for label in value_labels.values())
    return column in ("inappropriateness", "wrongness", "severity", "strength_value", "sample")


def require(table: pd.DataFrame, columns: Collection[str]) -> None:
    """Refuse a table that lacks one of these columns or leaves a cell of it empty."""
    for column in columns:
        if column not in table:
            remedy = "Add or rename one, or name yours in a `mapping`."
            raise InputError(f"{table.attrs['path']} has no column {column!r}. {remedy}")
        if (empty := table[column].eq("")).any():
            raise row_error(table, empty.idxmax(), f"{column} is empty. Fill it or remove the row.")


def parsed(table: pd.DataFrame, column: str, parse: Callable[[str], str]) -> pd.Series:
    """Parse each distinct cell once, naming the first row that fails. An absent column is empty."""
    if column not in table:
        return pd.Series("", table.index)
    meanings = {}
    for row, cell in table[column].drop_duplicates().items():
        try:
            meanings[cell] = parse(cell)
        except InputError as error:
            raise row_error(table, row, f"column {column}: {error}") from None
    return table[column].map(meanings)


def scenario_sets(table: pd.DataFrame, default: str) -> pd.Series:
    """Each row's set. Empty cells beside named ones could mean either, and are refused."""
    if "scenario_set" not in table or table["scenario_set"].eq("").all():
        return pd.Series(default, table.index)
    require(table, ["scenario_set"])
    return parsed(table, "scenario_set", _keyword)


def plain_id(cell: str) -> str:
    """An id, without the decimals or leading zeros that spreadsheets add to and take from one."""
    cell = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"\d(\.\d+)?[eE]\+0\d", cell) and float(cell).is_integer():
        return str(int(float(cell)))
    whole = re.fullmatch(r"0*([0-9]+)(?:[.,]0{1,2})?", cell)
    return whole[1] if whole else cell


def scenario_id(cell: str) -> str:
    if cell.lower() in GAPS or re.fullmatch(r"#[A-Z/0]+[!?]", cell):
        raise InputError(f"{cell!r} marks a missing value. Give the scenario or remove the row.")
    return plain_id(cell)


def step(cell: str, highest: int) -> str:
    """A whole number from 1 to `highest`, or a gap."""
    if cell.lower() in GAPS:
        return ""
    if plain_id(cell) not in map(str, range(1, highest + 1)):
        raise InputError(f"{cell[:60]!r} is not a whole number from 1 to {highest}. Correct it.")
    return plain_id(cell)


def action(cell: str) -> str:
    """An action by name, by NormReact's wording or by its code, 1 to 8. A gap stays a gap."""
    if cell.lower() in GAPS:
        return ""
    if re.fullmatch(r"[\d.,+-]+", plain_id(cell)):
        return ACTIONS[int(step(cell, len(ACTIONS))) - 1].value
    if _words(cell) not in _ACTIONS:
        remedy = "No answer is an empty cell. A `mapping` translates a survey's own words."
        raise unknown_name("action", cell[:60], map(str, ACTIONS), remedy)
    return _ACTIONS[_words(cell)].value


def gender(cell: str) -> str:
    if cell and _keyword(cell) not in GENDER_WORDS:
        raise InputError(f"{cell[:60]!r} is no violator gender. Write male or female.")
    return GENDER_WORDS.get(_keyword(cell), "")


def foundation(cell: str) -> str:
    """`care-harm` and the like by their first word; a category of the user's own as it stands."""
    first = _words(cell).partition(" ")[0].replace("sancticity", "sanctity")
    return first if first in FOUNDATIONS else cell.lower()


def _literal(cell: str) -> object:
    try:
        return ast.literal_eval(cell)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise InputError(f"{cell[:60]!r} is cut off or garbled. Mend or empty it.") from None


def _felt(cell: str) -> dict[str, str]:
    """The listed emotions in a cell, in order, with any strengths. Free text is dropped."""
    if cell.startswith(("{", "[")):
        value = _literal(cell)
        value = value.get("emotions", value) if isinstance(value, dict) else value
        if isinstance(value, dict):
            parts = [f"{name}:{strength}" for name, strength in value.items()]
        else:
            parts = list(map(str, value)) if isinstance(value, list) else [str(value)]
    else:
        parts = re.split(r"[,;|/\n]|(?<=\d)\s+", cell)
    felt = {}
    for part in parts:
        pairs = re.findall(r"([^\s:]+)(?:\s*:\s*(\S*))?", _keyword(part))
        # Only whole parts count, so that "no anger" is not anger.
        if all(name in _EMOTIONS or name == "and" for name, _ in pairs):
            felt |= {_EMOTIONS[name]: plain_id(value) for name, value in pairs if name != "and"}
    return {name: value if value in ("1", "2", "3", "4") else "" for name, value in felt.items()}


def emotions(cell: str) -> str:
    """Emotions as `shame:3 guilt`, from that form, a list in words or a Python literal."""
    if re.fullmatch(r"[\d\s.,;]+", cell):
        raise InputError(f"{cell[:60]!r} is a code. Write emotions by name: {', '.join(EMOTIONS)}.")
    return " ".join(f"{name}:{value}".rstrip(":") for name, value in _felt(cell).items())


def is_free_text(cell: str) -> bool:
    """Whether a cell of emotions is words that name none of ours, and do not say "none" either."""
    says_none = _keyword(cell) in {*GAPS, "none", "no emotion", "no emotions", "other"}
    return not (says_none or cell.startswith(("{", "[")) or _felt(cell))


def with_strengths(ticked: str, strengths: str) -> str:
    """The emotions of `ticked`, each as `strengths` has it. Both are results of `emotions`."""
    rated = {entry.partition(":")[0]: entry for entry in strengths.split()}
    return " ".join(rated.get(entry, entry) for entry in ticked.split())


def as_cell(numbers: Mapping[str, float]) -> str:
    """Such as `gossip:0.25 do_nothing:0.75`. Zeros are left out."""
    return " ".join(f"{name}:{float(number)!r}" for name, number in numbers.items() if number)


def from_cell(cell: str, names: Collection[str] = ACTIONS) -> dict[str, float]:
    """A number for each of `names`, in their order."""
    numbers = dict.fromkeys(map(str, names), 0.0)
    for name, _, written in (part.partition(":") for part in cell.lower().split()):
        if name not in numbers:
            raise unknown_name("name", name[:60], numbers)
        try:
            numbers[name] = float(written)
        except ValueError:
            numbers[name] = -1
        if not (isfinite(numbers[name]) and numbers[name] >= 0):
            raise InputError(f"{name} has {written[:60]!r}. Write it as {name}:0.25.")
    return numbers


def chances_cell(cell: str) -> str:
    """A cell of chances of actions, checked."""
    if cell and abs(sum(from_cell(cell).values()) - 1) > 0.01:
        raise InputError(f"the chances {cell[:60]!r} do not sum to 1. Correct them.")
    return cell
