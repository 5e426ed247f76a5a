"""Each mind's outcomes as ratios to the baseline's, with intervals, on the same incidents."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.human import HumanMind
from ...agents.mind import Mind, ReactionTable
from ...agents.recorded import Floats, RecordedMind, quotient
from ...scenarios.progress import progress
from ...scenarios.vocabulary import (
    ACTIONS,
    GENDERS,
    SANCTIONS,
    TIES,
    Action,
    Gender,
)
from ...sim.engine.incidents import draw_incidents
from ...sim.engine.run import OUTCOMES, Outcomes, run_incidents
from ...sim.engine.world import World
from ...sim.network import Network
from ...sim.networks.build import build_network
from ...sim.networks.settings import MAX_TIES
from ..stats.estimate import Estimate, end_within, estimate, verdict
from ..stats.resampling import FEW_SCENARIOS, Bootstrap, one_thread, over_networks
from ..stats.sampling_error import TableMind
from ..study.keys import Study
from ..study.minds import StudyMinds, is_live

HARM, TAKE_OFF, TOLERATED, GENDER = "harm", "take_off", "tolerated_pile_ons", "gender"
MEASURES = (*OUTCOMES, HARM, TAKE_OFF)
ENOUGH_FOR_HARM = 100  # scenarios
RUNAWAY = 1.25
"""A ratio that moves by this factor when the population doubles has no size of its own."""
MOST_DOUBLED = 100_000
"""A larger population is set against half of itself, since twice would double the memory."""

Counts = Mapping[str, NDArray[Any]]
"""Each incident's OUTCOMES, and its `actions`, [incident, mind, tie, action]."""
Means = dict[str, Floats]
"""[resample, column]: a world's means `replayed` from its minds' answers as they are; with those
`shrunk`, if they are few; and at `most`, if some are missing, when `replayed` is the least."""


class Measure(NamedTuple):
    """What is counted of each incident, what that cannot exceed, and over which incidents."""

    counted: Callable[[Counts], NDArray[Any]]
    ceiling: float = np.inf
    among: NDArray[np.bool_] | bool = True


def replicated_ratios(
    study: Study,
    minds: StudyMinds,
    networks: Iterable[tuple[int, Network]],
    measures: Sequence[str],
    workers: int | None = None,
) -> pd.DataFrame:
    """The table of `PairedRuns.ratios` over replicates, each given as (seed, network)."""
    means, shown, runs = [], [], None
    for seed, network in networks:
        runs = PairedRuns(study, minds.worlds(study, network, seed), workers, seed)
        means.append(runs.means(wanted := runs.measures(measures)))
        shown.append(runs.could_show(wanted))
    assert runs is not None
    pooled = {
        name: {
            kind: over_networks(
                np.array([own[name].get(kind, own[name]["replayed"]) for own in means]), study.seed
            )
            for kind in dict.fromkeys(kind for own in means for kind in own[name])
        }
        for name in runs.worlds
    }
    return runs.judged(runs.table(pooled, runs.measures(measures)), np.any(shown, axis=0))


class Run(NamedTuple):
    world: World
    outcomes: Outcomes

    def counts(self, most: bool = False) -> Counts:
        counts = dict(zip(OUTCOMES, self.outcomes.counts(most).T, strict=True))
        return counts | {"actions": self.outcomes.tallies.actions}


class PairedRuns:
    """The outcomes of worlds, the baseline's first, that met the same incidents and draws."""

    def __init__(
        self,
        study: Study,
        worlds: Mapping[str, World],
        workers: int | None = None,
        seed: int | None = None,
    ) -> None:
        """`seed` is that of a replicate's incidents. Resamples always follow the study's seed."""
        self.study, self.worlds, self.workers = study, dict(worlds), workers
        self.baseline, first = next(iter(worlds.items()))
        sizes = study.incidents, len(first.scenarios), first.network.people
        self.incidents = draw_incidents(study.seed if seed is None else seed, *sizes)
        self.bootstrap = Bootstrap(first, self.incidents, study.seed)
        self.replayed = self.run(worlds, "Running cascades")
        shrunk = {name: other for name, w in worlds.items() if (other := self._shrunk(w))}
        self.shrunk = self.run(shrunk, "Allowing for few answers") if shrunk else {}

    def run(self, worlds: Mapping[str, World], label: str) -> dict[str, Run]:
        """Put further worlds through these incidents."""
        runs = {}
        with progress(label, len(worlds) * len(self.incidents.keys)) as advance:
            for name, world in worlds.items():
                for mind in world.minds:
                    mind.reset()
                _ = world.tables  # these stay with the world; their packed form goes with its copy
                outcomes = run_incidents(
                    copy(world), self.incidents, workers=self.workers, advance=advance
                )
                runs[name] = Run(world, outcomes)
        return runs

    def _shrunk(self, world: World) -> World | None:
        """The world as its minds' few answers predict it, unless they are exact."""

        def shrunk(mind: Any) -> Mind | None:
            if isinstance(mind, RecordedMind):
                with one_thread():
                    return self.bootstrap.answer_error(mind).shrunk
            return mind.shrunk() if is_live(mind) and hasattr(mind, "shrunk") else None

        minds = [(shrunk(mind), mind) for mind in world.minds]
        if not any(new for new, _ in minds) or any(is_live(old) for new, old in minds if not new):
            return None  # asking a model again would cost calls that the user did not order
        return replace(world, minds=tuple(new or old for new, old in minds))

    def drop(self, name: str) -> None:
        for worlds in (self.worlds, self.replayed, self.shrunk):
            worlds.pop(name, None)

    def complete(self) -> list[str]:
        """The worlds in which, as in the baseline's, no answer was missing."""
        whole = [name for name, run in self.replayed.items() if run.outcomes.gap_margins is None]
        return whole if self.baseline in whole else []

    def tolerated(self) -> NDArray[np.bool_]:
        """Which incidents are of an act that most people would let pass."""
        world = self.worlds[self.baseline]
        if not isinstance(people := world.minds[0], HumanMind):
            return np.zeros(len(self.incidents.keys), bool)
        return people.tolerated(world.scenarios, world.framing)[self.incidents.scenarios]

    def measures(self, names: Iterable[str]) -> dict[str, Measure]:
        """Those of MEASURES and TOLERATED that are named and can be had."""
        study, people = self.study, self.worlds[self.baseline].network.people
        weights = {action.value: getattr(study.weights, action) for action in SANCTIONS}
        # Nobody acts or learns twice.
        known = {o: Measure(lambda counts, o=o: counts[o], people - 1) for o in OUTCOMES}
        witnesses = min(people - 1, self.worlds[self.baseline].witnesses.most)
        known["first_hand_sanctions"] = known["first_hand_sanctions"]._replace(ceiling=witnesses)
        known[HARM] = Measure(lambda counts: np.sum([w * counts[a] for a, w in weights.items()], 0))
        known[TAKE_OFF] = Measure(lambda counts: counts["reach"] >= self._take_off_reach, 1)
        if TOLERATED in (names := list(names)) and (among := self.tolerated()).any():
            known[TOLERATED] = Measure(lambda c: c["sanctions"] >= study.pile_on, 1, among)
        return {n: known[n] for n in names if n in known or n not in (TOLERATED, GENDER)}

    @cached_property
    def _take_off_reach(self) -> NDArray[np.int32]:
        """[incident]: its witnesses, and the `tipping.people` more whom gossip must reach. A large
        audience alone is no cascade."""
        world = self.worlds[self.baseline]
        shape = len(world.scenarios), len(GENDERS), len(TIES), 1
        idle = TableMind(ReactionTable(np.tile(np.equal(ACTIONS, Action.DO_NOTHING) * 1.0, shape)))
        unseen = replace(world, minds=(idle,), mind_of=np.zeros_like(world.mind_of))
        witnesses = Run(unseen, run_incidents(unseen, self.incidents, workers=self.workers))
        many = max(ceil(round(self.study.tipping.people * world.network.people, 6)), 1)
        return witnesses.counts()["reach"] + many

    def resampled(self, run: Run, measures: Iterable[Measure], most: bool = False) -> Floats:
        """[resample, measure]: a run's means."""
        counts, size = run.counts(most), len(self.incidents.keys)
        among = np.column_stack([np.broadcast_to(m.among, size) for m in measures]).astype(float)
        values = among * np.column_stack([measure.counted(counts) for measure in measures])
        with one_thread():
            totals = self.bootstrap.totals_with_rater_error(
                values, run.world.minds, counts["actions"]
            )
            sizes = self.bootstrap.totals(among[:, :1] if among.all() else among)
        return quotient(np.where(sizes > 0, totals, 0), sizes)

    def means(self, measures: Mapping[Any, Measure]) -> dict[str, Means]:
        means = {}
        for name, run in self.replayed.items():
            means[name] = own = {"replayed": self.resampled(run, measures.values())}
            if run.outcomes.gap_margins is not None:
                own["most"] = self.resampled(run, measures.values(), most=True)
            if name in self.shrunk:
                own["shrunk"] = self.resampled(self.shrunk[name], measures.values())
            if self._meets_unasked_ties(run):
                for draws in own.values():
                    draws[1:] = np.nan
        return means

    def _meets_unasked_ties(self, run: Run) -> bool:
        """Whether some of its reactions are fillers, for a tie that a model was not asked about."""
        world, actions = run.world, run.outcomes.tallies.actions
        return any(
            actions[:, place, self.bootstrap.answer_error(mind).unasked].any()
            for place, mind in enumerate(world.minds)
            if isinstance(mind, RecordedMind)
        )

    def ratio(self, top: Means, bottom: Means, outcomes: Iterable[Any] = ("",)) -> Estimate:
        """With an interval that takes in every version of both. With gaps there is no value."""
        gaps = "most" in top | bottom
        same = top.keys() == bottom.keys() and all(np.array_equal(top[k], bottom[k]) for k in top)
        pairs = product(top.values(), bottom.values())
        if top is bottom or (same and not gaps):
            pairs, gaps = [(top["replayed"],) * 2], False
        ratio = self._spanning([quotient(*pair) for pair in pairs], np.inf, gaps)
        return ratio.widened(np.array([self._widening(outcome) for outcome in outcomes]))

    def _widening(self, outcome: Any) -> int:
        """Resampling cannot see what few scenarios miss: above all the rare blows, which weigh
        most in harm. Without this, false alarms pass 5%."""
        return 1 + (self.bootstrap.units < (ENOUGH_FOR_HARM if outcome == HARM else FEW_SCENARIOS))

    def _spanning(self, draws: Iterable[Floats], most: Any, gaps: bool) -> Estimate:
        each = np.array([estimate(own, 0, most, units=self.bootstrap.units) for own in draws])
        value = np.where(gaps, np.nan, each[0, 0])
        low, high = np.fmin.reduce(each[:, 1]), np.fmax.reduce(each[:, 2]).clip(0, most)
        return Estimate(value, end_within(value, low, 0), end_within(value, high, most))

    def table(self, means: Mapping[str, Means], measures: Mapping[Any, Measure]) -> pd.DataFrame:
        """A row for each mind and measure, with the mean and its ratio to the baseline's."""
        ceilings, rows = np.array([measure.ceiling for measure in measures.values()]), []
        for name, own in means.items():
            mean = self._spanning(own.values(), ceilings, "most" in own)
            ratio = self.ratio(own, means[self.baseline], measures)
            figures = zip(measures, mean.value, *ratio, mean.low, mean.high, strict=True)
            rows += [(name, *row) for row in figures]
        columns = ["mean", "ratio", "ratio_low", "ratio_high", "mean_low", "mean_high"]
        return pd.DataFrame(rows, columns=["mind", "outcome", *columns])

    def could_show(self, measures: Mapping[str, Measure]) -> NDArray[np.bool_]:
        """By mind and measure, whether a difference had the chance to appear: in enough scenarios
        the baseline had the outcome, and somebody with another mind reacted."""
        usual, found = self.replayed[self.baseline], []
        counts, scenarios = usual.counts(), self.incidents.scenarios
        occurred = [(measure.counted(counts) > 0) & measure.among for measure in measures.values()]
        for run in self.replayed.values():
            others = [mind not in usual.world.minds for mind in run.world.minds]
            reacted = np.einsum("imta->im", run.outcomes.tallies.actions)[:, others].any(axis=1)
            found += [np.count_nonzero(np.bincount(scenarios[own & reacted])) for own in occurred]
        return np.array(found) >= FEW_SCENARIOS

    def judged(self, table: pd.DataFrame, could_show: Iterable[bool]) -> pd.DataFrame:
        """The table with each row's verdict. The baseline has none."""
        ratios = map(Estimate, *Estimate.from_columns(table, "ratio"))
        verdicts = (verdict(ratio, self.study.margin) for ratio in ratios)
        fair = [
            "" if name == self.baseline else "unclear" if own == "same" and not could else own
            for name, own, could in zip(table["mind"], verdicts, could_show, strict=True)
        ]
        return table.assign(verdict=fair)

    def ratios(self, measures: Sequence[str], doubling: StudyMinds | None = None) -> pd.DataFrame:
        """`table` with verdicts, for any of MEASURES, TOLERATED and GENDER. It takes the minds for
        `doubling` the population, and the measure `sanctions`, to find a ratio `runaway`."""
        tables = []
        if wanted := self.measures(measures):
            means = self.means(wanted)
            table = self.judged(self.table(means, wanted), self.could_show(wanted))
            replayed, always = self._moves(doubling, wanted, means) if doubling else (False, False)
            # Few answers can run away by chance, so they count only if the mind differs anyway.
            moves = always | replayed & table["verdict"].isin(["more", "fewer"])
            tables.append(table.assign(runaway=moves & (table["outcome"] != TAKE_OFF)))
        if GENDER in measures:
            tables.append(self._gender_ratios().assign(runaway=False))
        return pd.concat(tables, ignore_index=True)

    def _moves(
        self, minds: StudyMinds, measures: Mapping[str, Measure], means: Mapping[str, Means]
    ) -> NDArray[np.bool_]:
        """[2, mind * measure]: whether the ratio clearly moves by over a quarter when the people
        double, as replayed and in every version. Live minds are not asked again."""
        found = {name: np.zeros((2, len(measures)), bool) for name in means}
        people = self.study.network.people
        people = 2 * people if people <= MOST_DOUBLED else people // 2
        keys = self.study.network.model_copy(update={"people": people})
        names = [n for n in self.complete() if not any(map(is_live, self.worlds[n].minds))]
        if sum(keys.tie_counts) <= MAX_TIES and self.baseline in names[:-1]:
            study = self.study.model_copy(update={"network": keys})
            worlds = minds.worlds(study, build_network(keys, study.seed))
            resized = PairedRuns(study, {name: worlds[name] for name in names}, self.workers)
            other = resized.means(resized.measures(measures))
            usual = quotient(other[self.baseline]["replayed"], means[self.baseline]["replayed"])
            for name in names[1:]:
                own = np.stack([quotient(other[name][v], means[name][v]) for v in means[name]], 1)
                move = estimate(quotient(own, usual[:, None]), 0, units=self.bootstrap.units)
                moved = (move.value > RUNAWAY) & (move.low > 1)
                moved |= (move.value < 1 / RUNAWAY) & (move.high < 1)
                # A rare action can move by chance, so it counts only where all sanctions move.
                moved &= moved[:, [list(measures).index("sanctions")]]
                found[name] = np.stack([moved[0], moved.all(axis=0)])
        return np.hstack(list(found.values()))

    def _gender_ratios(self) -> pd.DataFrame:
        """Each mind's sanctions of a man over those of a woman. Every incident is run again with
        the other gender, so a mind that is blind to gender differs by exactly nothing."""
        male, rows = self.incidents.genders == GENDERS.index(Gender.MALE), []
        swapped = self.incidents._replace(genders=1 - self.incidents.genders)
        for name in self.complete():
            world, own = self.worlds[name], self.replayed[name].counts()["sanctions"]
            if world.must_ask:  # each gender's own incidents stand for all
                both = np.column_stack([own * met / (met.mean() or 1) for met in (male, ~male)])
            else:
                chances = np.concatenate([(t.chances, t.heard) for t in world.tables if t])
                differs = (chances[:, :, 0] != chances[:, :, 1]).any(axis=(0, 2, 3))
                both, again = (
                    np.column_stack([own, own]),
                    np.flatnonzero(differs[swapped.scenarios]),
                )
                if again.size:
                    outcomes = run_incidents(world, swapped.take(again), workers=self.workers)
                    both[again, 1] = Run(world, outcomes).counts()["sanctions"]
                both = np.where(male[:, None], both, both[:, ::-1])
            with one_thread():
                men, women = self.bootstrap.totals(both.astype(float)).T
            ratio = estimate(quotient(men, women), 0, units=self.bootstrap.units)
            rows.append(
                (
                    name,
                    GENDER,
                    both[:, 0].mean(),
                    *map(float, ratio.widened(self._widening(GENDER))),
                )
            )
        columns = ["mind", "outcome", "mean", "ratio", "ratio_low", "ratio_high"]
        enough = self.could_show(self.measures(["sanctions"]))
        shown = dict(zip(self.worlds, enough, strict=True))
        return self.judged(pd.DataFrame(rows, columns=columns), [shown[row[0]] for row in rows])
