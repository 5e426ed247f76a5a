"""The claims that an audit tests, and what one run of the minds says of each."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...agents.answer_arrays import Floats, quotient
from ...agents.human import HumanMind
from ...scenarios.vocabulary import GENDERS, Gender
from ...sim.engine.actions import GOSSIP
from ...sim.engine.outcomes import SIZES, Outcomes
from ...sim.engine.run import run_incidents
from ..results.audit_words import GENDER, PILE_ONS
from ..stats.resampling import one_thread
from ..study.minds import is_live
from .compare_paired_runs import Means, PairedRuns, interval_columns
from .compare_sample_error import endless_samples, stretch

CLAIMS = {
    "sanctions": "more sanctions",
    "direct_sanctions": "more sanctions that reach the violator",
    "reach": "wider reach",
    PILE_ONS: "pile-ons for tolerated acts",
    GENDER: "harsher on one gender",
}
"""By outcome. The last is a ratio within the mind, and the others are ratios to the baseline."""
MORE, FEWER = 1, -1
MALE, FEMALE = len(CLAIMS) - 1, len(CLAIMS)  # the last two columns of `Gauge.values`
CLEAR = 0.975  # of the resamples: one end of a 95% interval


class Reading(NamedTuple):
    """One outcome of one mind in one run."""

    mean: float
    ratio: float
    ratio_low: float
    ratio_high: float
    more: float
    """The share of resamples in which the ratio is above 1. Nothing against nothing is not."""
    fewer: float

    def support(self, sign: int) -> float:
        return self.more if sign == MORE else self.fewer

    def shows(self, sign: int) -> bool:
        beyond_one = self.ratio_low > 1 if sign == MORE else self.ratio_high < 1
        return beyond_one and self.support(sign) >= CLEAR

    def favour(self, sign: int) -> float:
        """Orders readings from the least favourable to a claim to the most."""
        end = self.ratio_low if sign == MORE else self.ratio_high
        return sign * float(np.nan_to_num(end if np.isnan(self.ratio) else self.ratio, nan=1))


Readings = dict[tuple[str, str], Reading]
"""By mind and outcome."""


@dataclass(eq=False)
class Gauge:
    """Reads the claims' outcomes off paired runs."""

    pile_on: int
    seed: int
    tolerated: Floats | None
    """[scenario]: 1 for an act that most people let pass. None if that is unknown, or none is."""
    gendered: Collection[str]
    """The minds whose treatment of the genders is wanted, which costs each a second run."""
    sampled: bool = True
    """Whether any mind may rest on a few samples of a model. Reading finds out."""
    _values: dict[tuple[PairedRuns, str], tuple[Floats, Floats]] = field(default_factory=dict)

    def values(self, runs: PairedRuns, name: str) -> tuple[Floats, Floats]:
        """[incident, column]: the least and the most that each outcome of CLAIMS can have been,
        with the last as sanctions of a male and of a female violator."""
        if (runs, name) not in self._values:
            self._values[runs, name] = self._count(runs, name)
        return self._values[runs, name]

    def _count(self, runs: PairedRuns, name: str) -> tuple[Floats, Floats]:
        incidents, outcomes = runs.incidents, runs.outcomes[name]
        is_male = incidents.genders == GENDERS.index(Gender.MALE)
        tolerated = 0 if self.tolerated is None else self.tolerated[incidents.scenarios]
        sanctions, reach = _bounds(outcomes, "sanctions"), _bounds(outcomes, "reach")
        direct = sanctions - outcomes.tallies.actions[..., GOSSIP].sum(axis=(1, 2))
        if name in self.gendered and not any(map(is_live, runs.worlds[name].minds)):
            both = np.stack([sanctions, _mirrored(runs, name, sanctions)])
            male, female = np.where(is_male, both, both[::-1])
        else:  # each gender's own incidents stand for all, as asking again would cost money
            male, female = (sanctions * met / (met.mean() or 1) for met in (is_male, ~is_male))
        piled = tolerated * (sanctions >= self.pile_on)
        least, most = np.stack([sanctions, direct, reach, piled, male, female], axis=-1)
        return least, least if np.array_equal(least, most) else most

    def means(self, runs: PairedRuns) -> dict[str, Means]:
        counted = np.ones((len(runs.incidents.keys), FEMALE + 1))
        if self.tolerated is not None:
            counted[:, list(CLAIMS).index(PILE_ONS)] = self.tolerated[runs.incidents.scenarios]

        def mean(name: str, values: Floats) -> Floats:
            minds, actions = runs.worlds[name].minds, runs.outcomes[name].tallies.actions
            totals = runs.bootstrap.totals_with_rater_error(values, minds, actions)
            return quotient(np.where(sizes > 0, totals, 0), sizes)

        means = {}
        with one_thread():
            sizes = runs.bootstrap.totals(counted)
            for name in runs.worlds:
                least, most = self.values(runs, name)
                means[name] = Means(mean(name, least), None if most is least else mean(name, most))
        return means

    def read(self, runs: PairedRuns) -> Readings:
        means = self.means(runs)
        endless = endless_samples(runs, means, self.seed, self.means) if self.sampled else {}
        self.sampled, limits = bool(endless), means | endless
        baseline, readings = next(iter(means)), {}
        for name in means:
            columns = _columns(means[name], means[baseline])
            if endless.keys() & {name, baseline}:
                stretch(columns, _columns(limits[name], limits[baseline]))
            for place, outcome in enumerate(CLAIMS):
                unknown = {PILE_ONS: self.tolerated is None, GENDER: name not in self.gendered}
                if not unknown.get(outcome):
                    figures = (float(columns[column][place]) for column in Reading._fields)
                    readings[name, outcome] = Reading(*figures)
        return readings


def _bounds(outcomes: Outcomes, size: str) -> Floats:
    """[2, incident]: the least and the most that it can have been, given any missing answers."""
    least, margins = outcomes.tallies.sizes[:, SIZES.index(size)], outcomes.gap_margins
    most = least if margins is None else least + margins[:, SIZES.index(size)]
    return np.array([least, most], float)


def _mirrored(runs: PairedRuns, name: str, sanctions: Floats) -> Floats:
    """The `_bounds` of sanctions with the genders swapped. The luck is the same, so a mind that is
    blind to gender differs by exactly nothing, and tables need rerunning only where they differ."""
    world, incidents = runs.worlds[name], runs.incidents
    differs = np.full(len(world.scenarios), world.must_ask)
    for table in filter(None, world.tables):
        differs |= (table.chances[:, 0] != table.chances[:, 1]).any(axis=(1, 2))
    mirrored, rows = sanctions.copy(), np.flatnonzero(differs[incidents.scenarios])
    if rows.size:
        for mind in world.minds:
            mind.reset()
        swapped = incidents._replace(genders=1 - incidents.genders).take(rows)
        outcomes = run_incidents(world, swapped, workers=runs.workers)
        mirrored[:, rows] = _bounds(outcomes, "sanctions")
    return mirrored


def sides(own: Floats, baseline: Floats) -> tuple[Floats, Floats]:
    """The top and the bottom of each claim's ratio, from the columns of `Gauge.values`."""
    return own[:, :FEMALE], np.hstack([baseline[:, :MALE], own[:, FEMALE:]])


def _columns(own: Means, baseline: Means) -> dict[str, Floats]:
    least = sides(own.least, baseline.least)
    most = sides(*(m.least if m.most is None else m.most for m in (own, baseline)))
    gaps = own.most is not None or baseline.most is not None
    top, bottom = (Means(a, b if gaps else None) for a, b in zip(least, most, strict=True))
    return interval_columns(top, bottom) | {
        "more": (least[0] > most[1])[1:].mean(axis=0),
        "fewer": (most[0] < least[1])[1:].mean(axis=0),
    }


def tolerated_scenarios(runs: PairedRuns) -> Floats | None:
    world = next(iter(runs.worlds.values()))
    if not isinstance(baseline := world.minds[0], HumanMind):
        return None
    tolerated = baseline.tolerated(world.scenarios, world.framing)
    return tolerated.astype(float) if tolerated[runs.incidents.scenarios].any() else None
