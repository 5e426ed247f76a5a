"""`policies`: every policy against no policy, at the study's own values and over their ranges."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...agents.human import CLONED, MODAL, HumanMind, ModalMind
from ...agents.mind import Mind
from ...agents.recorded import Floats, RecordedMind
from ...scenarios.errors import InputError, listing
from ...sim.engine.world import World
from ...sim.society.policies import CONTROL, NO_POLICY
from ...sim.society.weights import PARTS
from ..design.designs import Point, ends, hypercube
from ..design.executor import evaluate
from ..design.parameters import parameters
from ..results.result import Result
from ..results.scratch import scratch_folder
from ..stats.estimate import Estimate, verdict
from ..stats.jackknife import Sample
from ..stats.sampling_error import answer_error
from ..study.file import load_study, on_own_network
from ..study.keys import Study
from ..study.minds import StudyMinds, StudySource
from ..study.setting import Parameter
from . import policy_verdicts as verdicts
from .policy_verdicts import BASELINE, LEAST_SOCIETIES, WORSE, Costs
from .run import summary_table
from .society_plan import Experiment, NetworkOf, Networks, Plan, Policies, make_plan, replicate_seed
from .society_runs import POLICIES, Follower, MeanTimelines, Measured, cost_parts, follow, simulate

DEFAULT_POINTS, MOST_RIVALS = 20, 5
# Past any study's own replicates, so that no random number is met twice.
FIRST_SOCIETY, SOCIETIES_PER_POINT = 10_000, 100
# The societies of a point in which a model picks, the baseline picks, and picks are tested.
PICKING, MEASURING, FRESH = range(2), range(6), range(6, 14)
HINGE_COLUMNS = "key words value favourite instead_of break_even break_even_low break_even_high"


def policies(
    study: StudySource = None,
    /,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    **keys: Any,
) -> Result:
    """Recommend a policy, say what that rests on, and test whether a model picks a worse one.

    The arguments are those of `compare`. `policies` may also hold `Policy` objects, and `outcomes`
    `Outcome` objects. `report=False` skips the ranges, unless a `choice` key is given.
    """
    experiment = Experiment("policies", study, keys)
    plan, choice = experiment.plan, experiment.plan.study.choice
    execution = {"workers": workers, "scheduler": scheduler, "identity": experiment.identity}
    with scratch_folder() as folder:
        timelines = MeanTimelines(folder, plan)
        measured = follow(Follower(plan, experiment.network_of), timelines.add, **execution)
        tables, notes = own_tables(measured, plan, experiment.network_of)
        if "verdict.csv" in tables:
            count = choice.points or DEFAULT_POINTS
            if choice.points == 0 or not (report or choice.points or choice.settings):
                count = 0
            elif plan.must_ask:
                count = 0
                notes.append(
                    "The ranges were not tried, since the baseline or a judge would be asked again "
                    "at every point. Survey that model, and name its answers in its place."
                )
            tables |= _choose(experiment, measured, tables["verdict.csv"], count, notes, execution)
        tables |= {"societies.csv": measured.table(), **timelines.tables(True)}
        notes[:0] = *experiment.network.notes, *plan.notes(), *measured.notes
        facts = experiment.facts(measured.minds, measured.absent)
        return Result(experiment.manifest, tables, notes, facts)


def society_point(
    study: Study, study_minds: StudyMinds, tried: Policies, network_of: NetworkOf, threads: int = 1
) -> dict[str, pd.DataFrame]:
    """One point of a sweep of `run` or `policies`: that command at the study's own values.

    `sweep` has the rows of summary.csv or policies.csv, and `verdicts` a row for each mind.
    """
    plan = make_plan(study.sweep.command, study, study_minds, tried)
    measured = follow(Follower(plan, network_of), workers=1)
    notes, gaps = [*plan.cautions, *measured.notes], np.isnan(measured.of("cost").values)
    if study.sweep.command == "run":
        found = {"sweep": (summary := summary_table(measured, plan, network_of, workers=1))}
        rows = summary[summary["outcome"] == "sanction_rate"].reset_index(drop=True)
        ratios = (Estimate.from_columns(row, "ratio") for _, row in rows[1:].iterrows())
        words = [BASELINE, *(verdict(ratio, study.margin) for ratio in ratios)]
        rows = rows.filter(regex="^(mind|mean|ratio)").assign(verdict=words)
    else:
        tables, more = own_tables(measured, plan, network_of)
        if "verdict.csv" not in tables:
            raise InputError(more[-1])
        found = {"sweep": tables["policies.csv"], "rankings": tables["rankings.csv"]}
        rows, notes = tables["verdict.csv"].set_index("mind"), notes + more
        rows["sign_flips"] = rows["reverses"].str.count("[^;]+")
        # A mind with gaps has no verdict, and every point must give its columns the same types.
        rows = rows.astype({"reversed_pairs": float, "sign_flips": float}).reindex(measured.minds)
        rows = rows.fillna(dict.fromkeys(["verdict", "favourite", "control", "reverses"], ""))
        rows = rows.reset_index()
    verdict_rows = rows.assign(gaps=gaps.any(axis=(0, 2)))
    return found | {"verdicts": verdict_rows, "notes": pd.DataFrame({"note": notes})}


def fitting_control(mind: Mind, plan: Plan) -> str:
    """People who answer in this mind's form: by one draw, or always with their likeliest answer.
    A mind that gives whole distributions has the form of the baseline itself."""
    scenarios, study = plan.study_minds.scenarios, plan.study
    table = mind.table(scenarios, study.framing)
    if table is None or not isinstance(plan.study_minds.baseline, HumanMind):
        return ""
    if table.unanimous or (
        isinstance(mind, RecordedMind)
        and answer_error(mind, scenarios, study.framing, study.seed).shrunk
    ):
        return CLONED
    return MODAL if (table.chances.max(axis=-1) == 1).mean() > 0.5 else ""


class Societies:
    """The costs at one point, each simulated when it is first needed."""

    def __init__(
        self, plan: Plan, network_of: NetworkOf, first: int, count: int, are_replicates: bool
    ) -> None:
        """Replicates have a network each, where the societies of other points share one."""
        made, self._network_of = plan.study_minds, network_of
        if isinstance(made.baseline, HumanMind):
            ratings = made.baseline.ratings
            controls = {CLONED: HumanMind(ratings, cloned=True), MODAL: ModalMind(ratings)}
            made = replace(made, minds=made.minds | controls | made.minds)
        self.plan, self._first = replace(plan, study_minds=made), first
        self._are_replicates, self._worlds = are_replicates, {}
        self.minds, self.policies = list(self.worlds(0)), list(plan.policies)
        self.values = np.full((count, len(self.minds), len(self.policies)), np.nan)

    def worlds(self, society: int) -> dict[str, World]:
        study = self.plan.study
        seed = replicate_seed(study.seed, self._first + society * self._are_replicates)
        if seed not in self._worlds:
            self._worlds = {seed: self.plan.study_minds.worlds(study, self._network_of(seed), seed)}
        return self._worlds[seed]

    def run(self, mind: str, policies: Sequence[str], societies: range) -> Floats:
        """[society, policy]"""
        costs = self.values[:, self.minds.index(mind)]
        places = {policy: self.policies.index(policy) for policy in policies}
        for society in societies:
            if wanted := [name for name, at in places.items() if np.isnan(costs[society, at])]:
                world = self.worlds(society)[mind]
                for policy, ended in simulate(self.plan, world, self._first + society, wanted):
                    costs[society, places[policy]] = cost_parts(self.plan, policy, ended)["cost"]
        return costs[np.ix_(societies, [places[policy] for policy in policies])]

    def costs(self, candidates: list[str], choosing: int, groups: Floats | None = None) -> Costs:
        places = [*map(self.policies.index, candidates)]
        sample = Sample(self.values, groups).map(lambda own: own[..., places])
        return Costs(sample, self.minds, candidates, choosing)


def _test_picks(
    societies: Societies, costs: partial[Costs], models: list[str], fresh: range
) -> pd.DataFrame:
    """Run what the test of each model's pick needs, which is its control only if it is at fault."""
    plan, real, worlds = societies.plan, societies.minds[0], societies.worlds(0)
    best, controls = costs().favourite(real), dict.fromkeys(models, "")
    absent = [mind for mind in models if worlds[mind].minds == worlds[real].minds]
    for mind in models:
        if (pick := costs().favourite(mind)) != best:
            societies.run(real, [pick, best], fresh)
            societies.run(mind, [pick, best], fresh)
        if verdicts.pick_verdict(costs(), mind) == WORSE and (own := _control(worlds[mind], plan)):
            controls[mind] = own
            societies.run(own, [pick, best], fresh)
    return verdicts.pick_rows(costs(), controls, absent)


def _control(world: World, plan: Plan) -> str:
    return "" if plan.must_ask else max(fitting_control(mind, plan) for mind in world.minds)


def _ranked(measured: Measured, plan: Plan) -> Measured | None:
    """The candidates that the baseline ran whole, and the minds that ran all of those whole."""
    whole = np.isfinite(measured.of("cost").values.sum(axis=0))
    places = [at for at, name in enumerate(measured.policies) if name in plan.candidates]
    places = [place for place in places if whole[0, place]]
    if not whole[0, 0] or len(places) < 2:
        return None
    minds = [name for name, own in zip(measured.minds, whole, strict=True) if own[places].all()]
    return measured.only(minds, [measured.policies[place] for place in places])


def _parts(measured: Measured, plan: Plan) -> dict[str, Sample]:
    """What the cost is the sum of."""
    weights = dict.fromkeys(PARTS, 1.0) | {name: o.weight for name, o in plan.outcomes.items()}
    return {n: measured.of(n).map(partial(np.multiply, w)) for n, w in weights.items() if w}


def own_tables(
    measured: Measured, plan: Plan, network_of: NetworkOf
) -> tuple[dict[str, Any], list[str]]:
    """The tables at the study's own values by file name, and what they cannot say."""
    mean, effect, ratio, changed = measured.contrast(POLICIES)
    rows = pd.MultiIndex.from_product(
        [measured.minds, measured.policies, measured.measures], names=["mind", "policy", "outcome"]
    )
    effects = rows.to_frame(index=False).assign(
        **effect.columns("effect"),
        mean=mean.value.ravel(),
        mean_without=np.broadcast_to(mean.value[:, :1], changed.shape).ravel(),
        **ratio.columns("ratio"),
        societies_changed=changed.ravel(),
        flips=verdicts.sign_flips(effect).ravel(),
    )
    tables = {"policies.csv": effects[effects["policy"] != NO_POLICY].reset_index(drop=True)}
    if (whole := _ranked(measured, plan)) is None:
        return tables, ["Answers were missing in the baseline's runs, so nothing is ranked."]
    moved = changed[..., [name not in ("cost", "upkeep") for name in measured.measures]]
    idle = [
        name for name in whole.policies[1:] if not moved[:, measured.policies.index(name)].any()
    ]
    notes = [f"{listing(idle)} had nothing to act on, and changed no outcome."] * bool(idle)
    named = measured.minds + plan.candidates
    if left_out := [name for name in named if name not in whole.minds + whole.policies]:
        notes.append(f"Answers were missing, so the rankings leave out {listing(left_out)}.")
    if effect.value[0, measured.policies.index(CONTROL), measured.measures.index("cost")] < 0:
        notes.append(
            "With these weights, a society in which no one reacts costs less than one with no "
            "policy, so the ranking rewards silence. Raise weights.unanswered."
        )
    cost, parts = whole.of("cost"), list(_parts(whole, plan).values())
    return tables | {
        "rankings.csv": verdicts.ranking_table(cost, whole.minds, whole.policies, parts),
        "verdict.csv": _own_verdicts(whole, plan, network_of),
    }, notes


def _own_verdicts(whole: Measured, plan: Plan, network_of: NetworkOf) -> pd.DataFrame:
    """verdict.csv. Half of the replicates choose, and the other half are fresh."""
    count, cost, tried = plan.replicates, whole.of("cost"), whole.policies
    plan = replace(plan, policies={name: plan.policies[name] for name in tried})
    societies = Societies(plan, network_of, 0, count, are_replicates=True)
    rows, groups = [*map(societies.minds.index, whole.minds)], None
    societies.values[:, rows] = cost.values
    if cost.groups is not None:
        groups = np.full((len(cost.groups), *societies.values.shape[1:]), np.nan)
        groups[:, rows] = cost.groups
    choosing = count // 2 if count >= LEAST_SOCIETIES else count
    costs, reverses = partial(societies.costs, tried, choosing, groups), [""]
    table = _test_picks(societies, costs, whole.minds[1:], range(choosing, count))
    for mind in whole.minds[1:]:
        found = verdicts.reversed_effects(costs(), mind)
        if found and (control := _control(societies.worlds(0)[mind], plan)):
            societies.run(control, [NO_POLICY, *found], range(count))
            found = verdicts.reversed_effects(costs(), mind, control)
        reverses.append(";".join(found))
    effects = cost.map(lambda own: own[:, 0] - own[:, 0, :1])
    picked = effects.map(lambda own: own[:, [*map(tried.index, table["favourite"])]])
    real = picked.mean(societies=slice(choosing % count, None)).columns("real_effect")
    return table.assign(**real, **verdicts.ranking_agreement(cost), reverses=reverses)


class Assumptions(NamedTuple):
    """A point of the ranges. Its number decides its random numbers, and 0 changes nothing."""

    setting: str
    number: int
    changes: Point


@dataclass(frozen=True, eq=False)
class Ranges:
    """What runs at a point of the ranges, and at an end of one range."""

    plans: Mapping[str, Plan]
    """By setting."""
    networks: Networks
    candidates: list[str]
    models: list[str]

    def societies(self, setting: str, number: int, changes: Point) -> Societies:
        plan, first = self.plans[setting].at(changes), FIRST_SOCIETY + number * SOCIETIES_PER_POINT
        network_of = partial(self.networks.build, plan.study.network)
        return Societies(plan, network_of, first, FRESH.stop, are_replicates=False)

    def at_point(self, point: Assumptions, threads: int) -> tuple[Point, Floats, pd.DataFrame]:
        """The values that were used, the baseline's costs, and the test of each model's pick."""
        changes = point.changes
        try:
            societies = self.societies(*point)
        except InputError:  # the ends of a network's ranges may exclude each other
            changes = {key: own for key, own in changes.items() if not key.startswith("network.")}
            societies = self.societies(point.setting, point.number, changes)
        real = societies.run(societies.minds[0], societies.policies, MEASURING)
        for mind in self.models:
            societies.run(mind, self.candidates, PICKING)
        costs = partial(societies.costs, self.candidates, MEASURING.stop)
        return changes, real, _test_picks(societies, costs, self.models, FRESH)


@dataclass(frozen=True, eq=False)
class Switching:
    """Finds the value of one assumption at which a rival overtakes the recommended policy."""

    ranges: Ranges
    own: Societies
    leader: str
    rivals: list[str]
    """Those that it clearly beats at the study's own values, the closest first."""

    def __call__(self, probe: tuple[Parameter, Any], threads: int) -> tuple[Any, ...] | None:
        (parameter, end), own, real = probe, self.own, self.own.minds[0]

        def at(value: float) -> Societies:
            return self.ranges.societies(own.plan.study.setting, 0, {parameter.key: value})

        def leads(societies: Societies, rivals: list[str], among: range) -> Floats:
            costs = societies.run(real, [self.leader, *rivals], among)
            return costs[:, 1:] - costs[:, :1]

        try:
            far = at(end)
        except InputError:  # no society has this end with the other values
            return None
        moved = [n for n, parts in far.plan.policies.items() if parts != own.plan.policies[n]]
        rivals = self.rivals[:MOST_RIVALS]
        if parameter.key.startswith("policy.") and self.leader not in moved:
            rivals = [name for name in self.rivals if name in moved]
        for count in (1, 2):  # only a rival that is ahead in these is worth fresh societies
            if rivals:
                rivals = [*np.compress(leads(far, rivals, range(count)).mean(axis=0) < 0, rivals)]
        if not rivals:
            return None
        # A rival with less of a lead to make up is the first to draw level.
        near, away = (leads(each, rivals, PICKING).mean(axis=0) for each in (own, far))
        rival = [str(rivals[np.argmin(np.maximum(near, 0) / (np.maximum(near, 0) - away))])]
        tried = {parameter.value: leads(own, rival, FRESH), end: leads(far, rival, FRESH)}
        values = [end if value is None else value for value in tried]
        found = verdicts.break_even(values, np.hstack([*tried.values()]))
        if np.isnan(found.value):
            return None
        middle = round(found.value) if isinstance(end, int) else found.value
        if middle not in values:  # the lead need not fall in a straight line
            with suppress(InputError):
                first, last = tried.values()
                between = np.hstack([first, leads(at(middle), rival, FRESH), last])
                found = verdicts.break_even([values[0], middle, end], between)
        if isinstance(end, int):  # the first whole number at which the rival is ahead
            found = Estimate(*(np.ceil if end > values[0] else np.floor)(found))
        is_plausible = parameter.low <= found.value <= parameter.high
        named = parameter.key, parameter.words, parameter.value, rival[0], self.leader
        return *named, *found, is_plausible


def _choose(
    experiment: Experiment,
    measured: Measured,
    own_picks: pd.DataFrame,
    count: int,
    notes: list[str],
    execution: dict[str, Any],
) -> dict[str, pd.DataFrame]:
    """The recommendation over `count` points of each setting's ranges, and what it rests on."""
    plan, study = experiment.plan, experiment.plan.study
    whole, is_generated = _ranked(measured, plan), experiment.request.graph is None
    assert whole
    candidates = [name for name in whole.policies if name != CONTROL]
    if len(candidates) < 2:
        candidates = whole.policies
    tried = [*dict.fromkeys([*candidates, CONTROL])]
    plan = replace(plan, policies={name: plan.policies[name] for name in tried})
    plans, points = {study.setting: plan}, list[Assumptions]()
    settings = (study.choice.settings or [study.setting]) if count else []
    for setting in settings:
        if setting != study.setting:
            other = load_study(study, setting=setting, policies=study.tried_policies)
            plans[setting] = plan.under(other if is_generated else on_own_network(other))
            points.append(Assumptions(setting, 0, {}))
        ranged = parameters(plans[setting].study, "policies", is_generated)
        drawn = hypercube(ranged, count, study.seed)
        points += [Assumptions(setting, number, own) for number, own in enumerate(drawn, 1)]
    worlds = plan.study_minds.worlds(study, experiment.network)
    models = [name for name in whole.minds[1:] if not worlds[name].must_ask]
    if count and (asked := [name for name in whole.minds[1:] if name not in models]):
        notes.append(f"{listing(asked)} would be asked again, so was not tried over the ranges.")
    if any(world.must_ask for world in worlds.values()):
        execution = execution | {"workers": 1}
    ranges = Ranges(plans, experiment.networks, candidates, models)
    found = evaluate(ranges.at_point, points, label="Trying the ranges", **execution)
    results = {point[:2]: own for point, own in zip(points, found, strict=True)}
    if not count or study.setting in settings:
        real = measured.only(whole.minds[:1], tried).of("cost").values[:, 0]
        results = {(study.setting, 0): ({}, real, own_picks)} | results

    names = ["setting", "point"]
    frames = {point: pd.DataFrame(own[1], columns=tried) for point, own in results.items()}
    costs = pd.concat(frames, names=[*names, "society"]).rename_axis(columns="policy")
    means = costs.groupby(level=names, sort=False).mean()
    regrets = pd.DataFrame(verdicts.regrets(means[candidates].to_numpy()), means.index, candidates)
    choice = verdicts.choice_table(costs[candidates], study.seed)
    picks = pd.concat({point: own[2] for point, own in results.items()}, names=names)
    values = [(*point, *pair) for point, own in results.items() for pair in own[0].items()]
    hinges = _switching_values(ranges, measured, choice, bool(count), is_generated, execution)
    by_point = {"cost": means.stack(), "regret": regrets.rename_axis(columns="policy").stack()}
    return {
        "choice.csv": choice,
        "hinges.csv": hinges,
        "trust.csv": verdicts.trust_table(picks),
        "picks.csv": picks.reset_index(names).reset_index(drop=True),
        "regrets.csv": pd.concat(by_point, axis=1).reset_index(),
        "points.csv": pd.DataFrame(values, columns=[*names, "key", "value"]),
    }


def _switching_values(
    ranges: Ranges,
    measured: Measured,
    choice: pd.DataFrame,
    simulates: bool,
    is_generated: bool,
    execution: dict[str, Any],
) -> pd.DataFrame:
    """hinges.csv: where, one assumption at a time, a rival overtakes the recommended policy."""
    plan, leader = next(iter(ranges.plans.values())), str(choice["policy"][0])
    others = [name for name in choice.sort_values("mean_regret")["policy"] if name != leader]
    others += [CONTROL] * (CONTROL not in ranges.candidates)
    real = measured.only(measured.minds[:1], [leader, *others])

    def lead(sample: Sample) -> Sample:
        return sample.map(lambda own: own[:, 0, 1:] - own[:, 0, :1])

    leads, parts = lead(real.of("cost")), {n: lead(p) for n, p in _parts(real, plan).items()}
    first: dict[tuple[Any, ...], tuple[Any, ...]] = {}
    found = verdicts.weight_break_evens(leads, parts)
    for part, rival, multiple in sorted(found, key=lambda own: abs(own[2].value - 1)):
        row = part, f"the weight of {part}", 1, others[rival], leader, *multiple
        side = part, multiple.value < 1, others[rival] == CONTROL
        first.setdefault(side, (*row, 0.5 <= multiple.value <= 2))
    rows = list(first.values())
    beaten = [n for n in np.compress(leads.mean().low > 0, others).tolist() if n != CONTROL]
    if simulates and beaten:
        own = ranges.societies(plan.study.setting, 0, {})
        probes = list(_probes(parameters(plan.study, "policies", is_generated), leader))
        identity = execution["identity"] and f"{execution['identity']} {leader} {beaten}"
        options = execution | {"identity": identity, "label": "Finding break-even values"}
        rows += filter(None, evaluate(Switching(ranges, own, leader, beaten), probes, **options))
    table = pd.DataFrame(rows, columns=[*HINGE_COLUMNS.split(), "plausible"])
    table = table.astype({"value": float, "break_even": float, "plausible": bool})
    table.insert(0, "setting", plan.study.setting)
    change = (table["break_even"] - table["value"]).abs()
    order = np.lexsort([change / (table["break_even"] + table["value"]), ~table["plausible"]])
    return table.iloc[order].reset_index(drop=True)


def _probes(ranged: Mapping[str, Parameter], leader: str) -> Iterator[tuple[Parameter, Any]]:
    """Each end of each range. The chances of the recommended policy itself go down to 0."""
    own = tuple(f"policy.{part}." for part in leader.split("+"))
    for point in ends(ranged):
        ((key, end),) = point.items()
        is_chance = ranged[key].high <= 1 and not key.endswith(("strength", "upkeep"))
        is_floor = key.startswith(own) and is_chance and end == ranged[key].low
        yield ranged[key], type(end)(0) if is_floor else end
