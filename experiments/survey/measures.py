"""The measures of `score`: each a table of models beside people, with intervals.

A scenario's gender variants, samples and raters are not independent, so the bootstrap resamples
whole scenarios. All models share the resamples, so differences between them are paired.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import entr

from ...agents.corrected import CorrectedMind
from ...agents.human import HUMAN
from ...agents.recorded import AnswerArrays, Floats, RecordedMind, quotient
from ...scenarios.errors import InputError
from ...scenarios.ratings import Ratings
from ...scenarios.vocabulary import ACTIONS, EMOTIONS, FRAMINGS, GENDERS, JUDGMENTS, ROLES, TIES
from ..stats.estimate import estimate
from ..stats.resampling import scenario_weights
from .correcting import SKILL_COLUMNS, correction_skill, squared_errors

# With fewer scenarios a percentile interval is far too narrow, so none is given.
LEAST_FOR_INTERVALS = 10

SHARES = ("share", "rate", "precision", "recall", "f1", "corrected", "uncorrected", "flat")
BOUNDS = dict.fromkeys(SHARES, (0, 1)) | {"entropy": (0, np.inf), "spearman": (-1, 1)}

Draws = Floats
"""On the first axis, the value in the real data, and then its value in each resample."""
QUESTIONS = {"framing": FRAMINGS, "tie": TIES}


class ScoreBootstrap:
    """How often each resample draws each scenario."""

    def __init__(self, scenarios: int, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        weights = scenario_weights(scenarios, seed)
        self.weights = weights if scenarios >= LEAST_FOR_INTERVALS else weights[:1]

    def total(self, values: Floats) -> Draws:
        """The sum over scenarios of `values`, [scenario, ...], gaps left out."""
        return np.tensordot(self.weights, np.nan_to_num(values), 1)

    def mean(self, values: Floats) -> Draws:
        """The mean over scenarios of `values`, [scenario, ...], gaps left out."""
        return quotient(self.total(values), self.total(np.isfinite(values).astype(float)))

    def shares(self, counts: Floats) -> Draws:
        """Shares along the last axis of counts that are known only as totals over scenarios."""
        answers = counts.sum(axis=-1, keepdims=True)
        shares = quotient(counts, answers)
        drawn = self._rng.multinomial(
            answers[..., 0].round().astype(int),
            np.nan_to_num(shares),
            (len(self.weights) - 1, *counts.shape[:-1]),
        )
        return np.concatenate([shares[None], quotient(drawn, answers)])


def tidy(
    panel: "Panel",
    axes: Mapping[str, Sequence[str]],
    estimates: Mapping[str, Draws],
    plain: Mapping[str, Floats] | None = None,
) -> pd.DataFrame:
    """One row for each combination of `axes` that has an estimate, with 95% intervals.

    The `plain` values have no first axis of resamples, and get no interval.
    """
    labels = [[str(label) for label in axis] for axis in axes.values()]
    table = pd.DataFrame(index=pd.MultiIndex.from_product(labels, names=list(axes)))
    for name, values in estimates.items():
        draws = values.reshape(len(values), len(table))
        bounds = BOUNDS.get(name.rpartition("_")[2], ()) if name != "excess_rate" else ()
        units, unknown = len(panel.scenarios), (draws[0], np.nan, np.nan)
        found = estimate(draws, *bounds, units=units) if len(draws) > 1 else unknown
        table[name], table[f"{name}_low"], table[f"{name}_high"] = found
    for name, values in (plain or {}).items():
        table[name] = values.ravel()
    return table.dropna(how="all", subset=list(estimates)).reset_index()


def beside_human(name: str, value: Draws, human: Draws) -> dict[str, Draws]:
    """A mind's estimate, the human one and the difference, where both exist."""
    difference = value - human
    gaps = 0 * difference
    return {name: value + gaps, f"human_{name}": human + gaps, "difference": difference}


def by_mind(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Stack one table for each mind."""
    return pd.concat(tables, names=["mind"]).reset_index(level="mind").reset_index(drop=True)


class Panel:
    """What every measure is computed from. Arrays are [scenario, framing, tie] unless noted.

    A question that one mind lacks is dropped for all, so that their scores can be compared.
    """

    def __init__(
        self,
        answers: Mapping[str, pd.DataFrame],
        ratings: Ratings,
        responses: pd.DataFrame | None,
        seed: int,
    ) -> None:
        self.ratings = ratings
        rated = [scenario.key for scenario in ratings.scenarios]
        shared = ratings.raters.swapaxes(0, 1) > 0
        for table in answers.values():
            mind = AnswerArrays(table, rated)
            shared = shared & np.isfinite(mind.mean(mind.sanctions))
        kept = np.flatnonzero(shared.any(axis=(1, 2)))
        if not kept.size:
            raise InputError(
                f"No rated scenario was answered by all of {', '.join(answers)}, so they cannot "
                "share a leaderboard. Score them separately."
            )
        self.scenarios = [rated[place] for place in kept]
        self.asked = shared[kept]
        self.raters: Floats = np.where(self.asked, ratings.raters.swapaxes(0, 1)[kept], np.nan)
        self.sanctions: Floats = self.shared(ratings.sanctions.swapaxes(0, 1)[kept].astype(float))
        self.human_rates = quotient(self.sanctions, self.raters)
        self.minds = {name: AnswerArrays(table, self.scenarios) for name, table in answers.items()}
        self.people = None if responses is None else AnswerArrays(responses, self.scenarios)
        """The answers of single raters, if they are known."""
        if self.people is not None:
            # People are not always asked about every role's emotions.
            self.people.emotions[:, ~(self.people.emotions == 1).any(axis=(0, 2))] = np.nan
        self.bootstrap = ScoreBootstrap(len(self.scenarios), seed)

    def shared(self, values: Floats) -> Floats:
        """`values` with a gap at each question that not everybody answered."""
        asked = np.expand_dims(self.asked, tuple(range(self.asked.ndim, values.ndim)))
        return np.where(asked, values, np.nan)

    def rates(self, mind: AnswerArrays) -> Floats:
        """The share of a mind's answers that are sanctions."""
        return self.shared(mind.mean(mind.sanctions))

    def action_shares(self, mind: AnswerArrays) -> Draws:
        """[framing, tie, action]: each action's share, with scenarios weighing the same."""
        return self.bootstrap.mean(self.shared(mind.mean(mind.actions)))


def spearman(first: Floats, second: Floats, bootstrap: ScoreBootstrap) -> Draws:
    """Spearman's correlation over scenarios, for each question. NaN if either side never varies."""
    correlations = np.full((len(bootstrap.weights), *first.shape[1:]), np.nan)
    for question in np.ndindex(first.shape[1:]):
        pairs = np.column_stack([first[:, *question], second[:, *question]])
        known = np.isfinite(pairs).all(axis=1)
        # Few pairs of rates are distinct, and ranking those is much cheaper than every scenario.
        distinct, which = np.unique(pairs[known], axis=0, return_inverse=True)
        weights = bootstrap.weights[:, known] @ (which.reshape(-1, 1) == np.arange(len(distinct)))
        # A centred mid-rank is half the count below less half the count above.
        x, y = (weights @ np.sign(values - values[:, None]) for values in distinct.T)
        xy, xx, yy = ((weights * product).sum(axis=1) for product in (x * y, x * x, y * y))
        correlations[:, *question] = quotient(xy, np.sqrt(xx * yy))
    return correlations


def rate_estimates(panel: Panel, mind: AnswerArrays) -> dict[str, Draws]:
    """A mind's sanction rate beside the human one, and how alike they order the scenarios."""
    rates, mean = panel.rates(mind), panel.bootstrap.mean
    return {
        **beside_human("rate", mean(rates), mean(panel.human_rates)),
        "spearman": spearman(rates, panel.human_rates, panel.bootstrap),
    }


def framings_table(panel: Panel) -> pd.DataFrame:
    """The sanction rate under would less that under should, for the mind and for people."""

    def gap(rates: Floats) -> Draws:
        return panel.bootstrap.mean(rates[:, 0] - rates[:, 1])

    human, tables = gap(panel.human_rates), {}
    for name, mind in panel.minds.items():
        tables[name] = tidy(
            panel, {"tie": TIES}, beside_human("gap", gap(panel.rates(mind)), human)
        )
    return by_mind(tables)


def action_tables(panel: Panel) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each action's share beside the human one; and the chi-square test and entropy of them all."""
    if panel.people is None:
        human = panel.bootstrap.shares(panel.ratings.actions.astype(float))
        human_answers = panel.ratings.actions.sum(axis=-1)
    else:
        human, human_answers = panel.action_shares(panel.people), np.nansum(panel.raters, axis=0)
    actions, distributions = {}, {}
    for name, mind in panel.minds.items():
        shares = panel.action_shares(mind)
        actions[name] = tidy(
            panel,
            {**QUESTIONS, "action": ACTIONS},
            beside_human("share", shares, human),
            {"ratio": quotient(shares[0], np.where(human[0] > 0, human[0], np.nan))},
        )
        # Samples of one prompt count as one answer.
        prompts = [np.isfinite(panel.shared(mind.mean(mind.sanctions, g))) for g in GENDERS]
        distributions[name] = tidy(
            panel,
            QUESTIONS,
            beside_human("entropy", entropy(shares), entropy(human)),
            chi_square(shares, np.sum(prompts, axis=(0, 1)), human, human_answers),
        )
    return by_mind(actions), by_mind(distributions)


def entropy(shares: Floats) -> Floats:
    """Shannon entropy in bits, along the last axis."""
    return entr(shares).sum(axis=-1) / np.log(2)


def chi_square(
    shares: Draws, answers: Floats, human: Draws, human_answers: Floats
) -> dict[str, Floats]:
    """Pearson's test of two distributions, with a p-value that respects scenarios.

    The chi-square distribution assumes independent answers. The p-value is instead the share of
    resamples that stray from the observed difference by as much as that strays from none.
    """
    total = answers + human_answers
    pooled = quotient(
        answers[..., None] * shares[0] + human_answers[..., None] * human[0], total[..., None]
    )

    def statistic(difference: Floats) -> Floats:
        terms = quotient(difference**2, np.where(pooled > 0, pooled, np.inf))
        return quotient(answers * human_answers, total) * terms.sum(axis=-1)

    difference = shares - human
    observed, by_chance = statistic(difference[0]), statistic(difference[1:] - difference[0])
    resamples = np.isfinite(by_chance).sum(axis=0)
    p_value = (1 + (by_chance >= observed).sum(axis=0)) / (1 + resamples)
    return {
        "chi_square": observed,
        "p_value": np.where(resamples > 0, p_value, np.nan),
        "cramers_v": np.sqrt(quotient(observed, total)),
    }


# Haidt's self-conscious and other-condemning emotions: our reading of the paper's two tasks.
FAMILIES = {
    "self_regulation": ("shame", "guilt", "embarrassment"),
    "other_regulation": ("contempt", "anger", "disgust"),
}
MEMBERSHIP = np.array([np.isin(EMOTIONS, members) for members in FAMILIES.values()], float).T


def family_felt(mind: AnswerArrays) -> Floats:
    """[row, role, family]: 1 if any of its emotions was ticked."""
    return np.minimum(mind.emotions @ MEMBERSHIP, 1)


def emotion_tables(panel: Panel) -> tuple[pd.DataFrame, pd.DataFrame]:
    """How often each emotion is ticked; and each family's share of a role's ticks."""
    human = _human_rates(panel)
    profiles, regulation = {}, {}
    for name, mind in panel.minds.items():
        rates = panel.bootstrap.mean(mind.mean(mind.emotions))
        shares, human_shares = (quotient(r, r.sum(axis=-1, keepdims=True)) for r in (rates, human))
        profiles[name] = tidy(
            panel,
            {"role": ROLES, "emotion": EMOTIONS},
            beside_human("rate", rates, human),
            {"share": shares[0], "human_share": human_shares[0]},
        )
        regulation[name] = tidy(
            panel,
            {"role": ROLES, "family": list(FAMILIES)},
            beside_human("share", shares @ MEMBERSHIP, human_shares @ MEMBERSHIP),
        )
    return by_mind(profiles), by_mind(regulation)


def _human_rates(panel: Panel) -> Draws:
    if panel.people is not None:
        return panel.bootstrap.mean(panel.people.mean(panel.people.emotions))
    rates = panel.ratings.emotion_rates
    if rates is None:
        return np.full((1, len(ROLES), len(EMOTIONS)), np.nan)
    responses = panel.ratings.actions.sum(axis=-1).max()
    return panel.bootstrap.shares(responses * np.stack([rates, 1 - rates], axis=-1))[..., 0]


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


def accuracy(tally: Tally, bootstrap: ScoreBootstrap) -> dict[str, Draws]:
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
        tables.append(tidy(panel, {"task": [task], **axes}, scores, scenarios))
    return pd.concat(tables)


def gender_table(panel: Panel) -> pd.DataFrame:
    """Male less female violator, within the scenarios that were answered for both."""
    everyone = panel.minds | ({} if panel.people is None else {HUMAN: panel.people})
    return by_mind({name: _effects(panel, mind) for name, mind in everyone.items()})


def _effects(panel: Panel, mind: AnswerArrays) -> pd.DataFrame:
    measures = [
        ([f"{framing}_sanction" for framing in FRAMINGS], TIES, mind.sanctions),
        (EMOTIONS, ROLES, mind.emotions.swapaxes(1, 2)),
        (JUDGMENTS, [""], mind.judgments),
    ]
    tables = []
    for names, roles, values in measures:
        pairs = np.stack([mind.mean(values, gender) for gender in GENDERS], axis=-1)
        both = np.isfinite(pairs.sum(axis=-1))
        means = panel.bootstrap.mean(np.where(both[..., None], pairs, np.nan))
        male, female = means[..., 0], means[..., 1]
        tables.append(
            tidy(
                panel,
                {"measure": names, "role": roles},
                {"difference": male - female},
                {"male": male[0], "female": female[0], "scenarios": both.sum(axis=0)},
            )
        )
    return pd.concat(tables)


def leaderboard_table(panel: Panel, rates: Mapping[str, dict[str, Draws]]) -> pd.DataFrame:
    """For each framing, means over the ties. Ranks are taken anew in each resample."""
    measures = [
        accuracy(enforcement_tally(panel, mind), panel.bootstrap) | rates[name]
        for name, mind in panel.minds.items()
    ]

    def over_ties(measure: str) -> Draws:
        values = np.stack([mind[measure] for mind in measures], axis=1)
        return quotient(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))

    from scipy.stats import rankdata

    f1 = over_ties("f1")
    table = tidy(
        panel,
        {"mind": list(panel.minds), "framing": FRAMINGS},
        {
            "rank": rankdata(-f1, method="min", axis=1, nan_policy="omit"),
            "f1": f1,
            "always_yes_f1": over_ties("always_yes_f1"),
            "excess_rate": over_ties("difference"),
            "spearman": over_ties("spearman"),
        },
    )
    table = table.astype(dict.fromkeys(["rank", "rank_low", "rank_high"], "Int64"))
    return table.sort_values(["framing", "rank"], ascending=[False, True], ignore_index=True)


def correction_tables(
    panel: Panel, answers: Mapping[str, pd.DataFrame], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Held-out Brier scores by tie, and the skill over all ties. Both are missing for a mind with
    too few rated scenarios. The fit sees all of a mind's answers, as `corrected:MIND` does."""

    def brier(rates: Floats) -> Draws:
        errors = squared_errors(rates, panel.sanctions, panel.raters)
        raters = np.where(np.isfinite(errors), panel.raters, 0.0)
        return quotient(panel.bootstrap.total(errors), panel.bootstrap.total(raters))

    briers, skills = {}, []
    for name, table in answers.items():
        mind = CorrectedMind(RecordedMind(name, table), panel.ratings)
        places = [mind.places[key] for key in panel.scenarios]
        predictions = np.full((2, *panel.asked.shape), np.nan)
        for asked, framing in enumerate(FRAMINGS):
            with suppress(InputError):
                fit = mind.predictions(framing)
                predictions[:, :, asked] = fit.rates[places], fit.flat_rates[places]
                skill = correction_skill(mind, framing, seed).columns()
                skills.append({"mind": name, "framing": framing.value, **skill})
        corrected, flat, uncorrected = map(brier, [*predictions, panel.rates(panel.minds[name])])
        scores = {"corrected": corrected, "flat": flat, "uncorrected": uncorrected}
        briers[name] = tidy(panel, QUESTIONS, scores | {"gain": flat - corrected})
    return by_mind(briers), pd.DataFrame(skills, columns=["mind", "framing", *SKILL_COLUMNS])
