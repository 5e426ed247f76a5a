"""`policies`: every policy against no policy, under every mind."""

from typing import Any

from ...sim.society.history import History
from ..results.result import Result
from ..results.scratch import scratch_folder
from ..study.minds import StudySource
from .policies_choice import choice_tables
from .policies_effects import cautions, control_wins, policy_tables, ranked_part
from .policies_excerpt import Excerpt
from .policies_plan import Experiment
from .policies_timelines import MeanTimelines
from .policies_trials import Trial, follow


def policies(
    study: StudySource = None, /, *, workers: int | None = None, report: bool = True, **keys: Any
) -> Result:
    """Find what each policy does among humans, what each mind claims, and what trusting it costs.

    The arguments are those of `compare`. `policies` may also hold `Policy` objects, and `outcomes`
    `Outcome` objects. `report=False` skips the recommendation, unless a `choice` key is given.
    """
    experiment = Experiment("policies", study, keys)
    plan, excerpt = experiment.plan, Excerpt(experiment.network)
    with scratch_folder() as folder:
        timelines = MeanTimelines(folder, plan.replicates)

        def observe(trial: Trial, history: History) -> None:
            if trial.group is None:
                timelines.add(trial.mind, trial.policy, history.timeline)
                if report:
                    excerpt.add(trial, history)

        measured = follow(plan, experiment.network_of, workers, observe)
        tables = {**policy_tables(measured, plan), **timelines.tables(True), **excerpt.tables()}
        notes = [*measured.notes, *cautions(measured, plan)]
        ranked, choice = ranked_part(measured, plan), plan.study.choice
        is_wanted = choice.points != 0 and (report or choice.points or choice.settings)
        if ranked and is_wanted and (choice.settings or not control_wins(measured)):
            tables |= choice_tables(experiment, ranked.policies, workers, notes)
        notes[:0] = *experiment.network.notes, *plan.notes()
        return Result(experiment.manifest, tables, notes, experiment.facts(measured.minds))
