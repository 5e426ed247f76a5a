"""`fit`: the values under which the baseline's society looks like observed data."""

import tomllib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from ...agents.names import LIVE, SURVEYED
from ...agents.recorded import Floats
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.settings import merged, nested
from ...sim.engine.incidents import Incidents, draw_incidents
from ...sim.engine.run import run_incidents
from ...sim.engine.world import World
from ...sim.measures import SIZES
from ...sim.network import Network
from ...sim.networks.settings import COMMON_KEYS, FAMILY_KEYS, STRENGTH_KEYS, NetworkSettings
from ..design.cache import minds_content, network_content, study_identity
from ..design.designs import Point, asked_parameter
from ..design.executor import evaluate
from ..results.manifest import file_hash
from ..results.result import Result
from ..stats.resampling import one_thread
from ..study.file import dotted_keys, load_study, study_toml
from ..study.key_kinds import key_value, key_words, number_type
from ..study.keys import RANGE, Study
from ..study.minds import (
    CheckedMinds,
    StudyMinds,
    StudyRequest,
    StudySource,
    make_minds,
    read_request,
)
from ..study.observed import Cascades, Counts, Expected, Observed, Rows, Tellings, read_observed
from ..study.setting import Parameter
from .society_plan import replicate_seed

MOST_KEYS, GROUPS = 6, ("gossip", "witnesses", "network")
LIMITS = ("network.people", "gossip.max_hops")
UNLIKELY = 0.001
"""No value fits if chance would leave so large a gap less often than this."""
LOOSE = 0.6
"""The data do not pin a key down if its interval covers this part of its range."""
LARGE_MISS = 1 / 3
"""As a part of the observed figure, or of a tenth if that is less."""
OUTLIERS = 0.05
"""So many of the cascades may be beyond anything that the society can produce."""
# Simulating eight cascades for each observed one widens an interval by 6%.
SIMULATED_PER_OBSERVED, LEAST_SIMULATED, MOST_SIMULATED = 8, 4000, 50_000
NETWORKS, FIRST_BATCH, BATCH, LEAST_SELECTED = 4, 500, 4096, 30
OTHER_NETWORKS = 24
"""So many show how far a society's cascades depend on the network that it happens to have."""
# Values under which cascades are vast, or hardly ever large enough, get no more work than this.
MOST_PEOPLE_REACHED, MOST_BATCHES = 3_000_000, 200

Expect = Callable[[Sequence[Point]], list[Expected | None]]


def fit(
    observed: str | Path | pd.DataFrame,
    study: StudySource = None,
    *,
    vary: Mapping[str, Any] | None = None,
    match: str | Sequence[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    **keys: Any,
) -> Result:
    """Find the values under which the baseline's society looks like `observed`.

    `vary` gives each key to fit a range, as in `{"gossip.strong": "0..1"}` or `(0, 1)`. `match`
    limits the fit to some of reach, depth, sanctions and hops; the others are then only checked.
    `study` and `keys` are as for `compare`. `result.fit` has the values with their 95% intervals,
    and saving the result writes study.toml. `report` changes nothing.
    """
    return FitPlan(observed, read_request(study, keys), vary or {}, match).run(workers, scheduler)


class FitPlan:
    """Whatever can be refused without simulating is refused in making one."""

    def __init__(
        self,
        observed: str | Path | pd.DataFrame,
        request: StudyRequest,
        vary: Mapping[str, Any],
        match: str | Sequence[str],
    ) -> None:
        if not 0 < len(vary) <= MOST_KEYS:
            raise InputError(
                f"A fit needs 1 to {MOST_KEYS} keys to vary, and {len(vary)} were given. Name each "
                "with its range, as in --vary gossip.strong=0..1."
            )
        self.study = request.study
        self.axes = [_axis(request, key.strip().lower(), given) for key, given in vary.items()]
        middle = {axis.key: axis.at(0.5) for axis in self.axes}
        for axis in self.axes:
            for end in (axis.low, axis.high):
                load_study(self.study, **middle | {axis.key: end})
        is_frame = isinstance(observed, pd.DataFrame)
        source = observed if is_frame else Path(observed).expanduser().resolve()
        self.observed = read_observed(source)
        asked, self.measures = _measures(match, self.observed)
        self.manifest = request.manifest("fit", ["the observed table"] * is_frame)
        self.manifest["study"] |= {
            "observed": None if is_frame else str(source),
            "vary": {axis.key: f"{axis.low}..{axis.high}" for axis in self.axes},
            "match": asked,
        }
        if isinstance(source, Path):
            self.manifest["inputs"][str(source)] = file_hash(source)
        # No other mind is made, or paid for.
        name = CheckedMinds(request).names[0]
        alone = self.study.model_copy(update={"minds": (name,), "baseline": name, "share": 1})
        self.baseline = replace(request, study=alone)
        self.network = request.network() if request.network_is_given else None
        if isinstance(self.observed, Cascades):
            self._refuse_impossible(self.observed.counts)

    def _refuse_impossible(self, counts: Counts) -> None:
        """No cascade has more people than the society, or goes past its last hop."""
        most = load_study(self.study, **{a.key: a.high for a in self.axes if a.key in LIMITS})
        people = self.network.people if self.network else most.network.people
        last = np.inf if most.gossip.max_hops is None else most.gossip.max_hops
        by_hop = {int(name[4:]): own for name, own in counts.items() if name.startswith("hop ")}
        larger = "Use a larger network" if self.network else "Raise network.people"
        limits = {
            f"involve more people than the society's {people:,}. {larger}": {
                name: counts.get(name, 0) >= people for name in ("reach", "sanctions")
            },
            f"go past hop {last}, where gossip stops. Raise gossip.max_hops, or set it to none": {
                "depth": counts.get("depth", 0) > last,
                "hops": sum(own for hop, own in by_hop.items() if hop > last) > 0,
            },
        }
        rows, found = len(self.observed.values), {}
        for what, beyond in limits.items():
            # A measure that is only checked still decides which simulated cascades count.
            own = [np.sum(b) for name, b in beyond.items() if name in self.measures or np.all(b)]
            if count := max(own, default=0):
                found[f"{count:,} of {rows:,} observed cascades {what}."] = count
        if max(found.values(), default=0) > OUTLIERS * rows:
            raise InputError(f"No value in these ranges can give such data. {' '.join(found)}")
        self.observed.notes += [*found]

    def _evaluator(self, **options: Any) -> Expect:
        observed, study = self.observed, self.baseline.study
        if isinstance(observed, Tellings):
            studies = partial(load_study, self.study)
            return lambda points: [observed.expected(studies(**own).gossip) for own in points]
        minds = make_minds(self.baseline)
        if minds.baseline.table(minds.scenarios, study.framing) is None:
            name = study.minds[0]
            surveyed = SURVEYED + name.removeprefix(LIVE) if name.startswith(LIVE) else "human"
            raise InputError(
                f"The baseline {minds.baseline.label} is asked for every reaction, and a fit needs "
                f"millions. Set baseline to a mind with a table of chances, such as {surveyed}."
            )
        network = network_content(self.network) if self.network else ""
        asked = f"fit {observed.features} {len(observed.values)}"
        identity = study_identity(study, minds_content(study, minds), network, asked)
        simulator = Simulator(self.baseline, minds, observed)
        expect = partial(evaluate, simulator, label="Searching", identity=identity, **options)
        # Three points spare a search that would find nothing.
        diagonal = ({axis.key: axis.at(part) for axis in self.axes} for part in (0.5, 1, 0))
        if not any(expect([point])[0] for point in diagonal):
            least = " and ".join(f"{name} {size:,}" for name, size in observed.selection.items())
            raise InputError(
                f"No value in these ranges gives cascades as large as the smallest observed "
                f"({least}). Widen the ranges, choose another setting, or vary or set keys such as "
                "witnesses.stranger and gossip.max_hops."
            )
        return expect

    def run(self, workers: int | None = None, scheduler: str | None = None) -> Result:
        from .history_matching import Search

        observed, expect = self.observed, self._evaluator(workers=workers, scheduler=scheduler)
        fitted = np.array([measure in self.measures for measure, _ in observed.features])
        clusters = observed.clusters.max() + 1
        lots = np.random.default_rng(self.study.seed).permutation(clusters)
        held_out = lots[observed.clusters] < clusters * (1 / 3)
        start = [key_value(self.study, axis.key) for axis in self.axes]
        with one_thread():
            search = Search(self.axes, observed, fitted, expect, start, self.study.seed)
            best = search.best(observed.every_row)
            values, blind = search.rounded(best), search.rounded(search.best(~held_out))
            at_best, at_blind, before = expect([values, blind, {}])
            departures = self._departures(expect, values)
            misfit, chance = _misfit(observed, at_best, fitted, departures)
            fits = chance >= UNLIKELY
            # Where no value fits, the gap itself measures all that is unknown.
            widening = 1 if fits else max(_misfit(observed, at_best, fitted, departures[:0])[0], 1)
            ends = search.interval(best, widening, departures if fits else departures[:0])
        low, high = map(search.rounded, ends)
        table = pd.DataFrame(
            {
                "key": [*values],
                "value": [*values.values()],
                "value_low": [*low.values()],
                "value_high": [*high.values()],
                "range_low": [axis.low for axis in self.axes],
                "range_high": [axis.high for axis in self.axes],
                "value_without_held_out": [*blind.values()],
            }
        )
        table["verdict"] = [key_verdict(row, fits) for row in table.itertuples()]
        check = _held_out_table(observed, held_out, departures, simulated=at_blind, before=before)
        fits_the_rest = _misfit(observed, at_best, fitted | True, departures)[1] >= UNLIKELY
        facts = {
            "verdict": fit_verdict(fits, fits_the_rest, check),
            "baseline": self.baseline.study.baseline,
            "unit": observed.unit,
            "rows": len(held_out),
            "held_out": int(held_out.sum()),
            "selection": observed.selection,
            "fits": fits,
            "fits_the_rest": fits_the_rest,
            "not_fitted_to": [*{m: 0 for m, _ in observed.features if m not in self.measures}],
            "misfit": misfit,
            "chance": chance,
            "words": {key: key_words(key) for key in values},
        }
        texts = {"study.toml": self._study_file(values, table, facts["verdict"])}
        tables = {"fit.csv": table, "held_out.csv": check}
        return Result(self.manifest | {"texts": texts}, tables, tuple(observed.notes), facts)

    def _departures(self, expect: Expect, values: Point) -> Floats:
        """[network, feature], whose squares add up to the variance that comes of not knowing the
        observed society's network. It has no rows if that is given, or does not matter."""
        is_unknown = self.network is None and isinstance(self.observed, Cascades)
        seeds = [replicate_seed(self.study.seed, 1 + NETWORKS + n) for n in range(OTHER_NETWORKS)]
        found = expect([values | {"seed": seed} for seed in seeds]) if is_unknown else []
        if len(means := np.array([own.means for own in found if own])) < 2:
            return np.zeros((0, len(self.observed.features)))
        return (means - means.mean(axis=0)) * np.sqrt((1 + 1 / NETWORKS) / (len(means) - 1))

    def _study_file(self, values: Point, table: pd.DataFrame, verdict: str) -> str:
        """With every key that the values depend on, so that no later default changes it."""
        study = load_study(self.study, **values)
        keys = ["setting", "gossip.strong", "gossip.weak"]
        if isinstance(self.observed, Cascades):
            shape = ["strong_share"] if self.network else [*COMMON_KEYS]
            shape += () if self.network else FAMILY_KEYS[study.network.kind]
            keys += ["seed", "framing", *(f"network.{name}" for name in shape)]
            keys += [key for key in dotted_keys() if key.startswith(("gossip.", "witnesses."))]
            study = load_study(study, baseline=self.baseline.study.baseline)
        own = {key: "none" if (value := key_value(study, key)) is None else value for key in keys}
        lines = [f"Fitted by `normcascade fit` (verdict: {verdict}), with 95% intervals:"]
        interval = "{key}: {value_low:g} to {value_high:g}, {verdict}"
        lines += map(interval.format_map, table.to_dict("records"))
        text = tomli_w.dumps(merged(tomllib.loads(study_toml(study)), nested(own, Study)))
        return "".join(f"# {line}\n" for line in lines) + text


def _axis(request: StudyRequest, key: str, given: Any) -> Parameter:
    is_pair = isinstance(given, list | tuple) and len(given) == 2
    text = "{}..{}".format(*given) if is_pair else str(given).strip()
    group, _, member = key.partition(".")
    if key not in dotted_keys():
        raise unknown_name("key", key, dotted_keys())
    if group not in GROUPS or not number_type(key):
        raise InputError(
            f"{key} cannot be fitted. Vary a number under {', '.join(GROUPS)}, which shape the "
            "baseline's cascades, and give other keys with --set."
        )
    if group == "network" and request.graph is not None and member not in STRENGTH_KEYS:
        raise InputError(f"{key} has no effect on your own graph. Vary another key.")
    if not (match := RANGE.fullmatch(text)) or match[3]:
        raise InputError(f"{key}={text} is no range to search. Write {key}=LOW..HIGH.")
    return asked_parameter(key, text)


def _measures(match: str | Sequence[str], observed: Observed) -> tuple[list[str], list[str]]:
    """Those that were asked for, and those to fit to."""
    given = match.split(",") if isinstance(match, str) else match
    names = [name.strip().lower() for name in given if name.strip()]
    known = [*dict.fromkeys(measure for measure, _ in observed.features)]
    if names and isinstance(observed, Tellings):
        raise InputError("--match chooses among measures of cascades, and this is gossip. Drop it.")
    if unknown := [name for name in names if name not in known]:
        raise unknown_name("measure in the observed data:", unknown[0], known)
    return names, names or [measure for measure in known if measure != "hearers"]


@dataclass(frozen=True, eq=False)
class Simulator:
    """The baseline's cascades at any point, always with the same random numbers."""

    request: StudyRequest
    minds: StudyMinds
    observed: Cascades
    networks: dict[tuple[NetworkSettings, int], list[Network]] = field(default_factory=dict)
    """Those of the last point, which the next one may share."""

    def __call__(self, point: Point, threads: int) -> Expected | None:
        """On several networks, or on one if the point has a seed. None if the society hardly ever
        gives cascades like the observed."""
        try:
            study = load_study(self.request.study, **point)
            # The study's own seed is left out, in case the observed data were simulated with it.
            count = 1 if "seed" in point else NETWORKS
            seeds = [replicate_seed(study.seed, 1 + number) for number in range(count)]
            if (key := (study.network, study.seed)) not in self.networks:
                self.networks.clear()
                request = replace(self.request, study=study)
                given = request.network_is_given and [request.network()] * count
                self.networks[key] = given or [*map(request.network, seeds)]
        except InputError:  # each value is valid, but no network has them together
            return None
        label = self.minds.baseline.label
        worlds = [self.minds.worlds(study, own)[label] for own in self.networks[key]]
        counts = self._cascades(list(zip(seeds, worlds, strict=True)), threads)
        if len(counts["reach"]) < LEAST_SELECTED:
            return None
        means = [column.mean() for _, column in self.observed.columns(counts)]
        return Expected(np.array(means), len(counts["reach"]))

    def _cascades(self, worlds: list[tuple[int, World]], threads: int) -> Counts:
        wanted = SIMULATED_PER_OBSERVED * len(self.observed.values)
        wanted = min(max(wanted, LEAST_SIMULATED), MOST_SIMULATED)
        least, parts = {"reach": 0, **self.observed.selection}, defaultdict(list)
        first = found = reached = 0
        for batch in range(MOST_BATCHES):
            seed, world = worlds[batch % len(worlds)]
            count = FIRST_BATCH if batch < NETWORKS else BATCH
            incidents = draw_incidents(
                seed, count, len(world.scenarios), world.network.people, first
            )
            sizes = _sizes(world, incidents, threads)
            large = np.all([sizes[name] >= size for name, size in least.items()], axis=0)
            kept = np.flatnonzero(large)[: wanted - found]
            own = {name: column[kept] for name, column in sizes.items()}
            by_hop = self._by_hop(world, incidents.take(kept), own, threads)
            for name, column in (own | by_hop).items():
                parts[name].append(column)
            first, found, reached = first + count, found + len(kept), reached + sizes["reach"].sum()
            if found == wanted or reached > MOST_PEOPLE_REACHED * (1 if found > first / 2 else 3):
                break
        return {name: np.concatenate(columns) for name, columns in parts.items()}

    def _by_hop(
        self, world: World, incidents: Incidents, sizes: Counts, threads: int
    ) -> dict[str, np.ndarray]:
        """With the same draws, a cascade that is stopped at a hop reaches all who learn by then."""
        hops = self.observed.hops

        def reach_by(hop: int) -> np.ndarray:
            reach = sizes["reach"] * (hop >= 0)
            deeper = np.flatnonzero(sizes["depth"] > hop)
            if hop >= 0 and len(deeper) and not (self.observed.is_open and hop == hops[-1]):
                stopped = replace(world, gossip=world.gossip.model_copy(update={"max_hops": hop}))
                reach[deeper] = _sizes(stopped, incidents.take(deeper), threads)["reach"]
            return reach

        by_hop = np.diff([*map(reach_by, (hops[0] - 1, *hops))], axis=0) if hops else ()
        return {f"hop {hop}": counts for hop, counts in zip(hops, by_hop, strict=True)}


def _sizes(world: World, incidents: Incidents, threads: int) -> dict[str, np.ndarray]:
    sizes = run_incidents(world, incidents, workers=threads).tallies.sizes
    return dict(zip(SIZES, sizes.T, strict=False))


def _misfit(
    observed: Observed, expected: Expected | None, features: Rows, departures: Floats
) -> tuple[float, float]:
    """Hotelling's F for the gap in these features, about 1 if it is chance, and the chance of one
    so large. No allowance is made for fitting, so it errs toward finding no fault."""
    from scipy.special import fdtrc

    if expected is None:
        return 1, 0
    whitening, free = observed.whitening(observed.every_row, features)
    gaps = (expected.means - observed.means(observed.every_row)) @ whitening
    clusters = observed.clusters.max() + 1
    spare = max(clusters - free, 1)
    # The departures include the simulation's own error.
    shifts, noise = departures @ whitening, len(observed.values) / expected.cascades
    variance = np.eye(len(gaps)) * (1 if len(shifts) else 1 + noise) + shifts.T @ shifts
    distance = gaps @ np.linalg.solve(variance, gaps)
    ratio = distance * spare / (free * (clusters - 1))
    return float(ratio), float(fdtrc(free, spare, ratio))


def _held_out_table(
    observed: Observed, rows: Rows, departures: Floats, **expected: Expected | None
) -> pd.DataFrame:
    """The observed means of these rows, with their 95% intervals, beside simulated ones."""
    means, margin = observed.means(rows), 1.96 * np.sqrt(np.diag(observed.covariance(rows)))
    table = pd.DataFrame(observed.features, columns=["measure", "level"])
    most = np.where(table["measure"] == "hearers by tie", np.inf, 1)
    ends = {"observed": means, "observed_low": means - margin, "observed_high": means + margin}
    table = table.assign(**{name: values.clip(0, most) for name, values in ends.items()})
    table = table.assign(**{name: own.means if own else np.nan for name, own in expected.items()})
    # The gap carries the sampling error of the held-out rows, and of those that were fitted to.
    variance = np.diag(observed.covariance(observed.every_row)) / (rows.mean() * (~rows).mean())
    variance += (departures**2).sum(axis=0)
    gap = table["simulated"] - table["observed"]
    table["miss"] = gap / table["observed"].clip(lower=0.1)
    table["is_large"] = ~(table["miss"].abs() <= LARGE_MISS)  # as is one that has no simulation
    table["beyond_chance"] = gap.abs() > 3 * np.sqrt(variance)
    return table[table["level"] != ""].reset_index(drop=True)


def fit_verdict(fits: bool, fits_the_rest: bool, held_out: pd.DataFrame) -> str:
    large = held_out["is_large"]
    if not fits:
        return "no fit"
    if not fits_the_rest or (large & held_out["beyond_chance"]).any():
        return "partial fit"
    return "unconfirmed" if large.any() else "good fit"


def key_verdict(row: Any, fits: bool) -> str:
    span = row.range_high - row.range_low
    if row.value_high - row.value_low >= LOOSE * span:
        return "not pinned down"
    room = min(row.value_low - row.range_low, row.range_high - row.value_high)
    if room <= 1e-3 * span:
        return "at the end of its range"
    return "pinned down" if fits else "nearest, but no fit"
