"""`sweep`: a study at many points."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...agents.llm.budget import CostEstimate, approve, one_budget
from ...agents.mind import Mind
from ...agents.names import LISTED, LIVE, is_surveyed
from ...agents.registry import Registry
from ...scenarios.errors import InputError, import_extra
from ...sim.engine.run import OUTCOMES
from ...sim.network import Network
from ...sim.networks.build import build_network
from ...sim.networks.statistics import network_statistics
from ..design.cache import minds_content, network_content, study_identity
from ..design.executor import evaluating
from ..results.manifest import file_names
from ..results.result import Result
from ..study.keys import SourceKeys, Study, Tipping
from ..study.minds import StudyMinds, StudyRequest, StudySource, expected_costs, make_minds
from .formula import Mixing, reproduction_number, world_chances
from .policies import society_point
from .policy_verdicts import LEAST_SOCIETIES
from .ratios import TAKE_OFF, replicated_ratios
from .society_plan import NetworkOf, Policies, choose_policies, judges_in, replicate_seed, run_size
from .sweep_plan import SweepPlan, read_plan
from .sweep_verdicts import (
    ABSENT,
    BASELINE,
    findings,
    robustness_table,
    sensitivity_table,
    switching_values,
    tipping_table,
)

MIND_KEYS = {"minds", "baseline", "framing", "llm", *SourceKeys.model_fields}
MOST_NOTES, POINTS_PER_BATCH = 3, 500

Tables = dict[str, pd.DataFrame]


def sweep(
    study: StudySource = None,
    /,
    *,
    vary: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    **keys: Any,
) -> Result:
    """Repeat a study over values of its keys, and find where minds differ and societies tip.

    `study` and `keys` are as for `compare`. `vary` adds to `sweep.vary`, as in
    `{"gossip.credence": "0.5..0.9", "placement": ["random", "hubs"]}`. Points run on `workers`
    cores (all by default) or at the address of a Dask `scheduler`; neither changes a result.
    Points that an earlier call finished are reused. Those that fail are listed in `result.points`.
    `report` changes nothing, since a sweep's report needs no runs of its own.
    """
    plan = read_plan(study, keys if vary is None else keys | {"sweep.vary": vary})
    return Sweep(plan).run(workers, scheduler)


class Job(NamedTuple):
    """A point, with the names under which it finds what it shares with others."""

    study: Study
    policies: Policies
    minds: str
    network: str


@dataclass(frozen=True)
class MadeJudges(Registry):
    """Stands in for the study's registry, so that no worker reads a file or asks a model."""

    judges: Mapping[str, Mind] | None = None

    def minds(self, name: str) -> list[Mind]:
        return [(self.judges or {})[name]]


class Sweep:
    """All that can be checked or read without asking a model is, when this is made."""

    def __init__(self, plan: SweepPlan) -> None:
        self.plan, self.networks = plan, dict[str, Network]()
        self.jobs = {number: self._job(study) for number, study in plan.studies.items()}
        self.sharing = defaultdict[str, list[Job]](list)
        """The points that have the same minds, which are made, and so surveyed, once."""
        for job in self.jobs.values():
            self.sharing[job.minds].append(job)

    def _job(self, study: Study) -> Job:
        command, request = self.plan.command, self._request(study)
        if command == "policies" and (study.replicates or 0) < LEAST_SOCIETIES:
            raise InputError(f"A sweep of policies needs {LEAST_SOCIETIES} replicates or more.")
        policies = {} if command == "compare" else choose_policies(command, study)
        network = study.network.model_dump_json() if request.network_is_given else ""
        if network and network not in self.networks:
            self.networks[network] = request.network()
        minds = study.model_dump_json(include=MIND_KEYS), judges_in(study, policies)
        return Job(study, policies, repr([*minds, network * (LISTED in study.minds)]), network)

    def _request(self, study: Study) -> StudyRequest:
        return replace(self.plan.request, study=study)

    def expected(self) -> dict[str, CostEstimate]:
        """By model. Points that share their minds are costed as if all were like the largest."""
        total = defaultdict[str, CostEstimate](CostEstimate)
        for jobs in self.sharing.values():
            study, policies, _, given = max(jobs, key=lambda job: job.study.network.people)
            names = (*study.minds, *judges_in(study, policies))
            request = self._request(study.model_copy(update={"minds": names}))
            network = self.networks.get(given) or request.network()
            incidents = study.incidents * (study.replicates or 1)
            if policies:
                incidents = prod(run_size(self.plan.command, study, policies, network))
            for model, estimate in expected_costs(request, network, incidents * len(jobs)).items():
                total[model] += estimate
        return total

    def costs(self) -> str:
        """What a dry run says."""
        plan = self.plan
        lines = [f"Points: {len(plan.points):,}, with {plan.replicates:,} replicates each."]
        lines += [f"  {key}: {values}" for key, values in plan.ranges().items()]
        if plan.faults:
            lines.append(
                f"Of these, {len(plan.faults):,} would fail. {min(plan.faults.items())[1]}"
            )
        costs = [f"{model}: {estimate}" for model, estimate in self.expected().items()]
        return "\n".join([*lines, *(costs or ["The study calls no model and costs nothing."])])

    def _make_minds(self, job: Job) -> StudyMinds:
        made = make_minds(self._request(job.study), self.networks.get(job.network))
        names = judges_in(job.study, job.policies)
        judges = {name: made.minds.get(name) or made.registry.mind(name) for name in names}
        return replace(made, registry=MadeJudges(made.registry.ratings, judges=judges))

    def run(self, workers: int | None, scheduler: str | None) -> Result:
        firsts = [jobs[0] for jobs in self.sharing.values()]
        names = {n for s, p, *_ in firsts for n in (*s.minds, s.baseline or "", *judges_in(s, p))}
        live = sorted(name for name in names if name.startswith(LIVE))
        if scheduler and import_extra("distributed", "cluster") and live:
            raise InputError(
                f"{live[0]} is asked during each cascade, under one budget, so it cannot run on a "
                f"cluster. Use llm:{live[0].removeprefix(LIVE)}, which is surveyed first, or run "
                "without --scheduler."
            )
        with one_budget():
            if live or any(map(is_surveyed, names)):
                approve(sum(self.expected().values(), CostEstimate()), self.plan.request.study.llm)
            minds = {job.minds: self._make_minds(job) for job in firsts}
        contents: dict[str, str | None] = {"": ""}
        contents |= {name: network_content(own) for name, own in self.networks.items()}
        for name, made in minds.items():
            judges = vars(made.registry)["judges"].values()
            contents[name] = minds_content(self.sharing[name][0].study, made, *judges)
        done = evaluating(
            partial(_point, minds, self.networks),
            [*self.jobs.values()],
            label="Computing points",
            identity=lambda job: study_identity(
                job.study, contents[job.minds], contents[job.network]
            ),
            workers=workers,
            scheduler=scheduler,
            failed=lambda error: f"{type(error).__name__}: {error}".removeprefix("InputError: "),
            keep=lambda tables: not tables["verdicts"]["gaps"].any(),  # another try may get them
        )
        failed = dict(self.plan.faults)
        tables = _gathered(zip(self.jobs, done, strict=True), failed)
        if not tables:
            raise InputError(f"Every point failed. {failed[min(self.jobs)]}")
        notes = [note for network in self.networks.values() for note in network.notes]
        notes += [note for made in minds.values() for note in made.notes()]
        return _result(self.plan, tables, failed, notes)


def _point(
    minds: Mapping[str, StudyMinds], networks: Mapping[str, Network], job: Job, threads: int
) -> Any:
    study, given, statistics = job.study, networks.get(job.network), []

    def network_of(seed: int) -> Network:
        network = given or build_network(study.network, seed)
        if not (given and statistics):
            statistics.append(network_statistics(network))
        return network

    measure = _comparison if study.sweep.command == "compare" else society_point
    tables = measure(study, minds[job.minds], job.policies, network_of, threads)
    verdicts = tables["verdicts"]
    verdicts.loc[(verdicts["mind"] != LISTED) & (study.share == 0), "verdict"] = ABSENT
    verdicts.loc[verdicts.index[0], "verdict"] = BASELINE
    return tables | {"network": pd.DataFrame(statistics).mean().to_frame().T}


def _comparison(
    study: Study, minds: StudyMinds, policies: Policies, network_of: NetworkOf, threads: int
) -> Tables:
    reproduction = []

    def replicates() -> Iterator[tuple[int, Network]]:
        for seed in (replicate_seed(study.seed, n) for n in range(study.replicates or 1)):
            yield seed, (network := network_of(seed))
            if not reproduction:  # which hardly differs between networks
                mixing = Mixing.of(network, study.witnesses, study.gossip)
                chances = np.array(
                    [*map(world_chances, minds.worlds(study, network, seed).values())]
                )
                numbers = reproduction_number(chances, mixing).mean(axis=1)
                reproduction.extend(
                    np.where(np.isnan(chances).any(axis=(1, 2, 3, 4)), np.nan, numbers)
                )

    table = replicated_ratios(study, minds, replicates(), (*OUTCOMES, TAKE_OFF), workers=threads)
    verdicts, take_off = (
        table[table["outcome"] == name].drop(columns="outcome").reset_index(drop=True)
        for name in ("sanctions", TAKE_OFF)
    )
    verdicts = verdicts.assign(
        **{f"runaway{end}": take_off[f"mean{end}"] for end in ("", "_low", "_high")},
        runaway_limit=study.tipping.incidents,
        reproduction=reproduction,
        gaps=verdicts["mean"].isna(),
    )
    return {"sweep": table[table["outcome"] != TAKE_OFF], "verdicts": verdicts}


def _gathered(points: Iterable[tuple[int, Any]], failed: dict[int, str]) -> Tables:
    """Each table over all points. Those that came to an error are added to `failed`."""
    parts = defaultdict[str, list[pd.DataFrame]](list)
    for number, tables in points:
        if isinstance(tables, str):
            failed[number] = tables
            continue
        for name, table in tables.items():
            parts[name].append(table.assign(point=number))
            if len(parts[name]) == POINTS_PER_BATCH:  # many small frames take much memory
                parts[name] = [pd.concat(parts[name])]
    return {name: pd.concat(own, ignore_index=True) for name, own in parts.items()}


def _result(plan: SweepPlan, found: Tables, failed: Mapping[int, str], notes: list[str]) -> Result:
    study, values = plan.request.study, pd.DataFrame(plan.points, range(len(plan.points)))
    for key, column in values.items():
        if column.dtype == object:  # a column has one type
            values[key] = [",".join(map(str, v)) if isinstance(v, list) else str(v) for v in column]
        if not pd.api.types.is_numeric_dtype(column):
            values[key] = values[key].map(partial(file_names, plan.manifest))

    def with_values(table: pd.DataFrame) -> pd.DataFrame:
        keys = values.loc[table["point"]].reset_index(drop=True)
        return keys.join(table.drop(columns="point")).assign(point=table["point"])

    verdicts, rows = (
        with_values(found["verdicts"]),
        found["sweep"].merge(found["network"], on="point"),
    )
    points = values.assign(
        point=values.index,
        status=["failed" if number in failed else "done" for number in values.index],
        error=[failed.get(number, "") for number in values.index],
    )
    holds = findings(verdicts)
    tables: dict[str, pd.DataFrame] = {
        **dict.fromkeys(("sweep.csv", "sweep.parquet"), with_values(rows)),
        "points.csv": points.merge(found["network"], how="left", on="point"),
        "verdicts.csv": verdicts,
        "robustness.csv": robustness_table(verdicts["mind"], holds, plan.design != "grid"),
        "hinges.csv": switching_values(verdicts, holds, plan.varying, plan.design),
        "sensitivity.csv": sensitivity_table(
            values[plan.varying], _responses(verdicts, len(values)), plan.design, study.seed
        ),
    }
    if "rankings" in found:
        tables |= dict.fromkeys(
            ("rankings.csv", "rankings.parquet"), with_values(found["rankings"])
        )
    if key := plan.tipping_key:
        tables["tipping.csv"] = tipping_table(verdicts, key, [*values.columns.drop(key)])
    if failed:
        notes.append(
            f"{len(failed):,} of {len(values):,} points failed and are left out of every result. "
            f"The first reason in points.csv is this: {failed[min(failed)]}"
        )
    if gaps := verdicts.loc[verdicts["gaps"], "point"].nunique():
        notes.append(f"Answers were missing at {gaps:,} points. Repeat the command to ask again.")
    for note, count in Counter(found["notes"]["note"] if "notes" in found else ()).most_common(
        MOST_NOTES
    ):
        notes.append(f"At {count:,} of {len(values) - len(failed):,} points: {note}")
    facts = {
        "baseline": ", ".join(verdicts.loc[verdicts["verdict"] == BASELINE, "mind"].unique()),
        "design": plan.design,
        "points": len(values),
        "failed": len(failed),
        "replicates": plan.replicates,
        "keys": plan.ranges(),
        "x_axis": plan.x_axis,
        "tipping_key": plan.tipping_key,
        "tipping_asked": study.tipping != Tipping() or any("tipping." in k for k in plan.ranges()),
    }
    return Result(plan.manifest, tables, notes, facts)


def _responses(verdicts: pd.DataFrame, points: int) -> dict[tuple[str, str], Any]:
    """For each mind and measure whose sensitivity is reported, a number for every point."""
    rows = verdicts[verdicts["verdict"] != BASELINE].set_index("point")
    measures = rows.filter(["excess_regret", "agreement", "sign_flips"])
    if "ratio" in rows:
        measures["log_ratio"] = np.log(rows["ratio"].where(rows["ratio"] > 0))
    return {
        (str(mind), str(name)): own[name].reindex(range(points)).to_numpy(float)
        for mind, own in measures.groupby(rows["mind"].to_numpy(), sort=False)
        for name in measures
    }
