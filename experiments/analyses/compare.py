"""`compare`: minds against the baseline, on the same incidents and the same graph."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...agents.human import HumanMind
from ...sim.engine.run import incident_table
from ...sim.society.settings import SocietyKeys
from ..results.result import Result
from ..stats.resampling import FEW_SCENARIOS
from ..study.keys import PolicyKeys, Study
from ..study.minds import StudyMinds, StudySource, make_minds, read_request
from ..survey.coding import code_tables
from .compare_amplification import factor_table, reaction_table, twin_worlds
from .compare_breakdowns import breakdown_table, tail_table
from .compare_fragility import fragility_table
from .compare_paired_runs import PairedRuns, summary_table
from .compare_report_runs import example_tables, gist_table, hearsay_table
from .compare_retelling import retelling_tables
from .compare_sample_error import endless_samples, sample_notes, with_sample_error


def compare(
    study: StudySource = None, /, *, workers: int | None = None, report: bool = True, **keys: Any
) -> Result:
    """Measure how far each mind amplifies sanction cascades, how sure that is, and why.

    `study` is a `Study` or the path of a study file, and `keys` are laid over it. Here `minds` may
    also hold `Mind` objects, and `network` may be a NetworkX graph. `report=False` skips the runs
    that only the report needs. `workers` (all cores by default) never changes a result.
    """
    request = read_request(study, keys)
    study, manifest, network = request.study, request.manifest("compare"), request.network()
    study_minds = make_minds(request, network, modal=True, incidents=request.study.incidents)
    runs = PairedRuns(study_minds.worlds(study, network), study.incidents, study.seed, workers)
    means, twins = runs.means(), twin_worlds(runs)
    limits = endless_samples(runs, means, study.seed)
    summary = with_sample_error(summary_table, means, limits)
    tables = {
        "summary.csv": summary,
        "factors.csv": factor_table(runs, means, twins, limits),
        "breakdowns.csv": breakdown_table(runs, study.pile_on, study.seed),
        "fragility.csv": fragility_table(runs, summary),
        "gists.csv": gist_table(study_minds.scenarios),
        "tails.csv": tail_table(runs),
        "reactions.csv": reaction_table(twins),
        "incidents.parquet": _stacked(
            {
                name: incident_table(runs.worlds[name], runs.incidents, outcomes)
                for name, outcomes in runs.outcomes.items()
            }
        ),
    }
    if logs := {name: o.events for name, o in runs.outcomes.items() if o.events is not None}:
        tables["events.parquet"] = _stacked(logs)
    tables |= retelling_tables(runs, means, study.seed)  # may ask a model, so before the notes
    tables |= code_tables([*study_minds.minds.values(), *study_minds.listed.values()])
    if report:
        tables["hearsay.csv"] = hearsay_table(runs, summary, study)
        tables |= example_tables(runs)
    notes = [
        *network.notes,
        *study_minds.notes(),
        *sample_notes(limits),
        *cautions(runs),
        *unread_keys(study),
    ]
    return Result(manifest, tables, notes, study_facts(runs, study_minds))


def _stacked(by_mind: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(by_mind.values(), ignore_index=True)
    minds = pd.Categorical(list(by_mind), categories=list(by_mind))
    table.insert(0, "mind", pd.Series(minds.repeat([len(frame) for frame in by_mind.values()])))
    return table


def cautions(runs: PairedRuns) -> list[str]:
    notes = [
        f"{name}: answers were missing in {outcomes.gap_margins.any(axis=1).sum():,} of "
        f"{len(outcomes.gap_margins):,} incidents, so it has bounds and no ratio. The lower "
        "bound stops each cascade at its first gap; in the upper one, everybody from there on "
        "gossips."
        for name, outcomes in runs.outcomes.items()
        if outcomes.gap_margins is not None
    ]
    used = min(runs.bootstrap.weights.shape[1], len(runs.incidents.keys))
    if used < FEW_SCENARIOS:
        notes.append(
            f"Intervals resample scenarios, and with only {used} they are too narrow. "
            f"Use at least {FEW_SCENARIOS} scenarios and as many incidents."
        )
    return [*notes, *next(iter(runs.worlds.values())).notes]


def unread_keys(study: Study) -> list[str]:
    others = {*SocietyKeys.model_fields, *PolicyKeys.model_fields}
    plain = Study(setting=study.setting)
    unread = [key for key, value in study if key in others and value != getattr(plain, key)]
    note = f"A comparison does not read {', '.join(unread)}. See the commands run and policies."
    return [note] if unread else []


def study_facts(runs: PairedRuns, study_minds: StudyMinds) -> dict[str, Any]:
    world = next(iter(runs.worlds.values()))
    strong, weak = (world.network.degrees.sum(axis=0) // 2).tolist()
    facts: dict[str, Any] = {
        "baseline": next(iter(runs.worlds)),
        "people": world.network.people,
        "strong_ties": strong,
        "weak_ties": weak,
        "scenarios": len(study_minds.scenarios),
        "single_answers": [
            name
            for name, world in runs.worlds.items()
            if (table := world.tables[-1]) and table.chances.max(axis=-1).min() == 1
        ],
    }
    if isinstance(human := study_minds.baseline, HumanMind):
        facts["raters"] = human.ratings.source
        facts["action_mix_by_scenario"] = human.ratings.scenario_actions is not None
        facts["tolerated_scenarios"] = int(
            human.tolerated(study_minds.scenarios, world.framing).sum()
        )
    return facts
