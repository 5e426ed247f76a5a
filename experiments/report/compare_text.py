"""A comparison in words and formatted tables, for the report and the terminal."""

from typing import Any

import pandas as pd

from ...agents.human import HUMAN
from ..results.result import Result


def rows_by_mind(table: pd.DataFrame, **where: str) -> dict[str, Any]:
    for column, value in where.items():
        table = table[table[column] == value]
    return {str(row.mind): row for row in table.itertuples()}


def baseline_name(result: Result) -> str:
    baseline = result.manifest["facts"]["baseline"]
    return "humans" if baseline == HUMAN else baseline


def as_mixed(result: Result, headline: str) -> str:
    """A headline gets quoted alone, so it must not pass a mixture off as the mind."""
    share = result.manifest["study"]["share"]
    return f"{headline} (At a share of {100 * share:g}% of the people.)" if share < 1 else headline
