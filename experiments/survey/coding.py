"""`code`: turn the free-text reactions that a simulation logged into the eight actions."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...agents.llm.coder import CODES, UNCLEAR, Coder, Said, code_cell
from ...agents.llm.survey import MOST_QUESTIONS
from ...agents.mind import Mind
from ...scenarios import cells
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.logs import read_log
from ...scenarios.ratings import human_ratings
from ...scenarios.scenario_sets import DATA
from ...scenarios.vocabulary import ACTIONS, TIES
from ..results.result import Result
from .asking import Plan, llm_study, located, model_manifest

SAMPLE, SAMPLE_FILE = "sample", DATA.parent / "coder_sample.csv"


def _result(log: pd.DataFrame, coder: Coder, manifest: dict[str, Any]) -> Result:
    codes, worded = log.assign(action=UNCLEAR, coded_by="nobody: empty"), log["text"] != ""
    said = [Said(*row) for row in log.loc[worded, ["text", "story"]].to_numpy()]
    codes.loc[worded, ["action", "coded_by"]] = coder.code(said)
    if codes["action"][worded].eq("").all():
        coder.client.require_an_answer()
    tables, notes = {"codes.csv": codes, "shares.csv": _shares(codes)}, [str(coder)]
    gaps = int((~codes["action"].isin(ACTIONS)).sum())
    facts = {"rows": len(codes), "gaps": gaps, "column": log.attrs["column"]}
    labelled = codes[(cells.parsed(codes, "label", str) != "") & (codes["action"] != "")]
    if len(labelled):
        pairs = labelled.groupby(["label", "action"], sort=False).size()
        tables["agreement.csv"] = pairs.rename("count").reset_index()
        facts |= agreement(labelled["label"], labelled["action"])
    if manifest["study"]["log"] == SAMPLE:
        notes.append("The sample is model-written and model-labelled. No person checked it.")
    return Result(manifest, tables, notes, facts)


def agreement(labels: pd.Series, codes: pd.Series) -> dict[str, Any]:
    """The share that agree with its 95% interval (Wilson's), and Cohen's kappa."""
    from scipy.stats import binomtest

    test = binomtest(int((labels == codes).sum()), len(labels))
    low, high = test.proportion_ci(method="wilson")
    by_chance = sum(labels.eq(code).mean() * codes.eq(code).mean() for code in CODES)
    return {
        "labelled": len(labels),
        "agreement": float(test.statistic),
        "agreement_low": float(low),
        "agreement_high": float(high),
        "kappa": float((test.statistic - by_chance) / (1 - by_chance)) if by_chance < 1 else None,
    }


def _shares(codes: pd.DataFrame) -> pd.DataFrame:
    """shares.csv: each action's share of the clear reactions and, by tie, people's."""
    clear, rows = codes[codes["action"].isin(ACTIONS)], []
    human = human_ratings().actions[0]
    by_tie = cells.parsed(clear, "tie", str)
    groups = {"all": clear} | {tie.value: clear[by_tie == tie] for tie in TIES}
    for tie, own in groups.items():
        counts = human[TIES.index(tie)] if tie in TIES else np.full(len(ACTIONS), np.nan)
        for action, people in zip(ACTIONS, counts / counts.sum(), strict=True) if len(own) else ():
            count = int(own["action"].eq(action).sum())
            rows.append((tie, action.value, count, count / len(own), people))
    return pd.DataFrame(rows, columns=["tie", "action", "count", "share", "human_share"])


def _tie(cell: str) -> str:
    if cell and cell.lower() not in TIES:
        raise unknown_name("tie", cell[:60], map(str, TIES), "Or rename the column.")
    return cell.lower()


def _read_log(path: Path, column: str | None) -> pd.DataFrame:
    """Only what is coded leaves the log: its other columns may be private."""
    table = read_log(path, column)
    if table["text"].nunique() > MOST_QUESTIONS:
        raise InputError(f"{path} has over {MOST_QUESTIONS:,} distinct texts. Code a sample.")
    for name, parse in (("story", str), ("tie", _tie), ("label", code_cell)):
        if name in table or name == "story":
            table[name] = cells.parsed(table, name, parse)
    return table.reset_index(names="row")


def plan_coding(model: str, log: str | Path, column: str | None, keys: Mapping[str, Any]) -> Plan:
    study, model = llm_study(keys), str(located(model))
    file = None if log == SAMPLE else Path(log).expanduser().absolute()
    table = _read_log(file or SAMPLE_FILE, column)
    arguments = {"log": str(file or SAMPLE), "column": column}
    manifest = model_manifest("code", model, study, arguments, [file])
    return Plan(
        manifest,
        lambda: _result(table, Coder(model, study.llm, study.llm.codes), manifest),
        f"The reactions are taken from the column {table.attrs['column']!r}.",
    )


def code(model: str, log: str | Path = SAMPLE, *, column: str | None = None, **keys: Any) -> Result:
    """Have `model` code each reaction in the file `log` as one of the eight actions, or unclear.

    `log` is a table, JSON, JSON Lines or SQLite, and `column` the path to its texts, such as
    "info.content". The columns `story`, `tie` and `label` are used if present; labels give the
    coder's agreement, as does the bundled "sample". `keys` are a study's `llm` keys.
    """
    return plan_coding(model, log, column, keys).run()


def code_tables(minds: Iterable[Mind]) -> dict[str, pd.DataFrame]:
    """codes.csv for a study, if any of its minds' replies were coded."""
    coded = {mind.label: getattr(mind, "codes", None) for mind in minds}
    tables = [own.assign(mind=name) for name, own in coded.items() if isinstance(own, pd.DataFrame)]
    return {"codes.csv": pd.concat(tables, ignore_index=True)} if tables else {}
