"""What the reports of `run` and `policies` share: their words and closing sections."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...scenarios.errors import listing
from ...sim.measures import RATE, SHARE, SOCIETY_OUTCOMES
from ...sim.society.mechanisms import MECHANISMS
from ...sim.society.policies import CONTROL, NO_POLICY
from ..results.result import Result
from .page import Page
from .wording import MISSING, meaning, number, percent, so_many, spoken, value_text

SHARES = tuple(name for name, own in SOCIETY_OUTCOMES.items() if own.unit == SHARE)
USUAL = {"start": 1, "strength": 1, "upkeep": 0}
NO_LAST_HOP = 2**31 - 1
PUNISHMENT = (
    "Gossip counts as a sanction but not as punishment. An act is punished by a confrontation, "
    "staying away, a warning or a penalty."
)


def policy_name(policy: Any) -> str:
    return {NO_POLICY: "no policy", CONTROL: "no one reacting"}.get(policy, str(policy))


def outcome_name(result: Result, outcome: str) -> str:
    if own := result.manifest["facts"]["outcomes"].get(outcome):
        return own["words"] + f" ({own['unit']})" * bool(own["unit"])
    return SOCIETY_OUTCOMES[outcome].words if outcome in SOCIETY_OUTCOMES else outcome


def conditions(result: Result) -> str:
    facts, study = result.manifest["facts"], result.manifest["study"]
    societies = "one society" if facts["replicates"] == 1 else f"{facts['replicates']:,} societies"
    return f"{societies} of {facts['people']:,} people for {so_many(study['steps'], 'step')}"


def in_force(result: Result) -> str:
    """What was tried and what was turned on, for methods.md."""
    facts = result.manifest["facts"]
    named = {
        "policies": [name for name in facts["policies"] if name not in (NO_POLICY, CONTROL)],
        "mechanisms": facts["mechanisms"],
        "judges of cases": facts["judges"],
    }
    return " ".join(f"The {kind} were: {', '.join(own)}." for kind, own in named.items() if own)


def interval_method(result: Result) -> str:
    facts = result.manifest["facts"]
    if facts["replicates"] == 1:
        return "One society gives no intervals."
    raters = (
        "; they take in the sampling error of scenarios and raters by the method of random groups"
    )
    return f"Intervals are 95% jackknife intervals over societies{raters * bool(facts['groups'])}."


def policy_words(result: Result, name: str) -> tuple[str, str]:
    """What a policy does, and the values that are assumed for it."""
    policies = result.manifest["study"]["policy"]
    keys = dict(policies["own"].get(name) or policies.get(name) or {})
    does = [_replacement(rule) for rule in keys.pop("replace", None) or ()]
    does += [
        f"{key} becomes {value_text(own)}." for key, own in (keys.pop("set", None) or {}).items()
    ]
    unusual = {key: value for key, value in keys.items() if value != USUAL.get(key, ...)}
    words = " ".join(does) or meaning(f"policy.{name}") or "Your own, written in Python."
    return words, _values(unusual)


def _replacement(rule: Mapping[str, Any]) -> str:
    first, last = rule["from_hop"], rule["to_hop"]
    hops = f"from hop {first} " + ("on" if last == NO_LAST_HOP else f"to hop {last}")
    limits = {
        f"for {100 * rule['people']:g}% of the people": rule["people"] < 1,
        f"only where the tie to the violator is {' or '.join(rule['ties'])}": len(rule["ties"]) < 3,
        f"{hops} (witnesses are hop 0)": first or last != NO_LAST_HOP,
        f"with chance {rule['chance']:g} each time": rule["chance"] < 1,
    }
    swap = f"“{spoken(rule['by'])}” replaces {listing([f'“{spoken(a)}”' for a in rule['actions']])}"
    return ", ".join([swap, *(words for words, holds in limits.items() if holds)]) + "."


def _values(keys: Mapping[str, Any]) -> str:
    shown = {k: v for k, v in keys.items() if k != "on" and v not in (None, [], {})}
    return ", ".join(f"{key} = {value_text(value)}" for key, value in shown.items()) or MISSING


def outcome_value(outcome: str, value: float) -> str:
    return percent(value) if outcome in SHARES else number(value)


def moved_outcomes(table: pd.DataFrame, column: str) -> list[str]:
    """The outcomes worth showing, which leaves out those that nothing moved."""
    at_rest = {name: own.at_rest * (column == "mean") for name, own in SOCIETY_OUTCOMES.items()}
    moved = table[column].notna() & (table[column] != table["outcome"].map(at_rest).fillna(0))
    return table["outcome"][moved].unique().tolist()


def closing_sections(page: Page, result: Result) -> None:
    facts, study = result.manifest["facts"], result.manifest["study"]
    parts = dict.fromkeys(part for label in facts["policies"] for part in label.split("+"))
    if rows := [(name, *policy_words(result, name)) for name in parts if name != NO_POLICY]:
        page.section("What the policies are" if len(rows) > 1 else "What the policy is")
        page.table(
            pd.DataFrame(rows, columns=["policy", "what it does", "assumed"]), text_columns=3
        )

    def group(name: str) -> tuple[str, str, str]:
        kinds = (facts["statuses"].get(f"{name}.{key}", "assumed") for key in study[name])
        return name, ", ".join(dict.fromkeys(kinds)), _values(study[name])

    society = study["society"]
    arising = {key: society[key] for key in ("violation_rate", "propensity_spread")}
    rows = [
        ("reactions", "measured", "What raters expect of others, and what models answered."),
        group("witnesses"),
        group("gossip"),
        ("violations", "assumed", _values(arising | {"injected": len(society["inject"]) or None})),
    ]
    for name in facts["mechanisms"]:
        status = MECHANISMS[name].provenance if name in MECHANISMS else "assumed"
        words = meaning(f"society.{name}") or "Your own."
        rows.append((name, status, f"{words} Here {_values(society.get(name, {}))}."))
    page.section("What is measured and what is assumed")
    page.table(pd.DataFrame(rows, columns=["part", "status", "values"]), text_columns=3)
    page.bullets(
        [
            f"The study followed {conditions(result)}, with {facts['scenarios']:,} scenarios. A "
            f"step is about a day, and counts are {RATE}.",
            f"{interval_method(result)} No interval allows for the assumptions above, or for the "
            "number of comparisons. An outcome that arose in too few societies has no interval: "
            "raise replicates to get one.",
        ]
    )
