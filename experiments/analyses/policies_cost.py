"""What a society cost, by the study's weights, per 1,000 people and step."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...sim.society.history import History, write_history
from ...sim.society.policy_parts import Part
from ...sim.society.simulation import Simulation
from ...sim.society.weights import COSTS, PARTS, TERMS
from .policies_plan import Plan


def upkeep(parts: Iterable[Part], steps: int) -> float:
    return sum(
        part.upkeep
        * getattr(part, "strength", 1)
        * (min(part.stop or steps, steps) - max(part.start, 1) + 1)
        / steps
        for part in parts
        if part.upkeep
    )


def _costs(plan: Plan, policy: str, timeline: Any, own: Iterable[float]) -> dict[str, float]:
    parts = dict.fromkeys(PARTS, 0.0) | {"upkeep": upkeep(plan.policies[policy], len(timeline))}
    thousands = np.sum(timeline["people"]) / 1000
    for name, term in TERMS.items():
        if weight := getattr(plan.study.weights, name):
            parts[term.part] += weight * np.sum(timeline[term.column]) / thousands
    counts = zip(plan.outcomes.values(), own, strict=True)
    extra = sum(outcome.weight * count for outcome, count in counts if outcome.weight)
    parts["cost"] = sum(parts.values()) + extra
    return dict.fromkeys(parts, np.nan) if np.any(timeline["gaps"]) else parts


def measure(plan: Plan, policy: str, history: History) -> list[float]:
    """Each of `plan.measures`."""
    own = [outcome.of(history) for outcome in plan.outcomes.values()]
    costs = _costs(plan, policy, history.timeline, own)
    return [*history.outcomes.values(), *(costs[name] for name in COSTS), *own]


def cost_alone(plan: Plan, policy: str, simulation: Simulation) -> float:
    """Of a finished simulation. Writing its history would take longer than running it."""
    if any(outcome.weight for outcome in plan.outcomes.values()):
        return measure(plan, policy, write_history(simulation))[plan.measures.index("cost")]
    timeline = simulation.society.timeline[: simulation.step]
    return _costs(plan, policy, timeline, [0] * len(plan.outcomes))["cost"]
