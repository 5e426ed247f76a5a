"""Single cascades in full, and what becomes of a story as it is retold."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...agents.human import CONTROLS
from ...agents.mind import Mind
from ...agents.names import is_surveyed
from ...agents.recorded import quotient
from ...scenarios.scenario_sets import with_texts
from ...scenarios.vocabulary import GENDERS, Gender, Scenario
from ...sim.engine.run import run_incidents
from ...sim.engine.world import World
from ..stats.estimate import estimate
from ..stats.sampling_error import resampled_sums
from ..study.minds import is_live
from .ratios import PairedRuns

if TYPE_CHECKING:
    from ...agents.llm.minds import LiveMind

CHAINS_KEPT = 5
LONGEST_STORY = 100_000  # events under all minds, of an incident that nobody asked to keep
_FILLERS = (
    "the and for his her him she they their them was were has had that this with from who not"
)
_MEASURES = {"wrongness": (1, 5), "wrongness_change": (-4, 4), "kept": (0, 1)}


def by_mind(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The tables in one, with a first column that names each one's mind."""
    table = pd.concat(tables.values(), ignore_index=True)
    minds = pd.Categorical(list(tables), categories=list(tables))
    table.insert(0, "mind", pd.Series(minds.repeat([len(frame) for frame in tables.values()])))
    return table


def act_table(scenarios: Sequence[Scenario], minds: Iterable[Mind]) -> pd.DataFrame:
    """acts.csv: each scenario's gist, and its text for each gender, as the models were given it."""
    if any(is_live(mind) or is_surveyed(mind.label) for mind in minds):
        scenarios = with_texts(scenarios)
    rows = [(s.id, gender.value, s.text(gender), s.gist) for s in scenarios for gender in GENDERS]
    return pd.DataFrame(rows, columns=["scenario", "violator_gender", "text", "gist"])


def story_tables(
    runs: PairedRuns, stories: Iterable[int] | None, report: bool
) -> dict[str, pd.DataFrame]:
    """All events of the minds that are asked, and those of the `stories` for the others. With
    `report`, also a typical incident under the baseline and under the mind that differs most."""
    first = runs.worlds[runs.baseline]
    pair, typical = _typical(runs) if report else ([], -1)
    lengths = np.sum([run.counts()["reach"] for run in runs.replayed.values()], axis=0)
    usual, named = ([typical, *range(10)], []) if stories is None else ([typical], stories)
    short = np.flatnonzero(lengths <= LONGEST_STORY)
    rows = np.intersect1d(usual, short).tolist() + [n for n in named if n in range(len(lengths))]
    rows = sorted(set(rows))
    asked, replayed = {}, {}
    for name, run in runs.replayed.items():
        if run.outcomes.events is not None:
            asked[name] = run.outcomes.events
        elif rows:
            chosen = runs.incidents.take(rows)
            replayed[name] = run_incidents(run.world, chosen, workers=1, events=True).events
    minds = [mind for world in runs.worlds.values() for mind in world.minds]
    logs = {"events.parquet": asked, "stories.parquet": replayed}
    tables = {file: by_mind(own) for file, own in logs.items() if own}
    tables["acts.csv"] = act_table(first.scenarios, minds)
    if typical in rows:
        events = asked | replayed
        example = by_mind({n: events[n][events[n]["incident"] == typical] for n in pair})
        tables |= {"example.parquet": example} if len(example) else {}
    return tables


def _typical(runs: PairedRuns) -> tuple[list[str], int]:
    """The baseline, the mind that differs most in reach, and the incident whose reach and sanctions
    under both are nearest their means. A mind that gives its own words comes first."""
    if len(complete := runs.complete()) < 2:
        return [], -1
    reach = {name: runs.replayed[name].counts()["reach"] + 1.0 for name in complete}

    def interest(name: str) -> tuple[bool, bool, float]:
        apart = abs(np.log(reach[name].mean() / reach[runs.baseline].mean()))
        return any(map(is_live, runs.worlds[name].minds)), name not in CONTROLS, apart

    pair = [runs.baseline, max(complete[1:], key=interest)]
    sizes = [runs.replayed[n].counts()[o] + 1.0 for n in pair for o in ("reach", "sanctions")]
    distance = sum(np.log(size / size.mean()) ** 2 for size in sizes)
    return pair, int(np.argmin(distance))


def retelling_tables(runs: PairedRuns) -> dict[str, pd.DataFrame]:
    """drift.csv and chains.csv, if gossipers gave their words; with `llm.retell`, retelling.csv."""
    effects, drifts, chains = {}, {}, {}
    for name, run in runs.replayed.items():
        events, retellers = run.outcomes.events, _retellers(run.world)
        if retellers:
            effects[name] = _effect(runs, name)
        if events is not None and len(tellings := events[events["message"].fillna("") != ""]):
            tellings = _measured(tellings, run.world, retellers[0] if retellers else None)
            drifts[name], chains[name] = _drift(tellings, runs), _chains(tellings)
    parts = {"drift.csv": drifts, "chains.csv": chains, "retelling.csv": effects}
    return {file: by_mind(own).astype({"mind": str}) for file, own in parts.items() if own}


def _retellers(world: World) -> "list[LiveMind]":
    minds: tuple[Any, ...] = world.minds
    return [mind for mind in minds if hasattr(mind, "hearing_the_original") and mind.retells]


def _effect(runs: PairedRuns, name: str) -> pd.DataFrame:
    """Sanctions as `first_reactions` x `retelling`, by a run in which all hear the original."""
    world, sanctions = runs.worlds[name], runs.measures(["sanctions"])
    controls: dict[Mind, Mind] = {mind: mind.hearing_the_original() for mind in _retellers(world)}
    faithful = replace(world, minds=tuple(controls.get(mind, mind) for mind in world.minds))
    control = PairedRuns(runs.study, {name: faithful}, runs.workers).means(sanctions)[name]
    means = runs.means(sanctions)
    # Both runs have the same answers to the original, and so the same error in them.
    retold, heard = ({k: own[k] for k in own if k != "shrunk"} for own in (means[name], control))
    ratios = {"retelling": runs.ratio(retold, heard)}
    if name != runs.baseline:
        ratios = {"first_reactions": runs.ratio(control, means[runs.baseline])} | ratios
    rows = [(factor, *np.ravel(ratio)) for factor, ratio in ratios.items()]
    return pd.DataFrame(rows, columns=["factor", "ratio", "ratio_low", "ratio_high"])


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
            value, *ends = map(float, estimate(draws, *bounds, units=row["scenarios"]))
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
