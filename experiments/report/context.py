"""The study behind a page, in words: whom it compares with whom, and what its keys mean."""

from collections.abc import Collection, Mapping
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from ...scenarios.settings import description, flattened, section
from ..results.result import Result
from ..study.keys import Study
from .summary import given_keys

OVER_TIME_KEYS = ("steps", "society", "policy", "weights")
PLACEMENTS = {
    "random": "chosen at random",
    "hubs": "those with the most ties",
    "bridges": "those who bridge groups",
    "cluster": "all in one cluster",
}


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


def key_table(values: Mapping[str, Any]) -> pd.DataFrame:
    """Keys with their values and meanings."""
    rows = [(key, _value_text(value), meaning(key)) for key, value in values.items()]
    return pd.DataFrame(rows, columns=["key", "value", "meaning"])


def _value_text(value: Any) -> str:
    if isinstance(value, Mapping):
        parts = (f"{k} = {_value_text(v)}" for k, v in value.items() if v not in (None, [], {}))
        return f"({'; '.join(parts)})"
    if isinstance(value, list | tuple):
        return ", ".join(map(_value_text, value)) or "none"
    if isinstance(value, str):
        path = PureWindowsPath(value)  # which splits at either kind of slash
        return path.name if path.root else value
    if isinstance(value, float):
        return f"{value:,.6g}"
    return f"{value:,}" if type(value) is int else str(value).lower()


def changed_keys(result: Result, varied: Collection[str]) -> dict[str, Any]:
    """The keys that the user set, and that had one value and were read."""
    study, command = result.manifest["study"], result.manifest.get("command")
    is_over_time = (study["sweep"]["command"] if command == "sweep" else command) in (
        "run",
        "policies",
    )
    return {
        key: value
        for key, value in flattened(given_keys(result))
        if key not in varied and (is_over_time or key.partition(".")[0] not in OVER_TIME_KEYS)
    }


def mixture(result: Result, varied: Collection[str]) -> str:
    """A warning, if a mind's name stands for a society in which only some people have it."""
    study = result.manifest["study"]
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


def context(result: Result, varied: Collection[str]) -> str:
    """What no figure of a simulation should be quoted without. Empty for other results."""
    study, facts = result.manifest["study"], result.manifest["facts"]
    if "share" not in study:
        return ""
    baseline = facts.get("baseline") or study["baseline"] or "human"
    if baseline == "human":
        baseline = f"how {facts.get('raters', 'the surveyed raters')} expect people to react"
    settings = list(facts.get("settings") or [study["setting"]])
    sentences = {
        "baseline": f"The baseline is {baseline}.",
        "framing": f"Each mind says what people {study['framing']} do.",
        "setting": f"The setting is {settings[0]}." * (len(settings) == 1),
    }
    return " ".join(words for key, words in sentences.items() if words and key not in varied)
