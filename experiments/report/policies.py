"""The report of `policies`."""

from typing import Any

import numpy as np
import pandas as pd

from ...scenarios.errors import listing
from ...scenarios.vocabulary import RECORDED_MODELS
from ...sim.measures import RATE
from ...sim.society.policies import CONTROL, NO_POLICY
from ...sim.society.weights import COSTS, PARTS, TERMS
from ..results.result import Result
from . import society
from .page import Page
from .society import SHARES, conditions, policy_name
from .summary import STUDY, Step, Summary, corrected_step
from .wording import MISSING, baseline_name, interval, percent

MODERATOR = "ai_moderator"
TITLE = "Which policy to choose"
MOST_WORDS, MOST_ROWS, MOST_HINGES, PER_TABLE = 115, 4, 12, 3
STEADY = 0.8
"""The share of resamples that must make the same choice for it not to be a close call."""
REGRET = (
    "A policy's regret is what it costs beyond the best one, as a share of the cost with no policy."
)
# These are in policies.csv, and others tell their story.
UNSHOWN = """sanctions_per_violation tolerated_sanction_rate fragmentation reputation harshness
escaped_low_status victim_rate cheering_rate warning_rate apology_rate muted
banned""".split()  # noqa: SIM905


def _effect(result: Result, policy: str, mind: str = "") -> Any:
    """A policy's effect on the cost, by default among the baseline."""
    mind, rows = mind or result.manifest["facts"]["baseline"], result.policies
    rows = rows[(rows["outcome"] == "cost") & (rows["mind"] == mind) & (rows["policy"] == policy)]
    return next(rows.itertuples())


def _relative(row: Any) -> list[float]:
    """An effect on the cost and its interval, as shares of the cost with no policy."""
    return [
        e / (abs(row.mean_without) or np.nan) for e in (row.effect, row.effect_low, row.effect_high)
    ]


def _change(row: Any) -> str:
    """Such as "lowers the cost by 8.9% (7.1% to 10.7%)"."""
    if not row.mean_without:
        return f"changes the cost by {interval(row, 'effect')} {RATE}"
    ends = _relative(row)
    if not row.effect_low * row.effect_high > 0 and pd.notna(row.effect_low):
        return f"changes the cost by {_shares(*ends)}"
    size, *bounds = np.abs(ends)
    return (
        f"{'lowers' if row.effect < 0 else 'raises'} the cost by {_shares(size, *sorted(bounds))}"
    )


def _shares(value: float, low: float, high: float) -> str:
    ends = f" ({percent(low)} to {percent(high)})" if low < high else ""
    return (percent(value) + ends).replace("-", "−")


def _points(result: Result) -> int:
    return len(result.regrets.drop_duplicates(["setting", "point"]))


def _recommendation(result: Result) -> list[str]:
    best, points, them = result.choice.iloc[0], _points(result), baseline_name(result)
    if best.policy == NO_POLICY:
        why = "None of these clearly costs less than having no policy"
        if (result.choice["saving_low"] > 0).any():
            why = "Each of these risks more, under some assumptions, than having no policy"
        return [f"Recommended: no policy. {why}."]
    wins = round(best.best * points)
    record = f", and it is the cheapest under {wins} of {points} sets of assumptions"
    ranks = result.rankings[result.rankings["mind"] == result.verdict["mind"][0]].set_index(
        "policy"
    )
    doubt = ""
    if ranks["rank_low"][best.policy] > 1:
        doubt = f" At this study's own values, {policy_name(ranks['rank'].idxmin())} costs less."
    elif best.chosen < STEADY if points > 1 else ranks["rank_high"][best.policy] > 1:
        doubt = f" It is a close call with {policy_name(result.choice['policy'][1])}."
    return [
        f"Recommended: {best.policy}. Simulated with {them}, it "
        f"{_change(_effect(result, best.policy))}{record * (points > 1)}.{doubt}"
    ]


def _condition(row: Any) -> str:
    if "." not in row.key:
        return f"{row.key} weighed {_figure(row.break_even)} times as much"
    verb = "fell" if row.break_even < row.value else "rose"
    move = "were" if pd.isna(row.value) else f"{verb} from {row.value:g} to"
    return f"{row.words} {move} {_figure(row.break_even)}"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{float(f'{value:.2g}'):g}"


def _break_evens(result: Result) -> list[str]:
    """The closest assumption, and the closest weight of a part of the cost."""
    rows = result.hinges.assign(is_key=result.hinges["key"].str.contains(".", regex=False))
    shown = rows.drop_duplicates("is_key").groupby("favourite", sort=False)
    cases = [
        f"with {policy_name(rival)} if {', or if '.join(map(_condition, own.itertuples()))}"
        for rival, own in shown
    ]
    subject = "Having none" if result.choice["policy"][0] == NO_POLICY else "It"
    return [f"{subject} would tie {', and '.join(cases)}."] * bool(cases)


def _moderator(result: Result) -> list[str]:
    study = result.manifest["study"]
    if MODERATOR not in study["policies"] or pd.isna((row := _effect(result, MODERATOR)).effect):
        return []
    return [f"With {_judge(result)} as the moderator, {MODERATOR} {_change(row)}."]


def _judge(result: Result) -> str:
    return result.manifest["study"]["policy"][MODERATOR]["judge"].replace("\\", "/").split("/")[-1]


def _models(result: Result, most: int) -> list[str]:
    """A line for each of the `most` models that mislead worst, and one for each other kind."""
    reverses = result.verdict.set_index("mind")["reverses"].fillna("")
    rows = list[Any](result.trust.sort_values("worse", ascending=False, kind="stable").itertuples())
    lines, rest = [], []
    for row in rows:
        faults = []
        if row.worse:
            where = f" under {row.worse} of {row.points} sets" * (row.points > 1)
            faults.append(f"picks a worse policy{where}")
        if policy := reverses[row.mind].partition(";")[0]:
            change = _change(_effect(result, policy, str(row.mind))).partition(" (")[0]
            faults.append(f"reverses the effect of {policy}, which in its simulation {change}")
        lines += [f"{row.mind} {' and '.join(faults)}."] * bool(faults)
        rest += [row] * (not faults)
    if (more := len(lines) - most) > 1:
        lines[most:] = [f"{more} {'other ' * (most > 0)}models mislead, as trust.csv shows."]
    for is_shown, words in {
        True: "{} picked no clearly worse policy",
        False: "These runs could not show whether {} would pick a worse policy",
    }.items():
        if own := [row for row in rest if (row.verdict == "nowhere") == is_shown]:
            count = f"{len(own)} {'other ' * (len(own) < len(rows))}models"
            excused = ", beyond what people answering in the same form would"
            beyond = excused * any(row.like_control for row in own)
            lines.append(f"{words.format(own[0].mind if len(own) == 1 else count)}{beyond}.")
    return lines


def _choice_table(result: Result) -> pd.DataFrame:
    points, rows = _points(result), []
    for row in result.choice.itertuples():
        is_tried = row.policy != NO_POLICY
        change = _shares(*_relative(_effect(result, str(row.policy)))) if is_tried else MISSING
        cells = {"policy": policy_name(row.policy), "change in cost (95% interval)": change}
        ranged = {
            "worst regret": percent(row.worst_regret),  # pyright: ignore[reportArgumentType]
            "cheapest in": f"{round(row.best * points)} of {points}",  # pyright: ignore
        }
        rows.append(cells | (ranged if points > 1 else {}))
    return pd.DataFrame(rows)


def _steps(result: Result) -> list[Step]:
    study, leader, steps = result.manifest["study"], result.choice["policy"][0], []
    if len(near := result.hinges[result.hinges["plausible"]]):
        words = near["words"].iloc[0]
        verb = "Settle" if "weigh" in words else "Measure"
        steps.append(
            Step(f"{verb} {words} first, since a plausible value would change the advice.")
        )
    reverses = result.verdict["mind"][result.verdict["reverses"].fillna("") != ""]
    misled = [*result.trust.query("worse > 0").sort_values("worse")["mind"][::-1], *reverses]
    if known := [name for name in misled if name in RECORDED_MODELS]:
        steps.append(corrected_step("policies", known[0]))
    elif all(part in (*study["policy"], *study["policy"]["own"]) for part in leader.split("+")):
        steps.append(Step("To follow it over time", "run", STUDY, "--with-policy", leader))
    return steps


def summary(result: Result) -> Summary:
    if "choice" not in result.tables:
        return Summary(
            TITLE, ["Answers were missing, so no policy can be ranked."], pd.DataFrame(), ""
        )
    points, them = _points(result), baseline_name(result)
    ranges = (
        " Among no policy and those that clearly saved on average, we chose the one with the least "
        f"worst-case regret over {points} sets of assumptions: the "
        "study's own values and a Latin hypercube over their plausible ranges."
    )
    advice = [*_recommendation(result), *_break_evens(result), *_moderator(result)]
    answers = [[*advice, *_models(result, most)] for most in range(4)]
    fitting = [own for own in answers if len(" ".join(own).split()) <= MOST_WORDS]
    return Summary(
        TITLE,
        fitting[-1] if fitting else answers[0],
        _choice_table(result)[:MOST_ROWS],
        "The cost adds up violations, the harm of sanctions, neglected wrongs and upkeep."
        + f" {REGRET}" * (points > 1),
        _steps(result),
        f"Each policy was compared with no policy in {conditions(result)}, with common random "
        f"numbers. {society.in_force(result)} {_cost_formula(result)} "
        f"{society.interval_method(result)}{ranges * (points > 1)} A model's pick counted "
        f"as worse if, in fresh societies, it cost {them} clearly and over 2% more than their own "
        "pick, the model still preferred it, and people answering in the model's form did not.",
    )


def build(result: Result) -> Page:
    page = Page(result, summary(result))
    if "choice" in result.tables:
        _choice_sections(page, result)
    facts, them = result.manifest["facts"], baseline_name(result)
    page.section(f"What each policy does among {them}")
    is_charged = result.policies.query("outcome == 'upkeep'")["mean"].any()
    page.text(
        f"{_cost_formula(result)} These weights are values, not measurements, and the keys "
        "weights.* change them."
        + " No policy is charged for its upkeep here: set policy.NAME.upkeep."
        * (not is_charged)
    )
    effects = result.policies[result.policies["mind"] == facts["baseline"]]
    moved = society.moved_outcomes(effects, "effect")
    ordered = dict.fromkeys(["cost", *(name for name in COSTS if name in moved), *moved])
    outcomes = [name for name in ordered if name not in UNSHOWN]
    for first in range(0, len(outcomes), PER_TABLE):
        table = {"policy": [policy_name(name) for name in facts["policies"][1:]]}
        for outcome in outcomes[first : first + PER_TABLE]:
            rows, is_share = effects[effects["outcome"] == outcome], outcome in SHARES
            heading = society.outcome_name(result, outcome) + " (percentage points)" * is_share
            table[heading] = [interval(row, "effect", 100**is_share) for row in rows.itertuples()]
        page.table(pd.DataFrame(table))
    page.text(
        f"These are changes from no policy, with 95% intervals. Counts are {RATE}. "
        f"{society.PUNISHMENT} policies.csv has every outcome under every mind."
    )
    society.closing_sections(page, result)
    return page


def _cost_formula(result: Result) -> str:
    weights, parts = result.manifest["study"]["weights"], {part: [] for part in PARTS}
    for name, term in TERMS.items():
        parts[term.part] += [f"{weights[name]:g} × {term.words}"] * bool(weights[name])
    counted = {part: " + ".join(terms) for part, terms in parts.items() if terms}
    outcomes = result.manifest["facts"]["outcomes"].values()
    own = [
        f"{outcome['weight']:g} × {outcome['words']}" for outcome in outcomes if outcome["weight"]
    ]
    definitions = "".join(f" {part.capitalize()} = {terms}." for part, terms in counted.items())
    return f"Cost = {' + '.join([*counted, 'upkeep', *own])}.{definitions}"


def _choice_sections(page: Page, result: Result) -> None:
    from .figures import choice_figure

    points, them = _points(result), baseline_name(result)
    costs = result.regrets.pivot(index=["setting", "point"], columns="policy", values="cost")
    order, usual = [name for name in result.choice["policy"] if name != NO_POLICY], costs[NO_POLICY]
    changes = costs[order].sub(usual, axis=0).div(usual.abs(), axis=0)
    changes.columns = [
        policy_name(n).replace(MODERATOR, f"{_judge(result)} moderates") for n in order
    ]
    dots = (
        f" Each dot is one of {points} sets of assumptions, drawn from their plausible ranges."
        * (points > 1)
    )
    page.figure(
        "choice",
        choice_figure(changes, [_relative(_effect(result, name)) for name in order]),
        f"What each policy does to the cost among {them}. The diamond is at this study's own "
        f"values, with its 95% interval.{dots}",
    )
    page.section("Every policy")
    silent = int((costs[CONTROL] < usual).sum())
    page.table(
        _choice_table(result),
        f"{REGRET} The recommended policy has the least worst regret among those that clearly save."
        + f" Under {silent} of {points} sets, no one reacting costs less than no policy."
        * (silent > 0),
    )

    page.section("What would change the choice")
    rows = [
        {
            "assumption": f"{row.words} ({row.key})" if "." in row.key else row.words,
            "ties with": policy_name(row.favourite),
            "now": MISSING if pd.isna(row.value) else f"{row.value:g}",
            "break-even (95% interval)": interval(row, "break_even"),
            "plausible": "yes" if row.plausible else "no",
        }
        for _, row in result.hinges[:MOST_HINGES].iterrows()
    ]
    if rows:
        page.table(
            pd.DataFrame(rows),
            "The value of one assumption at which the recommended policy ties with one that it now "
            "clearly beats, with all else at this study's own values. A weight of a whole part of "
            "the cost is given as a multiple, and is plausible from half to twice.",
            text_columns=2,
        )
    else:
        page.text("No break-even value was found against a policy that it clearly beats.")

    if len(result.trust):
        page.section("Would a model pick a worse policy?")
        page.table(
            _trust_table(result),
            "Under each set of assumptions, a model picks the policy that is cheapest in its own "
            f"simulation. The pick is worse if, in fresh societies, it costs {them} clearly more "
            "than their own pick, by over 2% of the cost with no policy, and the model still "
            "prefers it. It is not held against a model whose control prefers it too: human-cloned "
            "is people who all give one drawn answer, and human-modal their likeliest answer. A "
            "set is undecided if its runs could not tell.",
            text_columns=3,
        )
        ranks = result.rankings.pivot(index="policy", columns="mind", values="rank")
        ranks = ranks[result.verdict["mind"]].sort_values(result.verdict["mind"][0])
        page.table(
            ranks.rename(index=policy_name).reset_index(allow_duplicates=True),
            "Each mind's ranking at this study's own values, where 1 is the cheapest.",
        )


def _trust_table(result: Result) -> pd.DataFrame:
    own, rows = result.verdict.set_index("mind").fillna({"reverses": ""}), []
    for _, row in result.trust.iterrows():
        reverses = own["reverses"][row["mind"]]
        rows.append(
            {
                "model": row["mind"],
                "its pick at own values": policy_name(own["favourite"][row["mind"]]),
                "reverses the effect of": listing(reverses.split(";")) if reverses else MISSING,
                "picks worse": f"{row.worse} of {row.points}",
                "largest regret": percent(row.worst_loss) if row.worse else MISSING,
                "as its control does": f"{row.like_control} ({row.control})"
                if row.like_control
                else MISSING,
                "undecided": row.undecided,
            }
        )
    table = pd.DataFrame(rows)
    return table.loc[:, (table != MISSING).any()]
