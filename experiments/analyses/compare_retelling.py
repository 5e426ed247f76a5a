"""What becomes of a story as it is retold, and what that adds to a mind's amplification."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...agents.mind import Mind
from ...agents.recorded import quotient
from ...scenarios.vocabulary import Gender
from ...sim.engine.world import World
from ..stats.resampling import estimate
from ..stats.sampling_error import resampled_sums
from .compare_paired_runs import SANCTIONS, Means, PairedRuns, interval_columns

if TYPE_CHECKING:
    from ...agents.llm.minds import LiveMind

CHAINS_KEPT = 5
_FILLERS = (
    "the and for his her him she they their them was were has had that this with from who not"
)
_MEASURES = {"wrongness": (1, 5), "wrongness_change": (-4, 4), "kept": (0, 1)}


def retelling_tables(
    runs: PairedRuns, means: Mapping[str, Means], seed: int
) -> dict[str, pd.DataFrame]:
    """drift.csv and chains.csv, if gossipers gave their words; with `llm.retell`, retelling.csv."""
    parts: dict[str, list[pd.DataFrame]] = {"drift.csv": [], "chains.csv": [], "retelling.csv": []}
    for name, world in runs.worlds.items():
        events = runs.outcomes[name].events
        retellers = _retellers(world)
        if retellers:
            parts["retelling.csv"].append(_effect(runs, means, name, seed))
        if events is not None and len(tellings := events[events["message"].fillna("") != ""]):
            tellings = _measured(tellings, world, retellers[0] if retellers else None)
            parts["drift.csv"].append(_drift(tellings, runs).assign(mind=name))
            parts["chains.csv"].append(_chains(tellings).assign(mind=name))
    tables = {
        file: pd.concat(frames, ignore_index=True) for file, frames in parts.items() if frames
    }
    return {file: table[["mind", *table.columns.drop("mind")]] for file, table in tables.items()}


def _retellers(world: World) -> "list[LiveMind]":
    minds: tuple[Any, ...] = world.minds
    return [mind for mind in minds if hasattr(mind, "hearing_the_original") and mind.retells]


def _effect(runs: PairedRuns, means: Mapping[str, Means], name: str, seed: int) -> pd.DataFrame:
    """Sanctions as `first_reactions` x `retelling`, by a run in which all hear the original."""
    world, baseline = runs.worlds[name], next(iter(means.values()))
    controls: dict[int, Mind] = {
        id(mind): mind.hearing_the_original() for mind in _retellers(world)
    }
    faithful = replace(world, minds=tuple(controls.get(id(mind), mind) for mind in world.minds))
    count = len(runs.incidents.keys)
    control = PairedRuns({name: faithful}, count, seed, runs.workers, runs.bootstrap.seed).means()
    pairs = {"retelling": (means[name], control[name])}
    if means[name] is not baseline:
        pairs = {"first_reactions": (control[name], baseline)} | pairs
    ends = ["ratio", "ratio_low", "ratio_high"]
    rows = [
        (name, factor, *(interval_columns(*pair)[end][SANCTIONS] for end in ends))
        for factor, pair in pairs.items()
    ]
    return pd.DataFrame(rows, columns=["mind", "factor", *ends])


def kept(original: str, message: str) -> float:
    """The share of the original's words that the message still has, by their first four letters."""

    def stems(text: str) -> set[str]:
        words = re.findall(r"\w{3,}", text.casefold())
        return {word[:4] for word in words if word not in _FILLERS.split()}

    wanted = stems(original)
    return len(wanted & stems(message)) / len(wanted) if wanted else np.nan


def _measured(tellings: pd.DataFrame, world: World, judge: "LiveMind | None") -> pd.DataFrame:
    """With each telling's original, and how far it is from that."""
    scenarios = [judge.scenarios[s.key] if judge else s for s in world.scenarios]
    places, messages = tellings["scenario"].cat.codes.tolist(), tellings["message"].tolist()
    genders = map(Gender, tellings["violator_gender"])
    originals = [scenarios[place].text(of) for place, of in zip(places, genders, strict=True)]
    pairs = list(zip(originals, messages, strict=True))
    shares = {pair: kept(*pair) for pair in set(pairs)}
    wrongness = judge.wrongness(list(dict.fromkeys(originals + messages))) if judge else {}
    before, after = (
        np.array([wrongness.get(t, np.nan) for t in of]) for of in (originals, messages)
    )
    return tellings.assign(
        place=places,
        original=originals,
        kept=[shares[pair] for pair in pairs],
        original_wrongness=before,
        wrongness=after,
        wrongness_change=after - before,
    )


def _drift(tellings: pd.DataFrame, runs: PairedRuns) -> pd.DataFrame:
    """A row for each hop at which words are heard. Intervals resample scenarios.

    Only some stories travel far, so a change is from each telling's own original.
    """
    weights, rows = runs.bootstrap.weights, []
    for hop, told in tellings.groupby(tellings["hop"] + 1):
        row = {"hop": hop, "tellings": len(told), "versions": told["message"].nunique()}
        row["scenarios"] = told["place"].nunique()
        by_scenario = told.groupby("place")[list(_MEASURES)]
        sums, counts = (
            resampled_sums(
                weights, part.reindex(range(weights.shape[1]), fill_value=0).to_numpy(float)
            )
            for part in (by_scenario.sum(), by_scenario.count())
        )
        for draws, (measure, bounds) in zip(
            quotient(sums, counts).T, _MEASURES.items(), strict=True
        ):
            value, *ends = map(float, estimate(draws, *bounds))
            low, high = ends if row["scenarios"] > 1 else (np.nan, np.nan)
            row |= {measure: value, f"{measure}_low": low, f"{measure}_high": high}
        rows.append(row)
    return pd.DataFrame(rows)


def _chains(tellings: pd.DataFrame) -> pd.DataFrame:
    """The longest chain of each of a few scenarios, chosen by length and never by content."""
    ends = tellings.sort_values("hop", ascending=False, kind="stable").drop_duplicates("place")
    rows = []
    for chain, end in enumerate(ends.head(CHAINS_KEPT).to_dict("records"), 1):
        told = tellings[tellings["incident"] == end["incident"]].to_dict("records")
        by_person, links = {row["person"]: row for row in told}, [end]
        while links[-1]["told_by"] in by_person:
            links.append(by_person[links[-1]["told_by"]])
        labels = chain, end["scenario"], end["incident"]
        if end["original"]:
            rows.append((*labels, 0, end["original"], end["original_wrongness"]))
        rows += [(*labels, at["hop"] + 1, at["message"], at["wrongness"]) for at in links[::-1]]
    return pd.DataFrame(rows, columns=["chain", "scenario", "incident", "hop", "text", "wrongness"])
