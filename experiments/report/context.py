"""The study behind a page, in words: whom it compares with whom, and what its keys mean."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import pandas as pd
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ...scenarios.settings import description
from ..results import commands
from ..results.result import Result

OVER_TIME_KEYS = ("steps", "society", "policy", "weights")
PLACEMENTS = {
    "random": "chosen at random",
    "hubs": "those with the most ties",
    "bridges": "those who bridge groups",
    "cluster": "all in one cluster",
}


class Key(NamedTuple):
    default: Any
    meaning: str


@cache
def _study_keys() -> dict[str, Key]:
    """Every key and group of keys. The words are today's, so that old results have them too."""

    def walk(settings: Any, prefix: str) -> Iterator[tuple[str, Key]]:
        for name in type(settings).model_fields:
            default = getattr(settings, name)
            group = isinstance(default, BaseModel)
            words = ((default.__doc__ or "") if group else description(type(settings), name)).split(
                "\n\n"
            )[0]
            yield (
                prefix + name,
                Key(to_jsonable_python(default), " ".join(words.replace("`", "").split())),
            )
            yield from walk(default, f"{prefix}{name}.") if group else ()

    # The package's top hands the class over, as it does the commands: reports import no study.
    return dict(walk(commands.function_of("Study")(), ""))


def meaning(key: str) -> str:
    """What a key such as `gossip.weak`, or a group such as `policy.amnesty`, means; or nothing."""
    return _study_keys()[key].meaning if key in _study_keys() else ""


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
    """The study's keys that are neither at their defaults nor varied."""
    keys = _study_keys()

    def changed(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in values.items():
            if (key := prefix + name) not in keys or key in varied or value == keys[key].default:
                continue
            if isinstance(value, Mapping) and any(k.startswith(f"{key}.") for k in keys):
                yield from changed(value, f"{key}.")
            else:
                yield key, value

    study = dict(result.manifest["study"])
    command = result.manifest.get("command")
    if (study["sweep"]["command"] if command == "sweep" else command) not in ("run", "policies"):
        study = {key: value for key, value in study.items() if key not in OVER_TIME_KEYS}
    study.pop("minds", None)  # every page names them
    return dict(changed(study, ""))


def study_arguments(result: Result) -> list[str]:
    """What a command needs to repeat the result's study."""
    return [
        word
        for key, value in changed_keys(result, ()).items()
        for word in ("--set", f"{key}={value}")
    ]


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


def context(result: Result, varied: Collection[str]) -> dict[str, str]:
    """What no figure of a simulation should be quoted without. Empty for other results."""
    study, facts = result.manifest["study"], result.manifest["facts"]
    if "share" not in study:
        return {}
    baseline = facts.get("baseline") or study["baseline"] or "human"
    if baseline == "human":
        baseline += f", as {facts.get('raters', 'the surveyed raters')} expect people to react"
    lines = {
        "baseline": baseline,
        "framing": f"minds say what people {study['framing']} do",
        "share": f"{100 * study['share']:g}% of a society have its named mind",
        "setting": study.get("setting") or "none chosen",
    }
    return {key: "varied" if key in varied else words for key, words in lines.items()}
