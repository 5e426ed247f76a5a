"""Which rows of a survey export count: those of real people who pass the screening."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from .errors import InputError
from .mapping import FileMapping, plain

# The `Status` of a preview, a test or spam, as words and as codes.
_NOT_PEOPLE = r"(?i).*(preview|test|spam).*|1|2|8|9|12|17"


def is_qualtrics(header: Iterable[str]) -> bool:
    return bool({"responseid", "startdate"} & {name.lower() for name in header})


def participants(
    table: pd.DataFrame, mapping: FileMapping | None = None
) -> tuple[pd.DataFrame, Mapping[str, str], dict[str, int]]:
    """The rows that count, each column's question, and how many rows were left out, by the first
    rule that they broke."""
    questions, top = table.attrs["about"].questions, table.iloc[:2].to_numpy(object)
    ids = [any(cell.startswith('{"ImportId"') for cell in row) for row in top]
    # Qualtrics' workbooks have the row of questions without the row of import ids.
    repeats = len(top) and {"response id", "start date"} & set(map(str.lower, top[0]))
    above = ids.index(True) + 1 if any(ids) else int(bool(is_qualtrics(table) and repeats))
    if above:
        questions, table = dict(zip(table.columns, top[0], strict=True)), table.iloc[above:]
    kept, left_out = pd.Series(True, table.index), {}
    for reason, broken in _rules(table, mapping or FileMapping()):
        if count := int((kept & broken).sum()):
            left_out[reason], kept = count, kept & ~broken
    if len(table) and not kept.any():
        raise InputError(f"Every row of {table.attrs['path']} is left out: {counted(left_out)}.")
    return table[kept], questions, left_out


def counted(left_out: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())


def _rules(table: pd.DataFrame, mapping: FileMapping) -> Iterator[tuple[str, pd.Series]]:
    """None rests on a word that a translation changes, unless the mapping gives it."""
    rules, path = mapping.screening, table.attrs["path"]
    names = {table.attrs["about"].written(name).lower(): name for name in table.columns}

    def column(name: str) -> pd.Series:
        if name not in names:
            raise InputError(
                f"{path} has no column {name!r}, which [screening] in {mapping.path} needs. Export "
                "all columns, under their names and not their labels."
            )
        return table[names[name]]

    def lacks(name: str) -> pd.Series:
        return ~column(name).map(plain).isin([plain(str(answer)) for answer in rules[name]])

    def numbers(name: str) -> pd.Series:
        return pd.to_numeric(column(name).str.replace(",", "."), errors="coerce")

    if is_qualtrics(table) and "status" in table:
        yield "as previews, tests or spam", table["status"].str.fullmatch(_NOT_PEOPLE)
    if "consent" in rules:
        yield "without consent", lacks("consent")
    if rules and is_qualtrics(table):  # ODK and KoboToolbox take only finished forms
        yield "as unfinished", numbers("progress") < 100
    if "least_seconds" in rules:
        if is_qualtrics(table):
            seconds = numbers("duration (in seconds)")
        else:
            start, end = (
                pd.to_datetime(column(name), errors="coerce", format="mixed", utc=True)
                for name in ("start", "end")
            )
            seconds = (end - start).dt.total_seconds()
        yield f"as faster than {rules['least_seconds']} seconds", seconds < rules["least_seconds"]
    if "attention" in rules:
        yield "for failing the attention check", lacks("attention")
