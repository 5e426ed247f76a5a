"""A comparison in words and formatted tables, for the report and the terminal."""

from typing import Any

import pandas as pd

from ...agents.human import CLONED, CONTROLS, HUMAN, MODAL
from ...scenarios.normreact import labelled
from ...scenarios.vocabulary import NORMREACT, Scenario
from ..results.result import Result
from .context import mixture
from .terminal import say, show_table
from .wording import (
    MISSING,
    number,
    percent,
    ratio_kind,
    ratio_phrase,
    ratio_range,
    some_of,
    spoken,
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


def gist_of(result: Result, scenario: str) -> str:
    if "gists" in result.tables:
        return next(iter(result.gists.loc[result.gists["scenario"] == scenario, "gist"]), "")
    return labelled(Scenario(NORMREACT, scenario)).gist if _is_normreact(result) else ""


def scenario_name(scenario: str, gist: str) -> str:
    return f"{gist or 'does something that is not described here'} (no. {scenario})"


def gist_credit(result: Result) -> str:
    return "The gists are model-written, not NormReact's wording." * _is_normreact(result)


def _kind(row: Any) -> str:
    return ratio_kind(row.ratio, row.ratio_low, row.ratio_high)


def _phrase(row: Any, them: str, of: str = "sanctions") -> str:
    return ratio_phrase(row.ratio, row.ratio_low, row.ratio_high, of=of, to=them)


def finding(result: Result) -> list[str]:
    """What the results say, the main sentence first."""
    sanctions, them = rows_by_mind(result.summary, outcome="sanctions"), baseline_name(result)
    baseline, *others = sanctions.values()
    compared = [row for row in others if row.mind not in CONTROLS] or others
    if not compared:
        mean = with_interval(baseline.mean, baseline.mean_low, baseline.mean_high)
        return [f"Among {them}, an incident draws {mean} sanctions on average."]
    sentences = [
        as_mixed(result, _headline(compared, them)),
        _talk(result, compared, baseline),
        _independent(result, compared),
        _controls(sanctions, compared),
        *_fragile(result),
        _hearsay(result, compared),
    ]
    return [sentence for sentence in sentences if sentence]


def _headline(compared: list[Any], them: str) -> str:
    if len(compared) == 1:
        unsure = ", which is no clear difference" * (_kind(row := compared[0]) == "unclear")
        return f"{row.mind} gives {_phrase(row, them)}{unsure}."
    by_kind: dict[str, list[Any]] = {}
    for row in compared:
        by_kind.setdefault(_kind(row), []).append(row)
    parts = []
    for direction in ("more", "fewer"):
        if rows := by_kind.pop(direction, None):
            rows.sort(key=lambda row: row.ratio_low if pd.isna(row.ratio) else row.ratio)
            low, high = (f"{ratio_text(r)} times as many for {r.mind}" for r in (rows[0], rows[-1]))
            count = f"{'All' if len(rows) == len(compared) else f'{len(rows)} of'} {len(compared)}"
            count = "Both" if len(rows) == len(compared) == 2 else count
            verb, span = ("gives", low) if len(rows) == 1 else ("give", f"from {low} to {high}")
            parts.append(f"{count} minds {verb} {direction} sanctions than {them}: {span}.")
    for kind, rows in by_kind.items():
        gives = f"give{'s' * (len(rows) == 1)} {_phrase(rows[0], them)}"
        told = f"cannot be told from {them}" if kind == "unclear" else gives
        parts.append(f"{some_of([row.mind for row in rows])} {told}.")
    return " ".join(parts)


def _talk(result: Result, compared: list[Any], baseline: Any) -> str:
    gossip, them = rows_by_mind(result.summary, outcome="gossip"), baseline_name(result)
    sanctioning = [row for row in compared if row.mean > 0]
    if not (sanctioning and baseline.mean > 0):
        return ""
    most = max(sanctioning, key=lambda row: row.mean)
    theirs, usual = (percent(gossip[row.mind].mean / row.mean) for row in (most, baseline))
    sentence = (
        f"Gossip counts as a sanction: it makes up {theirs} of those of {most.mind}, and {usual} "
        f"of those of {them}."
    )
    if direct := rows_by_mind(result.summary, outcome="direct_sanctions").get(most.mind):
        sentence += f" Leaving it out, {most.mind} gives {_phrase(direct, them)}."
    return sentence


def _independent(result: Result, compared: list[Any]) -> str:
    alone = rows_by_mind(result.factors, factor="independent")
    rows = [row for row in compared if row.mind in alone]
    if not all(0 < alone[row.mind].ratio < float("inf") for row in rows) or not rows:
        return ""
    turned = [row.mind for row in rows if alone[row.mind].ratio_high < 1 < row.ratio_low]
    agree = all(row.mind in result.manifest["facts"]["single_answers"] for row in compared)
    return (
        agree
        * "As recorded, a model's copies agree on a scenario. "
        + "If each person drew independently from the same overall rates, sanctions would be "
        f"{ratio_range(alone[row.mind].ratio for row in rows)} times those of the baseline"
        + (f", and {some_of(turned)} would dampen them instead." if turned else ".")
    )


def _controls(sanctions: dict[str, Any], compared: list[Any]) -> str:
    ways = {CLONED: "take one action drawn at random", MODAL: "take their likeliest action"}
    parts = [
        f"{ratio_text(row)} times the sanctions if all {way} ({name})"
        for name, way in ways.items()
        if (row := sanctions.get(name)) and row not in compared and 0 < row.ratio < float("inf")
    ]
    return f"As controls, humans who act as one give {', and '.join(parts)}." * bool(parts)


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


def _fragile(result: Result) -> list[str]:
    if "fragility" not in result.tables:
        return []
    rows = [row for row in rows_by_mind(result.fragility).values() if row.fragile]
    sentences = []
    for row in rows[:2]:
        sentence = f"The result of {row.mind} rests on a few answers: "
        if row.alike and row.ratio_without < float("inf"):
            sentence += (
                f"without the {row.alike:,} of its {row.answers:,} in which {ACTORS[row.tie]} "
                f"choose “{spoken(row.action)}”, its ratio is {number(row.ratio_without)}."
            )
        else:
            sentence += f"it is gone without {row.fewest:,} of its {row.answers:,}."
        sentences.append(sentence)
    rest = some_of([row.mind for row in rows[2:]]) if rows[2:] else ""
    return sentences + [f"A few answers also carry that of {rest}."] * bool(rest)


def _hearsay(result: Result, compared: list[Any]) -> str:
    rest = "The command audit says which findings survive other assumptions."
    if "hearsay" in result.tables:
        table = result.hearsay[result.hearsay["ratio"].between(0, float("inf"), "neither")]
        for row in sorted(compared, key=lambda row: -row.ratio_low):
            if len(own := table[table["mind"] == row.mind]) > 1:
                weak, strong = own.iloc[0], own.iloc[-1]
                return (
                    f"How gossip travels is assumed: {row.mind} gives {number(weak['ratio'])} if "
                    f"hearsay keeps {weak['credence']:.0%} of its credence at each telling, and "
                    f"{number(strong['ratio'])} at {strong['credence']:.0%}. {rest}"
                )
    return f"The sizes rest on how gossip is taken to travel. {rest}"


def conditions(result: Result) -> str:
    facts, study = result.manifest["facts"], result.manifest["study"]
    return (
        f"{study['incidents']:,} incidents drawn from {facts['scenarios']:,} scenarios, among "
        f"{facts['people']:,} people with {facts['strong_ties']:,} strong and "
        f"{facts['weak_ties']:,} weak ties; minds say what people {study['framing']} do."
    )


def overview(result: Result) -> pd.DataFrame:
    factors = result.factors.pivot(index="mind", columns="factor", values="ratio").to_dict()
    p99 = rows_by_mind(result.tails, outcome="sanctions")
    rows = []
    for mind, row in rows_by_mind(result.summary, outcome="sanctions").items():
        cells = {"mind": mind, "sanctions": number(row.mean), "amplification": ratio_text(row)}
        for factor in ("bias", "spread", "unanimity"):
            value = factors.get(factor, {}).get(mind, float("nan"))
            cells[factor] = number(value) if value < float("inf") else MISSING
        rows.append(cells | {"p99": f"{p99[mind].p99:,}" if mind in p99 else MISSING})
    return pd.DataFrame(rows)


def print_comparison(result: Result) -> None:
    show_table(overview(result), conditions(result))
    say("sanctions: mean per incident; p99: one incident in 100 draws more.")
    say("amplification (95% interval) = bias x spread x unanimity\n")
    say("\n".join(filter(None, [*finding(result), mixture(result, ())])) + "\n")
