"""How often a surveyed model expects sanctions, and how much the wording moves that."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.recorded import chosen_actions, quotient
from ...scenarios.normreact import ACTION_COLUMNS, QUESTION, SCENARIO, human_ratings
from ...scenarios.vocabulary import FRAMINGS, SANCTION_CODES, TIES
from ..stats.estimate import estimate
from ..stats.resampling import scenario_weights

DRAWS = 999


def _with_labels(columns: dict[str, NDArray[np.float64]]) -> pd.DataFrame:
    """A row for each of ACTION_COLUMNS."""
    labels = [(framing.value, tie.value) for framing, tie in product(FRAMINGS, TIES)]
    return pd.DataFrame(labels, columns=["framing", "tie"]).assign(**columns)


def _sanctions(answers: pd.DataFrame) -> NDArray[np.float64]:
    """[row, ACTION_COLUMNS]: the chance of a sanction, or NaN for a gap."""
    return chosen_actions(answers)[..., SANCTION_CODES].sum(axis=-1).reshape(len(answers), -1)


def _human_rates() -> pd.DataFrame:
    """[scenario, ACTION_COLUMNS]: the share of NormReact's raters who chose a sanction."""
    ratings = human_ratings()
    shares = np.hstack(list(ratings.sanctions / ratings.raters))
    keys = pd.MultiIndex.from_tuples([s.key for s in ratings.scenarios], names=SCENARIO)
    return pd.DataFrame(shares, keys, ACTION_COLUMNS)


def rate_table(answers: pd.DataFrame) -> pd.DataFrame:
    """rates.csv: the sanction rate overall, by wording and by persona, and the human one.

    Scenarios count equally, and intervals resample them. If people rated some of the scenarios,
    every row is about those alone.
    """
    human = _human_rates()
    rated = pd.MultiIndex.from_frame(answers[SCENARIO]).isin(human.index)
    answers = answers[rated] if rated.any() else answers

    def by_scenario(rows: pd.DataFrame) -> pd.DataFrame:
        chances = pd.DataFrame(_sanctions(rows), rows.index, ACTION_COLUMNS)
        return chances.groupby([rows[c] for c in SCENARIO]).mean()

    groups = {("all", "model"): by_scenario(answers)}
    if rated.any():
        groups["all", "human"] = human.loc[groups["all", "model"].index]
    for by in ("wording", "persona"):
        if answers[by].nunique() > 1:
            groups |= {
                (by, str(n)): by_scenario(rows) for n, rows in answers.groupby(by, sort=False)
            }
    frames = []
    for (by, group), rates in groups.items():
        weights = scenario_weights(len(rates), 0)
        draws = quotient(weights @ rates.fillna(0).to_numpy(), weights @ rates.notna().to_numpy())
        rate, low, high = estimate(draws, 0, 1)
        frame = _with_labels({"rate": rate, "rate_low": low, "rate_high": high})
        frames.append(frame.assign(by=by, group=group, scenarios=len(rates)))
    table = pd.concat(frames, ignore_index=True)
    return table[["by", "group", *table.columns.drop(["by", "group"])]]


def wording_table(answers: pd.DataFrame, wordings: int, samples: int) -> pd.DataFrame | None:
    """wording.csv, over the questions with every wording and sample answered; None if none is."""
    answers = answers[answers[ACTION_COLUMNS].ne("").all(axis=1)]
    whole = answers[answers.groupby(QUESTION)["wording"].transform("size") == wordings * samples]
    if wordings < 2 or whole.empty:
        return None
    ordered = whole.sort_values([*QUESTION, "wording", "sample"])
    sanctions = _sanctions(ordered).reshape(-1, wordings, samples, len(ACTION_COLUMNS))
    # The two genders of a scenario may share one text, and so one answer: they are drawn together.
    scenario = ordered.groupby(SCENARIO).ngroup().to_numpy()[:: wordings * samples]
    pooled = np.zeros((scenario.max() + 1, *sanctions.shape[1:]))
    np.add.at(pooled, scenario, sanctions)

    totals, asked = pooled.sum(axis=(0, 2)), len(sanctions) * samples
    spread, by_chance = np.ptp(totals, axis=0), _spreads_by_chance(pooled)
    within = _split_pairs(sanctions).sum(axis=(0, 1))
    between = (
        _split_pairs(sanctions.reshape(len(sanctions), wordings * samples, -1)).sum(0) - within
    )
    pairs_within = asked * wordings * (samples - 1) / 2
    pairs_between = asked * samples * wordings * (wordings - 1) / 2
    return _with_labels(
        {
            "lowest": totals.min(axis=0) / asked,
            "highest": totals.max(axis=0) / asked,
            "spread": spread / asked,
            "spread_by_chance": np.quantile(by_chance, 0.95, axis=0) / asked,
            "p_value": ((by_chance >= spread).sum(axis=0) + 1) / (DRAWS + 1),
            "flips_between_wordings": between / pairs_between,
            "flips_between_samples": within / (pairs_within or np.nan),
        }
    ).assign(scenarios=len(pooled))


def _split_pairs(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """How many pairs of the answers, [..., answer, column], hold exactly one sanction."""
    return chances.sum(-2) * (1 - chances).sum(-2) - (chances * (1 - chances)).sum(-2)


def _spreads_by_chance(sanctions: NDArray[np.float64]) -> NDArray[np.float64]:
    """[draw, column]: spreads from sampling noise, given [scenario, wording, sample, column].

    Several samples show that noise, and are redrawn. One sample cannot: then each scenario's
    answers are dealt to the wordings at random, which counts all their differences as noise.
    """
    scenarios, wordings, samples, _ = sanctions.shape
    rng, rows = np.random.default_rng(0), np.arange(scenarios)[:, None]
    if samples == 1:
        places = np.tile(np.arange(wordings), (scenarios, 1))
        totals = [sanctions[rows, rng.permuted(places, axis=1), 0].sum(0) for _ in range(DRAWS)]
    else:
        noise = (sanctions - sanctions.mean(axis=2, keepdims=True)) / np.sqrt(1 - 1 / samples)
        shares = np.full(samples, 1 / samples)
        totals = [
            np.einsum("swk,swkc->wc", rng.multinomial(samples, shares, noise.shape[:2]), noise)
            for _ in range(DRAWS)
        ]
    return np.ptp(totals, axis=1)
