"""The report of a comparison."""

from typing import Any

import pandas as pd

from ...agents.human import CONTROLS, MODAL
from ...agents.names import LIVE
from ...scenarios.vocabulary import RECORDED_MODELS
from ..results.result import Result
from ..results.transcript import story
from .code import codes_section
from .page import Page
from .summary import STUDY, Step, Summary, corrected_step, named_minds
from .wording import (
    baseline_name,
    by_mind,
    interval,
    is_absent,
    number,
    percent,
    ratio_phrase,
    so_many,
    spoken,
    whole_percent,
)

MOST_WORDS, MOST_TOLD, CHAINS_QUOTED = 140, 25, 3


def _spread(result: Result, mind: str) -> tuple[str, str]:
    """How often a mind's cascades take off, and how much of the society the mean one reaches."""
    take_off, reach = (by_mind(result.summary, outcome=o)[mind].mean for o in ("take_off", "reach"))
    return whole_percent(take_off), whole_percent(reach / result.manifest["facts"]["people"])


def summary(result: Result) -> Summary:
    study, facts, them = result.manifest["study"], result.manifest["facts"], baseline_name(result)
    baseline, *others = by_mind(result.summary, outcome="sanctions").values()
    models = [row for row in others if row.mind not in CONTROLS] or others
    mean = interval(baseline, "mean")
    answer = [
        _runaway(result, models, baseline),
        *_verdicts([row for row in models if not row.runaway], len(models), them, study["margin"]),
        _gossip(result, models, baseline),
        _few_answers(result, models),
    ]
    if len(" ".join(answer).split()) > MOST_WORDS:
        del answer[-2]
    answer *= not is_absent(result)
    table = pd.DataFrame(
        {"model": [row.mind + " (control)" * (row not in models) for row in others]}
    )
    harm = by_mind(result.summary, outcome="harm")
    table["sanctions"] = ["runs away" if row.runaway else interval(row) for row in others]
    table["verdict"] = [row.verdict for row in others]
    if any(row.runaway for row in others):
        table[["take off", "reach"]] = [_spread(result, row.mind) for row in others]
    else:
        table["weighted by harm"] = [interval(harm[row.mind]) for row in others]
    steps = []
    if others and study["share"] == 1:
        steps.append(Step("To see what would overturn this", "audit", STUDY, *named_minds(result)))
        wrong = [
            r.mind for r in models if r.verdict in ("more", "fewer") and r.mind in RECORDED_MODELS
        ]
        if wrong and them == "people":
            steps.append(corrected_step("compare", wrong[0]))
    return Summary(
        f"Sanctions compared with {them}",
        list(filter(None, answer)) or [f"Among {them}, one wrongdoing draws {mean} sanctions."],
        table,
        f"Sanctions for one wrongdoing, relative to {them} (95% interval)",
        steps,
        f"Every model met the same {so_many(study['incidents'], 'incident')} from "
        f"{so_many(min(facts['scenarios'], study['incidents']), 'scenario')}, with common "
        "random numbers. Its mean sanctions were divided by those of "
        f"{them}. The 95% intervals came from a paired bootstrap of scenarios and raters with "
        "1,000 resamples. Where a model's answers were sampled, they also took in a run with its "
        "chances shrunk toward its overall rates. A model was said to differ when its whole "
        f"interval lay more than {study['margin']:.0%} from 1.",
    )


def _runaway(result: Result, models: list[Any], baseline: Any) -> str:
    if not (rows := [row for row in models if row.runaway]):
        return ""
    reach = by_mind(result.summary, outcome="reach")
    most = max(rows, key=lambda row: abs(reach[row.mind].mean - reach[baseline.mind].mean))
    own, usual = _spread(result, most.mind), _spread(result, baseline.mind)
    them = baseline_name(result)
    which = f"{len(rows)} of the {len(models)} models" if len(rows) > 1 else most.mind
    return (
        f"Cascades run away, so for {which} the ratio to {them} depends on the size of "
        f"the population. Under {most.mind}, {own[0]} of cascades take off, and word reaches "
        f"{own[1]} of the society on average. Among {them}, {usual[0]} take off, and "
        f"word reaches {usual[1]}."
    )


def _verdicts(rows: list[Any], models: int, them: str, margin: float) -> list[str]:
    """A sentence for each verdict, which names a model only if it alone has that verdict."""
    sentences = []
    for verdict in ("more", "fewer", "same", "unclear"):
        own = sorted((row for row in rows if row.verdict == verdict), key=lambda r: r.ratio_low)
        who = f"{len(own)} of the {models} models" if len(own) < models else f"All {models} models"
        who = "Both models" if len(own) == models == 2 else who
        sized = [row for row in own if 0 < row.ratio < float("inf")]
        if len(own) == 1:
            judged = {
                "same": f", so it differs by less than {margin:.0%}",
                "unclear": f", which neither shows nor rules out a difference of {margin:.0%}",
            }
            sentences.append(
                f"{own[0].mind} gives {ratio_phrase(own[0], them)}{judged.get(verdict, '')}."
            )
        elif own and verdict == "same":
            sentences.append(f"{who} differ from {them} by less than {margin:.0%}.")
        elif own and verdict == "unclear":
            sentences.append(f"{who} may or may not differ from {them}.")
        elif own:
            sentence = f"{who} give {verdict} sanctions than {them}"
            if len(sized) == len(own):
                low, high = (pick(own, key=lambda row: row.ratio) for pick in (min, max))
                sentence += f": from {number(low.ratio)} times as many ({low.mind}) to "
                sentence += f"{number(high.ratio)} times ({high.mind})"
            sentences.append(f"{sentence}.")
    return sentences


def _gossip(result: Result, models: list[Any], baseline: Any) -> str:
    """That gossip counts as a sanction, where it is what makes a model the harshest."""
    harsher = [row for row in models if row.verdict == "more" and row.mean > 0]
    if not (harsher and baseline.mean > 0):
        return ""
    most, gossip = max(harsher, key=lambda row: row.mean), by_mind(result.summary, outcome="gossip")
    own, usual = (gossip[row.mind].mean / row.mean for row in (most, baseline))
    harm = by_mind(result.summary, outcome="harm")[most.mind]
    return (own > usual + 0.1) * (
        f"Gossip counts as a sanction. It makes up {percent(own)} of sanctions under {most.mind}, "
        f"and {percent(usual)} among {baseline_name(result)}."
        + f" With sanctions weighted by their harm, that model's ratio is {number(harm.ratio)}."
        * (not harm.runaway and harm.ratio < most.ratio)
    )


def _few_answers(result: Result, models: list[Any]) -> str:
    """Where a ratio owes most to its few answers, if that is more than the margin."""
    shrunk = result.manifest["facts"]["shrunk_ratios"]
    moves = {
        row.mind: abs(shrunk[row.mind] / row.ratio - 1)
        for row in models
        if row.mind in shrunk and 0 < row.ratio < float("inf")
    }
    if (
        not moves
        or moves[mind := max(moves, key=moves.__getitem__)] <= result.manifest["study"]["margin"]
    ):
        return ""
    return (
        f"{mind} answered each question too few times to show how consistent it is. If it is as "
        f"inconsistent as it could be, its ratio is {number(shrunk[mind])}."
    )


def build(result: Result) -> Page:
    from . import figures

    page, them = Page(result, summary(result)), baseline_name(result)
    sanctions = result.summary.query("outcome == 'sanctions'").iloc[1:]
    study, facts = result.manifest["study"], result.manifest["facts"]
    if len(sanctions):
        caption = (
            "Each line is a 95% interval. In the grey band a difference is too small to matter."
        )
        if sanctions["runaway"].any():
            caption += (
                f" A ratio that runs away holds only for these {facts['people']:,} people: it "
                "moves by over a quarter when they double. A cascade takes off when gossip "
                f"carries it to {study['tipping']['people']:.0%} of people beyond the witnesses."
            )
        if MODAL in set(sanctions["mind"]):
            caption += (
                f" In the control {MODAL}, everybody takes the action that people find likeliest, "
                "as a model that knew people perfectly would at temperature 0."
            )
        figure = figures.ratio_figure({"": list(sanctions.itertuples())}, study["margin"], them)
        page.figure("amplification", figure, caption)
    if len(result.reactions):
        page.section("How each model reacts")
        page.figure(
            "reactions",
            figures.reactions_figure(result.reactions),
            "The reactions that each expects, by the tie to the violator. The five sanctions "
            "are on the left. Only gossip carries a cascade on.",
        )
    if "example" in result.tables:
        _stories(page, result)
    if len(sanctions) and len(result.factors):
        _causes(page, result, them)
        _breakdowns(page, result, them)
    if len(result.tails):
        _pile_ons(page, result)
    _retelling(page, result, them)
    _assumptions(page, result)
    return page


def _stories(page: Page, result: Result) -> None:
    page.section("One cascade, told in full")
    page.text(
        "This is one incident with the same witnesses in two societies. It was chosen because its "
        "reach and its sanctions are nearest the average in both."
    )
    for mind, events in reversed(list(result.example.groupby("mind", observed=True, sort=False))):
        act, *people, total = story(result, events)
        page.text(f"Under {mind}. {act} {total}")
        page.bullets(people[:MOST_TOLD])
        if len(people) > MOST_TOLD:
            call = f"result.transcript({events['incident'].iloc[0]}, {mind!r})"
            page.text(f"In Python, {call} tells of the other {len(people) - MOST_TOLD:,} too.")


def _ratio_table(table: pd.DataFrame, by: str) -> pd.DataFrame:
    """A row for each compared mind, and a column of ratios for each value of `by`."""
    cells: dict[Any, dict[str, str]] = {}
    for row in table.itertuples():
        cells.setdefault(row.mind, {})[spoken(getattr(row, by))] = interval(row)
    return pd.DataFrame(cells).T.iloc[1:].rename_axis("model").reset_index()


def _causes(page: Page, result: Result, them: str) -> None:
    page.section("Why the sanctions differ")
    page.text(
        "The ratio of sanctions is the product of three factors. Bias compares the witnesses' "
        "sanctions alone, which a survey would show. Spread is what gossip adds on this network, "
        "if each person draws alone from the model's overall rates. Unanimity is what is added "
        "when people react alike to one scenario: if all strangers gossip at once, word runs far."
    )
    factors = result.factors.query("factor in ['bias', 'spread', 'unanimity']")
    page.table(_ratio_table(factors, "factor"), f"Each factor relative to {them} (95% interval)")


def _breakdowns(page: Page, result: Result, them: str) -> None:
    page.section("Where the sanctions fall")
    kinds = {"direct_sanctions": "all but gossip", "harm": "weighted by harm"}
    whole = result.summary.query("outcome in @kinds or outcome == 'reach'")
    parts = {
        "Sanctions counted in other ways, and the people who learn of the act": whole.assign(
            group=whole["outcome"].replace(kinds)
        ),
        "Sanctions by the tie of whoever gives them": result.breakdowns.query("by == 'tie'"),
        "Sanctions by the moral foundation violated": result.breakdowns.query("by == 'foundation'"),
        "Sanctions by the violator's gender": result.breakdowns.query("by == 'violator_gender'"),
    }
    for caption, rows in parts.items():
        if len(rows):
            page.table(_ratio_table(rows, "group"), f"{caption}, relative to {them} (95% interval)")


def _pile_ons(page: Page, result: Result) -> None:
    page.section("How large cascades get")
    tails, means = (by_mind(table, outcome="sanctions") for table in (result.tails, result.summary))
    table = pd.DataFrame(
        [(mind, number(means[mind].mean), f"{row.p99:,}") for mind, row in tails.items()],
        columns=["model", "mean sanctions", "1 in 100 has more than"],
    )
    caption = (
        f"A pile-on is an incident with {result.manifest['study']['pile_on']} sanctions or more, "
        "gossip included."
    )
    for group, column in (("any", "pile-ons"), ("tolerated", "pile-ons for tolerated acts")):
        if rows := by_mind(result.breakdowns, group=group, outcome="pile_on"):
            table[column] = [percent(rows[mind].mean) for mind in tails]
            caption += " An act is tolerated if most people let it pass." * (group == "tolerated")
    page.table(table, caption)


def _retelling(page: Page, result: Result, them: str) -> None:
    page.section("What retelling does")
    for mind in result.retelling["mind"].unique() if "retelling" in result.tables else ():
        retold, first = (
            by_mind(result.retelling, factor=factor).get(mind)
            for factor in ("retelling", "first_reactions")
        )
        page.text(
            f"{mind} ran a second time, with every hearer given the original story. With "
            f"retelling it gives {ratio_phrase(retold, 'it does on the original')}."
            + (f" On the original it gives {ratio_phrase(first, them)}." if first else "")
        )
    for mind, drift in result.drift.groupby("mind", sort=False) if "drift" in result.tables else ():
        last = list[Any](drift.itertuples())[-1]
        page.text(
            f"Under {mind}, the versions at hop {last.hop} kept {percent(last.kept)} of the "
            "story's words. A faithful paraphrase lowers that too. drift.csv has every hop."
        )
        chains = result.chains[
            result.chains["mind"].eq(mind) & result.chains["chain"].le(CHAINS_QUOTED)
        ]
        for _, links in chains.groupby("chain"):
            links = links[links["text"] != links["text"].shift()]
            table = pd.DataFrame({"retellings": links["hop"].map(str), "words": links["text"]})
            caption = f"The longest chain of scenario {links['scenario'].iloc[0]}, without repeats."
            page.table(table, caption, text_columns=2)
    if "codes" in result.tables:
        codes_section(page, result.codes)


def _assumptions(page: Page, result: Result) -> None:
    facts, study = result.manifest["facts"], result.manifest["study"]
    page.section("What is measured and what is assumed")
    degrees = (2 * facts[ties] / facts["people"] for ties in ("strong_ties", "weak_ties"))
    limits = [
        f"The society has {facts['people']:,} people, with "
        + "{:.1f} strong and {:.1f} weak ties each on average.".format(*degrees),
        "The intervals carry the sampling of scenarios, raters, answers and incidents. They do not "
        "carry the rules below, or the choice of this one network.",
        "A model that matches people is not thereby fit to judge them.",
    ]
    if not all(mind.startswith(LIVE) for mind in study["minds"]):
        limits.append("A hearer who heeds the news is assumed to react as a witness would.")
    if "raters" in facts:
        limits.append("Raters said what they expect of others, which is not observed behaviour.")
        if not facts["action_mix_by_scenario"]:
            limits.append(
                "For a single scenario, these ratings say how many would sanction, but not in "
                "which way. That may understate "
                "how much people agree, and so overstate the models' unanimity."
            )
    page.bullets(limits)
    page.keys({f"{g}.{key}": v for g in ("witnesses", "gossip") for key, v in study[g].items()})
