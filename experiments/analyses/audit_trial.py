"""One setting put to the test: its own values, each assumption's ends, and the joint extremes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import product
from math import ceil

import numpy as np

from ...agents.mind import Mind
from ...scenarios.errors import InputError
from ...scenarios.progress import progress
from ...scenarios.vocabulary import GENDERS
from ...sim.engine.world import World
from ...sim.network import Network
from ..design.parameters import parameters as assumptions
from ..results.audit_words import GENDER
from ..study.file import load_study
from ..study.key_kinds import key_value
from ..study.minds import StudyMinds, StudyRequest, is_live
from .audit_claims import CLAIMS, FEWER, MORE, Gauge, Reading, Readings, tolerated_scenarios
from .audit_stand_in import StandIn
from .compare_paired_runs import PairedRuns

# A run over the ranges meets enough incidents for word to reach so many people in the baseline.
ENOUGH_PEOPLE, FEWEST_INCIDENTS = 40_000, 800

Changes = tuple[tuple[str, float], ...]
"""The keys that leave the setting's own values, and where they go."""


class Trial:
    def __init__(
        self, request: StudyRequest, network: Network, minds: StudyMinds, workers: int | None
    ) -> None:
        """Run all minds at the setting's own values."""
        self.request, self.network, self.minds, self.workers = request, network, minds, workers
        self.study = study = request.study
        self.assumptions = assumptions(study, "compare", generated=request.graph is None)
        self.runs = self.run(minds.worlds(study, network))
        self.baseline, self.tolerated = next(iter(self.runs.worlds)), tolerated_scenarios(self.runs)
        self.gauge = Gauge(study.pile_on, study.seed, self.tolerated, list(self.runs.worlds))
        self.own = self.gauge.read(self.runs)
        self.range_incidents = self._range_incidents()
        self.varied: dict[Changes, Readings] = {}
        self.unvaried: set[tuple[str, str]] = set()
        """The minds and outcomes for which a stand-in could not be trusted with the ranges."""
        self.notes: list[str] = []
        worlds = self.runs.worlds.values()
        live = dict.fromkeys(mind for world in worlds for mind in world.minds if is_live(mind))
        self.stand_ins: dict[Mind, Mind] = {mind: StandIn(mind, [self.runs]) for mind in live}

    def run(self, worlds: Mapping[str, World], incidents: int = 0) -> PairedRuns:
        return PairedRuns(worlds, incidents or self.study.incidents, self.study.seed, self.workers)

    def new_gauge(self, gendered: Collection[str] = ()) -> Gauge:
        return Gauge(
            self.study.pile_on, self.study.seed, self.tolerated, gendered, self.gauge.sampled
        )

    def vary(self, names: Collection[str], label: str) -> None:
        """Take each assumption to its ends alone. Then try to break whatever still stands."""
        self._check_stand_ins(names)
        ends = list(self._ends())
        with progress(f"{label}: one assumption at a time", len(ends)) as advance:
            for changes in ends:
                self._try(changes, names)
                advance(1)
        corners = self._corners(names)
        with progress(f"{label}: assumptions together", len(corners)) as advance:
            for changes, wanting in corners.items():
                self._try(changes, wanting)
                advance(1)

    def readings(self, name: str, outcome: str) -> dict[Changes, Reading]:
        """Of the runs that leave the setting's own values."""
        key = name, outcome
        runs = {} if key in self.unvaried else self.varied
        return {changes: found[key] for changes, found in runs.items() if key in found}

    def _range_incidents(self) -> int:
        """Whole laps of the scenarios and genders. Large cascades average out their own luck."""
        lap = len(self.minds.scenarios) * len(GENDERS)
        reach = np.nan_to_num(self.own[self.baseline, "reach"].mean)
        laps = ceil(max(ENOUGH_PEOPLE / max(reach, 1), FEWEST_INCIDENTS) / lap)
        return min(laps * lap, self.study.incidents)

    def _ends(self) -> Iterator[Changes]:
        for key, assumption in self.assumptions.items():
            value = key_value(self.study, key)
            # The top of the range of a key without a limit is, in effect, its own value.
            ends = [assumption.low] if value is None else [assumption.low, assumption.high]
            yield from (((key, end),) for end in ends if end != value)

    def _corners(self, names: Collection[str]) -> dict[Changes, set[str]]:
        """Who must face which: all face the baseline's quietest and loudest society, and each
        claim that has stood so far faces the ends that were least kind to it."""
        corners: dict[Changes, set[str]] = defaultdict(set)
        usual = self.own[self.baseline, "sanctions"].mean
        means = {c: r.mean for c, r in self.readings(self.baseline, "sanctions").items()}
        for sign in (MORE, FEWER):
            corner = _lowest({c: sign * mean for c, mean in means.items()}, sign * usual)
            corners[corner].update(names)
        for name, outcome, sign in product(names, CLAIMS, (MORE, FEWER)):
            own, ends = self.own.get((name, outcome)), self.readings(name, outcome)
            if own and all(reading.shows(sign) for reading in (own, *ends.values())):
                favours = {changes: reading.favour(sign) for changes, reading in ends.items()}
                corners[_lowest(favours, own.favour(sign))].add(name)
        return {changes: wanting for changes, wanting in corners.items() if len(changes) > 1}

    def _try(self, changes: Changes, names: Collection[str]) -> None:
        try:
            request = replace(self.request, study=load_study(self.study, **dict(changes)))
            is_same = request.study.network == self.study.network
            network = self.network if is_same else request.network()
        except InputError as error:
            if len(changes) == 1:
                self.notes.append(f"Not tried: {written(changes)}. {error}")
            elif changes != (rules := tuple(c for c in changes if not c[0].startswith("network."))):
                self._try(rules, names)  # these ends of the network's ranges exclude each other
            return
        readings = self._read(request, network, names)
        if changes and readings[self.baseline, "reach"].mean != 0:  # else nobody saw the act
            self.varied.setdefault(changes, {}).update(readings)

    def _read(self, request: StudyRequest, network: Network, names: Collection[str]) -> Readings:
        wanted = {self.baseline, *names}
        kept = {name: mind for name, mind in self.minds.minds.items() if name in wanted}
        worlds = replace(self.minds, minds=kept).worlds(request.study, network)
        worlds = {
            name: replace(world, minds=tuple(self.stand_ins.get(m, m) for m in world.minds))
            for name, world in worlds.items()
            if name in wanted
        }
        gendered = [n for n in names if any(map(self.own[n, GENDER].shows, (MORE, FEWER)))]
        return self.new_gauge(gendered).read(self.run(worlds, self.range_incidents))

    def _check_stand_ins(self, names: Collection[str]) -> None:
        """A stand-in speaks only on those claims on which it agrees with its mind."""
        worlds, usual = self.runs.worlds, self.runs.worlds[self.baseline].minds
        live = [name for name in names if self.stand_ins.keys() & {*worlds[name].minds, *usual}]
        readings = self._read(self.request, self.network, live) if live else {}
        self.unvaried = {
            key
            for key, reading in readings.items()
            if any(reading.shows(sign) != self.own[key].shows(sign) for sign in (MORE, FEWER))
        }


def _lowest(scores: Mapping[Changes, float], usual: float) -> Changes:
    """Each key at the end at which it scored lowest, if that was below the usual score."""
    falling = sorted((c for c in scores if scores[c] < usual), key=lambda c: -scores[c])
    return tuple(sorted(dict(changes[0] for changes in falling).items()))


def written(changes: Changes) -> str:
    """As `--set` takes them."""
    return ", ".join(f"{key}={value:.10g}" for key, value in changes)
