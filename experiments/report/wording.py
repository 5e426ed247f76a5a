"""Numbers, names and a study's keys as a reader wants them, for pages and the terminal."""

from collections.abc import Callable, Iterable, Mapping
from math import floor, isinf, isnan, log10
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from ...agents.human import HUMAN
from ...agents.names import LISTED
from ...scenarios.settings import description, flattened, section
from ..results.result import Result
from ..study.keys import Study
from ..study.setting import SETTINGS
from .summary import given_keys

MISSING = "–"
OVER_TIME_KEYS = ("steps", "society", "policy", "weights")
PLACEMENTS = {
    "random": "chosen at random",
    "hubs": "those with the most ties",
    "bridges": "those who bridge groups",
    "cluster": "all in one cluster",
}


def number(value: float) -> str:
    """About three significant digits, and never an exponent."""
    if isnan(value):
        return MISSING
    if isinf(value):
        return "unbounded"
    if (size := abs(value)) < 1e-12:  # what rounding leaves of a difference of equals
        return "0"
    # A tiny value keeps a digit, or an interval that excludes zero would seem to end on it.
    small = min(max(3, -floor(log10(size))), 9)
    places = 0 if size >= 100 else 1 if size >= 10 else 2 if size >= 0.1 else small
    return f"{value:,.{places}f}".replace("-", "−")


def percent(share: float) -> str:
    return MISSING if isnan(share) else f"{share:.{2 if 0 < share < 0.001 else 1}%}"


def whole_percent(share: float) -> str:
    """Which reads as none or all only if it is."""
    if 0 < share <= 0.005 or 0.995 <= share < 1:
        return "under 1%" if share < 0.5 else "over 99%"
    return MISSING if isnan(share) else f"{share:.0%}"


def with_interval(value: float, low: float, high: float) -> str:
    """Such as "1.39 (1.27 to 1.53)"; only the bounds if there is no estimate."""
    if isinf(value) or isnan(low) or isnan(high) or low == high == value:
        return number(value)
    if isinf(high):
        bounds = "no bounds" if isinf(low) else f"{number(low)} or more"
        return bounds if isnan(value) else f"{number(value)} ({bounds})"
    if isnan(value):
        return f"between {number(low)} and {number(high)}"
    return f"{number(value)} ({number(low)} to {number(high)})"


def interval(row: Any, name: str = "ratio", scale: float = 1) -> str:
    """A row's `name` with its `name_low` and `name_high`."""
    return with_interval(*(scale * getattr(row, name + end) for end in ("", "_low", "_high")))


def ratio_phrase(row: Any, them: str) -> str:
    """What follows "X gives", such as "1.39 (1.27 to 1.53) times as many sanctions as people".

    It stays true where either side had none, and where missing answers leave only bounds.
    """
    value, low, high = row.ratio, row.ratio_low, row.ratio_high
    if value == 0:
        return f"no sanctions, against some for {them}"
    if isinf(value) or isinf(low):
        return f"some sanctions, against none for {them}"
    if isnan(value) and (isnan(low + high) or (low == 0 and isinf(high))):
        return f"no figure for sanctions that can be set against {them}"
    return f"{interval(row)} times as many sanctions as {them}"


def by_mind(table: pd.DataFrame, **where: str) -> dict[str, Any]:
    """Each mind's row, among those whose columns have these values."""
    for column, value in where.items():
        table = table[table[column] == value]
    return {str(row.mind): row for row in table.itertuples()}


def baseline_name(result: Result) -> str:
    return "people" if (name := result.manifest["facts"]["baseline"]) == HUMAN else name


def least_to_most(values: Iterable[float], shown: Callable[[float], str]) -> str:
    """Such as "2 to 5"; one figure if both ends read alike, and empty without values."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(shown, ordered[:1] + ordered[-1:])))


def so_many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def spoken(name: str) -> str:
    """A key such as `stay_away` as words."""
    return name.replace("_", " ")


def meaning(key: str) -> str:
    """What a key such as `gossip.weak`, or a group such as `policy.amnesty`, means; or nothing."""
    *groups, name = key.split(".")
    model: Any = Study
    for group in groups:
        model = section(model, group)
    if not model or name not in model.model_fields:
        return ""
    inner = section(model, name)
    words = (inner.__doc__ or "") if inner else description(model, name)
    return " ".join(words.split("\n\n")[0].replace("`", "").split())


def varied_keys(result: Result) -> set[str]:
    """The keys that a sweep varied or a fit searched."""
    fitted = result.fit["key"] if "fit" in result.tables else ()
    return {*result.manifest["facts"].get("keys", ()), *fitted}


def settings_of(result: Result) -> list[str]:
    """The bundled settings that a result's societies started from."""
    study, facts = result.manifest["study"], result.manifest["facts"]
    if "share" not in study:
        return []
    named = facts.get("settings") or facts.get("keys", {}).get("setting", "")
    return [name for name in SETTINGS if name in named] or [study.get("setting", "village")]


def key_table(values: Mapping[str, Any]) -> pd.DataFrame:
    """Keys with their values and meanings."""
    rows = [(key, value_text(value), meaning(key)) for key, value in values.items()]
    return pd.DataFrame(rows, columns=["key", "value", "meaning"])


def value_text(value: Any) -> str:
    if isinstance(value, Mapping):
        parts = (f"{k} = {value_text(v)}" for k, v in value.items() if v not in (None, [], {}))
        return f"({'; '.join(parts)})"
    if isinstance(value, list | tuple):
        return ", ".join(map(value_text, value)) or "none"
    if isinstance(value, str):
        path = PureWindowsPath(value)  # which splits at either kind of slash
        return path.name if path.root else value
    if isinstance(value, float):
        return f"{value:,.6g}"
    return f"{value:,}" if type(value) is int else str(value).lower()


def changed_keys(result: Result) -> dict[str, Any]:
    """The keys that the user set, and that had one value and were read."""
    study, command = result.manifest["study"], result.manifest["command"]
    command, varied = (
        study["sweep"]["command"] if command == "sweep" else command,
        varied_keys(result),
    )
    is_over_time = command in ("run", "policies")
    return {
        key: value
        for key, value in flattened(given_keys(result))
        if key not in varied and (is_over_time or key.partition(".")[0] not in OVER_TIME_KEYS)
    }


def is_absent(result: Result) -> bool:
    """Whether nobody has a model's mind, so that the result is evidence of nothing."""
    study = result.manifest["study"]
    is_listed = LISTED in study.get("minds", ())
    return study.get("share") == 0 and not is_listed and "share" not in varied_keys(result)


def mixture(result: Result) -> str:
    """A warning, if a mind's name stands for a society in which only some people have it."""
    study, varied = result.manifest["study"], varied_keys(result)
    if is_absent(result):
        return "At a share of 0 nobody has a model's mind, so no difference could show."
    if "share" in varied:
        part = "a varied share of the people"
    elif study.get("share", 1) < 1:
        part = f"only {100 * study['share']:g}% of the people"
    else:
        return ""
    who = "chosen in varied ways" if "placement" in varied else PLACEMENTS[study["placement"]]
    return (
        f"These societies are mixtures: {part} have the named mind ({who}), and the rest have "
        "the baseline."
    )


def context(result: Result) -> str:
    """What no figure of a simulation should be quoted without. Empty for other results."""
    study, facts = result.manifest["study"], result.manifest["facts"]
    if "share" not in study:
        return ""
    baseline = facts.get("baseline") or study["baseline"] or "human"
    if baseline == "human":
        baseline = f"how {facts.get('raters', 'the surveyed raters')} expect people to react"
    settings, varied = settings_of(result), varied_keys(result)
    sentences = {
        "baseline": f"The baseline is {baseline}.",
        "framing": f"Raters and models alike say what people {study['framing']} do.",
        "setting": f"The setting is {settings[0]}." * (len(settings) == 1),
    }
    return " ".join(words for key, words in sentences.items() if words and key not in varied)
