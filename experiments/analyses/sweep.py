"""`sweep`: a study at many points, each stored as it finishes."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pandas as pd

from ...agents.mind_names import LIVE
from ...scenarios.errors import InputError, import_extra
from ...scenarios.progress import progress, unwatched
from ..results.result import Result
from ..results.scratch import scratch_folder
from ..stats.resampling import FEW_SCENARIOS
from ..study.minds import StudySource
from .sweep_assembly import assemble, point_values
from .sweep_execution import run_jobs
from .sweep_hinges import hinge_table
from .sweep_plan import SweepPlan, read_plan
from .sweep_points import Finished
from .sweep_preparation import Preparation
from .sweep_sensitivity import sensitivity_table
from .sweep_store import PointStore, Tables, decode
from .sweep_tipping import tipping_table
from .sweep_verdicts import BASELINE, robustness_table

MOST_NOTES = 10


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
    return run_plan(plan, workers, scheduler)


def run_plan(
    plan: SweepPlan,
    workers: int | None,
    scheduler: str | None,
    announce: Callable[[int, int], None] = lambda stored, left: None,
) -> Result:
    """`announce` is told how many points are stored already, and how many are left to compute."""
    if scheduler:
        _check_cluster(plan)
    prepared, failed = Preparation(plan), dict(plan.faults)
    with closing(PointStore()) as store, scratch_folder() as folder:
        numbers = {key: number for number, key in prepared.keys.items()}
        left = {k: n for k, n in numbers.items() if k in prepared.passing or not store.read(k)}
        announce(len(numbers) - len(left), len(left))
        jobs = map(prepared.job, left.values())
        results = run_jobs(prepared.shared, jobs, len(left), workers, scheduler)
        with (
            closing(results),
            closing(_in_order(prepared, store, {*left}, results, failed)) as done,
        ):
            return _gather(prepared, done, failed, folder)


def _check_cluster(plan: SweepPlan) -> None:
    import_extra("distributed", "cluster")
    if name := min(plan.live, default=""):
        raise InputError(
            f"{name} is asked during each cascade, under one budget, so it cannot run on a "
            f"cluster. Use llm:{name.removeprefix(LIVE)}, which is surveyed first, or run "
            "without --scheduler."
        )


def _in_order(
    prepared: Preparation,
    store: PointStore,
    awaited: set[str],
    results: Iterator[Finished],
    failed: dict[int, str],
) -> Generator[tuple[int, Tables], None, None]:
    """Each point as soon as it is stored, so that gathering goes on beside computing.

    Those that fail are added to `failed`.
    """
    errors, stored = {}, {*prepared.keys.values()} - awaited
    with ExitStack() as bars:
        computed, gathered = (
            bars.enter_context((progress if keys else unwatched)(label, len(keys)))
            for label, keys in (("Computing points", awaited), ("Reading stored points", stored))
        )
        for number, key in prepared.keys.items():
            while key in awaited:
                finished = next(results)
                awaited.remove(finished.key)
                if finished.error:
                    errors[finished.key] = finished.error
                else:
                    lasts = finished.whole and finished.key not in prepared.passing
                    store.put(finished.key, finished.content, lasts)
                computed(1)
            if key in errors:
                failed[number] = errors[key]
            elif content := store.read(key):
                yield number, decode(content)
            else:
                raise InputError(f"Points vanished from {store.folder}. Run the command again.")
            if key in stored:
                stored.remove(key)
                gathered(1)
    next(results, None)  # lets the workers end in good order
    if len(failed) == len(prepared.plan.points):
        raise InputError(f"Every point failed. {failed[min(prepared.keys)]}")


def _gather(
    prepared: Preparation,
    done: Iterator[tuple[int, Tables]],
    failed: Mapping[int, str],
    folder: Path,
) -> Result:
    plan, values = prepared.plan, point_values(prepared.plan)
    files, frames = assemble(values, done, folder)
    verdicts, varying = frames["verdicts"], [axis.key for axis in plan.axes if axis.varies]
    points = values.assign(
        point=values.index,
        status=["failed" if number in failed else "done" for number in values.index],
        error=[failed.get(number, "") for number in values.index],
    )
    findings = plan.kind.findings(verdicts)
    networks = frames["network"].drop(columns=plan.keys)
    tables: dict[str, pd.DataFrame | Path] = {
        **files,
        "points.csv": points.merge(networks, how="left", on="point"),
        "verdicts.csv": verdicts,
        "robustness.csv": robustness_table(verdicts["mind"], findings, plan.design != "grid"),
        "hinges.csv": hinge_table(verdicts, findings, varying, plan.design),
        "sensitivity.csv": sensitivity_table(
            values[varying], _responses(plan, verdicts), plan.design, plan.request.study.seed
        ),
    }
    if key := plan.tipping_key:
        others = [other for other in plan.keys if other != key]
        tables["tipping.csv"] = tipping_table(verdicts, key, others)
    facts = {
        "baseline": ", ".join(verdicts.loc[verdicts["verdict"] == BASELINE, "mind"].unique()),
        "design": plan.design,
        "points": len(plan.points),
        "failed": len(failed),
        "replicates": plan.replicates,
        "keys": {axis.key: axis.description() for axis in plan.axes},
        "tipping_key": plan.tipping_key,
    }
    notes = [*prepared.notes(), *_cautions(prepared, verdicts, failed)]
    if "notes" in frames:
        for note, count in frames["notes"]["note"].value_counts().head(MOST_NOTES).items():
            notes.append(f"At {count:,} of {len(values) - len(failed):,} points: {note}")
    return Result(plan.manifest, tables, notes, facts)


def _responses(plan: SweepPlan, verdicts: pd.DataFrame) -> dict[tuple[str, str], Any]:
    """For each mind and measure, a number for every point of the design."""
    measures = pd.DataFrame(plan.kind.measures(verdicts)).set_index(verdicts["point"])
    return {
        (str(mind), str(name)): own[name].reindex(range(len(plan.points))).to_numpy(float)
        for mind, own in measures.groupby(verdicts["mind"].to_numpy(), sort=False)
        for name in measures
    }


def _cautions(
    prepared: Preparation, verdicts: pd.DataFrame, failed: Mapping[int, str]
) -> Iterator[str]:
    plan = prepared.plan
    if failed:
        yield (
            f"{len(failed):,} of {len(plan.points):,} points failed and are left out of every "
            f"result; points.csv gives each reason. The first: {failed[min(failed)]}"
        )
    if gaps := verdicts.loc[verdicts["gaps"], "point"].nunique():
        yield (
            f"Answers were missing at {gaps:,} points, so a mind has no estimate there, and at "
            "most bounds. These points are computed again next time."
        )
    if plan.replicates == 1:
        yield "With one replicate, intervals leave out the variation between networks."
    scenarios = min(
        len(study_minds.scenarios) for study_minds in prepared.shared.study_minds.values()
    )
    if plan.command == "compare" and min(scenarios, plan.request.study.incidents) < FEW_SCENARIOS:
        yield (
            f"Intervals resample scenarios, and with fewer than {FEW_SCENARIOS} scenarios or "
            "incidents they are too narrow."
        )
