"""The raters' error, by the method of random groups.

The scenarios, with their raters, are dealt into groups, and each society is followed once more on
one group alone, with a human mind that knows only that group's ratings. The groups' results
scatter as those of as many small surveys would.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...agents.human import HumanMind
from ...agents.mind import Mind, ReactionTable
from ...agents.recorded import Floats
from ...scenarios.ratings import Ratings
from ...scenarios.vocabulary import Framing, Scenario
from .policies_plan import Plan

DEALING = 3  # beside the seed, as 2 is for networks

Numbers = tuple[ReactionTable | None, Floats | None]
"""A mind's table and emotions."""


class _Part(Mind):
    """Some rows of a mind's table. A user's own may be unable to give fewer than it first did."""

    def __init__(self, name: str, whole: Numbers, rows: list[int]) -> None:
        self.name, (table, emotions) = name, whole
        rates = None if not table or table.sanction_rates is None else table.sanction_rates[rows]
        self._table = table and ReactionTable(table.chances[rows], rates, table.unanimous)
        self._emotions = None if emotions is None else emotions[rows]

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable | None:
        return self._table

    def emotions(self, scenarios: Sequence[Scenario]) -> Floats | None:
        return self._emotions


def group_plans(plan: Plan) -> list[Plan]:
    count, scenarios, ratings = plan.groups, plan.study_minds.scenarios, _ratings(plan)
    if not count:
        return []
    rng = np.random.default_rng([plan.study.seed, DEALING])
    # The prior rests on every rated scenario, so those outside the study are dealt too.
    own = dict.fromkeys(scenario.key for scenario in scenarios)
    others = [scenario.key for scenario in ratings.scenarios if scenario.key not in own]
    group_of = {
        key: group
        for keys in (own, others)
        for key, group in zip(keys, rng.permutation(len(keys)) % count, strict=True)
    }
    injected = {injection.scenario for injection in plan.study.society.inject}
    everywhere = {scenario.key for scenario in scenarios if scenario.id in injected}

    def places(among: Sequence[Scenario], group: int) -> list[int]:
        return [at for at, s in enumerate(among) if group_of[s.key] == group or s.key in everywhere]

    # Who chose which action is known by scenario only for a user's own survey.
    dealt = np.moveaxis(rng.multinomial(ratings.actions, np.full(count, 1 / count)), -1, 0)
    whole = plan.study_minds
    numbers = {
        mind: (mind.table(scenarios, plan.study.framing), mind.emotions(scenarios))
        for mind in (*whole.minds.values(), *whole.listed.values(), *plan.judges.values())
    }
    parts = [_part(ratings, places(ratings.scenarios, g), own) for g, own in enumerate(dealt)]
    return [_on(plan, places(scenarios, g), part, numbers) for g, part in enumerate(parts)]


def _ratings(plan: Plan) -> Ratings:
    return plan.study_minds.registry.ratings


def _part(ratings: Ratings, rows: list[int], actions: np.ndarray) -> Ratings:
    own = None if ratings.scenario_actions is None else ratings.scenario_actions[:, rows]
    return replace(
        ratings,
        scenarios=tuple(ratings.scenarios[row] for row in rows),
        raters=ratings.raters[:, rows],
        sanctions=ratings.sanctions[:, rows],
        actions=actions if own is None else own.sum(axis=1),
        scenario_actions=own,
    )


def _on(plan: Plan, rows: list[int], ratings: Ratings, numbers: dict[Mind, Numbers]) -> Plan:
    whole = plan.study_minds
    parts = {
        mind: HumanMind(ratings, cloned=mind.cloned)
        if type(mind) is HumanMind and mind.ratings is _ratings(plan)
        else _Part(mind.label, own, rows)
        for mind, own in numbers.items()
    }

    def narrowed(minds: dict[str, Mind]) -> dict[str, Mind]:
        return {name: parts[mind] for name, mind in minds.items()}

    study_minds = replace(
        whole,
        scenarios=tuple(whole.scenarios[row] for row in rows),
        minds=narrowed(whole.minds),
        listed=narrowed(whole.listed),
        registry=replace(whole.registry, ratings=ratings),
    )
    return replace(plan, study_minds=study_minds, judges=narrowed(plan.judges))
