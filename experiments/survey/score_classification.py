"""Precision, recall and F1: does a mind say yes in the scenarios where most people do?"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...agents.answer_arrays import AnswerArrays, Floats, quotient
from ...agents.human import HUMAN
from ...scenarios.vocabulary import GENDERS, TIES
from .score_emotions import FAMILIES, family_felt
from .score_estimates import Estimate, ScoreBootstrap, by_mind, tidy
from .score_panel import QUESTIONS, Panel


class Tally(NamedTuple):
    """For each scenario and question: the cases judged, and in how many who said yes."""

    cases: Floats
    mind: Floats
    people: Floats
    both: Floats


def either_gender(mind: AnswerArrays, said_yes: Floats) -> Floats:
    """The chance of a yes for at least one violator gender, drawing one answer for each.

    With one answer each this is the paper's rule. Taking any yes among several samples would
    instead make a model look more punitive the more often it was asked.
    """
    chances = np.stack([mind.mean(said_yes, gender) for gender in GENDERS])
    return np.where(np.isnan(chances).all(axis=0), np.nan, 1 - np.nanprod(1 - chances, axis=0))


def against_majority(said_yes: Floats, yes: Floats, raters: Floats) -> Tally:
    """One case a scenario, in which people say yes if more than half of its raters did."""
    cases = np.isfinite(said_yes) & (raters > 0)
    mind, people = np.where(cases, said_yes, 0.0), (cases & (yes > raters / 2)).astype(float)
    return Tally(cases.astype(float), mind, people, mind * people)


def against_other_raters(yes: Floats, raters: Floats) -> Tally:
    """One case a rater, in which people say yes if more than half of the other raters did."""
    yes, raters = np.where(raters > 1, [yes, raters], 0.0)
    half = (raters - 1) / 2
    both = yes * (yes - 1 > half)
    return Tally(raters, yes, both + (raters - yes) * (yes > half), both)


def accuracy(tally: Tally, bootstrap: ScoreBootstrap) -> dict[str, Estimate]:
    """The three scores, and the F1 of saying yes to everything."""
    cases, mind, people, both = (bootstrap.total(counts) for counts in tally)
    return {
        "precision": quotient(both, mind),
        "recall": quotient(both, people),
        "f1": quotient(2 * both, mind + people),
        "always_yes_f1": quotient(2 * people, cases + people),
    }


def enforcement_tally(panel: Panel, mind: AnswerArrays) -> Tally:
    if mind is panel.people:
        return against_other_raters(panel.sanctions, panel.raters)
    return against_majority(either_gender(mind, mind.sanctions), panel.sanctions, panel.raters)


def scores_table(panel: Panel) -> pd.DataFrame:
    """Every task that the human data allows; single raters' answers add the rows of `human`."""
    everyone = panel.minds | ({} if panel.people is None else {HUMAN: panel.people})
    table = by_mind({name: _mind_scores(panel, mind) for name, mind in everyone.items()})
    first = ["mind", "task", "tie", "framing", "precision", "recall", "f1"]
    return table[[*first, *table.columns.drop(first)]]


def _mind_scores(panel: Panel, mind: AnswerArrays) -> pd.DataFrame:
    tasks = [("enforcement", QUESTIONS, enforcement_tally(panel, mind))]
    if (people := panel.people) is not None:
        yes, raters = people.totals(family_felt(people))
        if mind is people:
            tally = against_other_raters(yes, raters)
        else:
            tally = against_majority(either_gender(mind, family_felt(mind)), yes, raters)
        # The violator is asked about the first family, and observers about the second.
        for family, (roles, ties) in enumerate([(slice(1), [""]), (slice(1, None), TIES)]):
            part = Tally(*(counts[:, roles, family] for counts in tally))
            tasks.append((list(FAMILIES)[family], {"framing": [""], "tie": ties}, part))
    tables = []
    for task, axes, tally in tasks:
        scores = accuracy(tally, panel.bootstrap)
        scenarios = {"scenarios": (tally.cases > 0).sum(axis=0)}
        tables.append(tidy({"task": [task], **axes}, scores, scenarios))
    return pd.concat(tables)
