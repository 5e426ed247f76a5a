"""The dry run of a sweep: its size, and what its models would cost."""

from collections import Counter

from ..study.costs import study_costs
from ..study.keys import Study
from .policies_plan import planned_costs
from .sweep_kinds import point_policies
from .sweep_plan import SweepPlan
from .sweep_preparation import minds_name


def sweep_costs(plan: SweepPlan) -> str:
    """Points that share their minds are costed together, as if all were like the largest."""
    replicates: Counter[str] = Counter()
    largest: dict[str, Study] = {}
    for _, study in plan.studies():
        name = minds_name(study, point_policies(study))
        replicates[name] += study.replicates or 1
        largest[name] = max(largest.get(name, study), study, key=_size)
    lines = [f"Points: {len(plan.points):,}, with {replicates.total():,} replicates in all."]
    lines += [f"  {axis.key}: {axis.description()}" for axis in plan.axes]
    if plan.faults:
        lines.append(f"Of these, {len(plan.faults):,} would fail. {min(plan.faults.items())[1]}")
    if len(largest) > 1:
        lines.append(f"The points need {len(largest):,} sets of minds, each costed as if alone:")
    for name, study in largest.items():
        if plan.command == "compare":
            lines.append(study_costs(study, replicates[name] * study.incidents))
        else:
            together = study.model_copy(update={"replicates": replicates[name]})
            lines.append(planned_costs(plan.command, together))
    return "\n".join(lines)


def _size(study: Study) -> float:
    return study.network.people * study.incidents * study.steps * study.society.violation_rate
