"""A comparison in words and formatted tables, for the report and the terminal."""

from typing import Any

import pandas as pd

from ...agents.human import CLONED, HUMAN, MODAL
from ...scenarios.scenario import NORMREACT
from ..results.result import Result
from .wording import (
    MISSING,
    ratio_range,
    with_interval,
)

ACTORS = {"strong": "friends", "weak": "acquaintances", "stranger": "strangers"}


def rows_by_mind(table: pd.DataFrame, **where: str) -> dict[str, Any]:
    for column, value in where.items():
        table = table[table[column] == value]
    return {str(row.mind): row for row in table.itertuples()}


def ratio_text(row: Any, below: bool = False) -> str:
    """With `below`, the interval has a line of its own."""
    text = MISSING if row is None else with_interval(row.ratio, row.ratio_low, row.ratio_high)
    return text.replace(" (", "\n(") if below else text


def baseline_name(result: Result) -> str:
    baseline = result.manifest["facts"]["baseline"]
    return "humans" if baseline == HUMAN else baseline


def as_mixed(result: Result, headline: str) -> str:
    """A headline gets quoted alone, so it must not pass a mixture off as the mind."""
    share = result.manifest["study"]["share"]
    return f"{headline} (At a share of {100 * share:g}% of the people.)" if share < 1 else headline


def _is_normreact(result: Result) -> bool:
    study = result.manifest["study"]
    return not study["ratings"] and (study["scenarios"] or NORMREACT).lower() == NORMREACT


def scenario_name(scenario: str, gist: str) -> str:
    return f"{gist or 'does something that is not described here'} (no. {scenario})"


def gist_credit(result: Result) -> str:
    return "The gists are model-written, not NormReact's wording." * _is_normreact(result)


def control_meanings(result: Result, sanctions: pd.DataFrame) -> list[str]:
    """What each control among these rows of sanctions does and does not explain."""
    meanings = {
        CLONED: "Everybody takes one action, drawn at random from people's chances. It shows what "
        "agreement can add without any bias. It does not explain a model at temperature 0, which "
        "gives its likeliest action, not a random one.",
        MODAL: "Everybody takes the action that people find likeliest, as a model that knew people "
        "perfectly would at temperature 0. This is the fair control: giving a single answer does "
        "not explain what a model adds beyond it. Its likeliest actions come from a few raters "
        "each, which its interval does not allow for.",
    }
    if not result.manifest["facts"].get("action_mix_by_scenario", True):
        meanings[MODAL] += (
            " These ratings give one mix of sanctions for all scenarios, so at each tie it only "
            "ever takes the commonest, and may miss scenarios in which most strangers would gossip."
        )
    spans = {name: ratio_range(sanctions["ratio"][sanctions["mind"] == name]) for name in meanings}
    return [
        f"The control {name}{f' ({span} times the sanctions)' * bool(span)}. {meanings[name]}"
        for name, span in spans.items()
        if name in set(sanctions["mind"])
    ]
