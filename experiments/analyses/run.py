"""`run`: a society over time, under each mind."""

from pathlib import Path
from typing import Any

from ...sim.society.events import EventFile
from ...sim.society.history import History
from ..results.result import Result
from ..results.scratch import scratch_folder
from ..study.minds import StudySource
from .policies_excerpt import Excerpt
from .policies_measured import MINDS, rarity_notes
from .policies_plan import Experiment
from .policies_summaries import MOST_GROUPS, Burdens, summary_table
from .policies_timelines import TIMELINE, MeanTimelines
from .policies_trials import Trial, follow

PEOPLE, EVENTS = "people.parquet", "events.parquet"
# In our tables `mind` names the society, so a person's own mind needs another column.
PEOPLE_COLUMNS = {"mind": "holds", "holds": "node_holds", "replicate": "node_replicate"}


def run(
    study: StudySource = None,
    /,
    *,
    workers: int | None = None,
    report: bool = True,
    events: bool = True,
    **keys: Any,
) -> Result:
    """Follow a society over time under each mind, with the same opportunities and luck.

    The arguments are those of `compare`, and `with_policy` may also be a `Policy` object and
    `outcomes` may hold `Outcome` objects. The timeline and the tables of people and events stay
    in temporary files until they are used or saved.
    `events=False` skips the event log, which is written by one core.
    """
    experiment = Experiment("run", study, keys)
    with scratch_folder() as folder:
        return _run(experiment, folder, workers, report, events)


def _run(
    experiment: Experiment, folder: Path, workers: int | None, report: bool, events: bool
) -> Result:
    plan, steps = experiment.plan, folder / "timeline.parquet"
    means = MeanTimelines(folder, plan.replicates)
    burdens, excerpt = Burdens(), Excerpt(experiment.network)

    def observe(trial: Trial, history: History) -> None:
        burdens.add(trial, history)
        if trial.group is not None:
            return
        names = {"mind": trial.mind, "replicate": trial.replicate}
        timeline.writer(**names)(history.timeline)
        people.writer(**names)(history.people.rename(columns=PEOPLE_COLUMNS))
        means.add(trial.mind, trial.policy, history.timeline)
        if report:
            excerpt.add(trial, history)

    with (
        EventFile(folder / PEOPLE) as people,
        EventFile(folder / EVENTS) as log,
        EventFile(steps) as timeline,
    ):
        measured = follow(plan, experiment.network_of, workers, observe, log if events else None)
    tables = {
        "summary.csv": summary_table(measured),
        TIMELINE: steps,
        **means.tables(False),
        "societies.csv": measured.table(),
        "burden.csv": burdens.group_table(plan.groups),
        "concentration.csv": burdens.concentration_table(),
        PEOPLE: folder / PEOPLE,
        **({EVENTS: folder / EVENTS} if events else {}),
        **excerpt.tables(),
    }
    notes = [*experiment.network.notes, *plan.notes(), *measured.notes]
    notes += rarity_notes(measured, measured.contrast(MINDS))
    notes += [
        f"The attribute {name!r} has over {MOST_GROUPS} values, so burden.csv leaves it out."
        for name in burdens.ungrouped
    ]
    return Result(experiment.manifest, tables, notes, experiment.facts(measured.minds))
