"""`policies`: every policy against no policy, at the study's own values and over their ranges."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...scenarios.errors import InputError, listing
from ...sim.society.policies import CONTROL, NO_POLICY
from ..design.designs import hypercube, parameters
from ..design.executor import evaluate
from ..results.result import Result
from ..stats.estimate import Estimate, verdict
from ..study.file import load_study, on_own_network
from ..study.keys import Study
from ..study.minds import StudyMinds, StudySource
from . import policy_verdicts as verdicts
from .policy_ranges import (
    Assumptions,
    Ranges,
    Societies,
    control_of,
    judge_picks,
    summands,
    switching_values,
)
from .policy_verdicts import BASELINE, LEAST_SOCIETIES
from .run import summary_table
from .society_plan import Experiment, NetworkOf, Plan, Policies, make_plan
from .society_runs import POLICIES, Follower, MeanTimelines, Measured, follow

DEFAULT_POINTS = 20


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
    timelines = MeanTimelines(plan)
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
    verdict_rows = rows.assign(gaps=np.array(gaps.any(axis=(0, 2))))
    return found | {"verdicts": verdict_rows, "notes": pd.DataFrame({"note": notes})}


def _ranked(measured: Measured, plan: Plan) -> Measured | None:
    """The candidates that the baseline ran whole, and the minds that ran all of those whole."""
    whole = np.isfinite(measured.of("cost").values.sum(axis=0))
    places = [at for at, name in enumerate(measured.policies) if name in plan.candidates]
    places = [place for place in places if whole[0, place]]
    if not whole[0, 0] or len(places) < 2:
        return None
    minds = [name for name, own in zip(measured.minds, whole, strict=True) if own[places].all()]
    return measured.only(minds, [measured.policies[place] for place in places])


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
    cost, parts = whole.of("cost"), list(summands(whole, plan).values())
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
    table = judge_picks(societies, costs, whole.minds[1:], range(choosing, count))
    for mind in whole.minds[1:]:
        found = verdicts.reversed_effects(costs(), mind)
        if found and (control := control_of(societies.worlds(0)[mind], plan)):
            societies.run(control, [NO_POLICY, *found], range(count))
            found = verdicts.reversed_effects(costs(), mind, control)
        reverses.append(";".join(found))
    effects = cost.map(lambda own: own[:, 0] - own[:, 0, :1])
    picked = effects.map(lambda own: own[:, [*map(tried.index, table["favourite"])]])
    real = picked.mean(societies=slice(choosing % count, None)).columns("real_effect")
    return table.assign(**real, **verdicts.ranking_agreement(cost), reverses=reverses)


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
    hinges = switching_values(ranges, measured, choice, bool(count), is_generated, execution)
    by_point = {"cost": means.stack(), "regret": regrets.rename_axis(columns="policy").stack()}
    return {
        "choice.csv": choice,
        "hinges.csv": hinges,
        "trust.csv": verdicts.trust_table(picks),
        "picks.csv": picks.reset_index(names).reset_index(drop=True),
        "regrets.csv": pd.concat(by_point, axis=1).reset_index(),
        "points.csv": pd.DataFrame(values, columns=[*names, "key", "value"]),
    }
