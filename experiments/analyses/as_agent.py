"""Does a model act as it answers? It is asked as a witness and as a hearer, in the very prompts
that live agents get, and its reactions are set beside its survey answers."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, cast
from zlib import crc32

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...agents.llm.functions import Model
from ...agents.llm.minds import SharingMind
from ...agents.llm.settings import LlmSettings
from ...agents.mind import Situation
from ...agents.recorded import ROLES, AnswerArrays, Floats
from ...scenarios.answers import as_answers, with_text_hashes
from ...scenarios.cells import as_cell
from ...scenarios.vocabulary import (
    ACTIONS,
    FRAMINGS,
    GENDERS,
    IS_SANCTION,
    TIES,
    Action,
    Framing,
    Gender,
    Scenario,
    Tie,
)
from ..stats.estimate import Estimate

# The number of sanctions in a cascade depends on these two chances alone.
CHANCES = {"sanction": np.array(IS_SANCTION), "gossip": np.equal(ACTIONS, Action.GOSSIP)}
SAMPLE = 24
"""How many scenarios are tried, each at one tie, to see whether there is a gap."""
FALSE_ALARMS, LEAST_GAP = 0.05, 0.1
GAP_COLUMNS = ["role", "chance", "survey", "agent", "gap", "gap_low", "gap_high", "scenarios"]


def asked_gender(scenario: Scenario) -> Gender:
    """An agent meets each scenario in one wording, the same in every audit."""
    return GENDERS[crc32(scenario.id.encode()) % len(GENDERS)]


class Agent:
    """Asks a model what it does itself, and keeps the answers."""

    def __init__(
        self, model: Model, scenarios: Sequence[Scenario], settings: LlmSettings, framing: Framing
    ) -> None:
        self.live = SharingMind(model, scenarios, settings).hearing_the_original()
        self._framing, self._rows = framing, dict[tuple[Scenario, str], dict[str, str]]()

    def try_sample(self, scenarios: Sequence[Scenario]) -> None:
        self._ask(
            (place, own, TIES[place % len(TIES)]) for place, own in enumerate(scenarios[:SAMPLE])
        )

    def ask(self, scenarios: Sequence[Scenario]) -> None:
        self._ask((place, own, tie) for (place, own), tie in product(enumerate(scenarios), TIES))

    def _ask(self, cases: Iterable[tuple[int, Scenario, Tie]]) -> None:
        # The hearer is the first to be told, when nobody but the teller has reacted.
        situations = [
            Situation(own, asked_gender(own), self._framing, tie, hop, earlier, person=place)
            for place, own, tie in cases
            for hop, earlier in enumerate([{}, {Action.GOSSIP: 1}])
        ]
        for at, found in zip(situations, self.live.decide_all(situations), strict=True):
            if chances := cast(dict[str, float] | None, found):
                column, role = f"{at.tie}_{at.framing}", ROLES[at.hop]
                self._rows.setdefault((at.scenario, role), {}).update(
                    {column: str(max(chances, key=chances.__getitem__))},
                    **{f"{column}_chances": as_cell(chances)},
                )

    @property
    def answers(self) -> pd.DataFrame:
        """In the layout of answers.csv, with the role as the `wording`."""
        rows = [
            {
                "model": self.live.client.name,
                "scenario_set": scenario.scenario_set,
                "scenario": scenario.id,
                "violator_gender": asked_gender(scenario).value,
                "wording": role,
                **cells,
            }
            for (scenario, role), cells in self._rows.items()
        ]
        return with_text_hashes(as_answers(pd.DataFrame(rows)), self.live.scenarios.values())


def gap_table(survey: pd.DataFrame, agent: pd.DataFrame, framing: Framing) -> pd.DataFrame:
    """For each role and chance, the agent's less the survey's, on the same questions.

    The four intervals hold together 19 times in 20. A gap is `clear` if its interval excludes 0,
    and it is large enough to matter.
    """
    rows, question = [], ["scenario_set", "scenario", "violator_gender"]
    for role in ROLES:
        own = agent[agent["wording"] == role]
        acted = AnswerArrays(own)
        said = AnswerArrays(survey.merge(own[question]), list(acted.places))
        pair = [one.mean(one.actions)[:, FRAMINGS.index(framing)] for one in (said, acted)]
        for chance, actions in CHANCES.items():
            rows.append((role, chance, *_paired(pair[0] @ actions, pair[1] @ actions)))
    table = pd.DataFrame(rows, columns=GAP_COLUMNS)
    gap = Estimate.from_columns(table, "gap")
    return table.assign(clear=(gap.sign != 0) & (gap.value.abs() >= LEAST_GAP))


def _paired(said: Floats, acted: Floats) -> tuple[Any, ...]:
    """Both means, their gap with its interval, and the scenarios, from [scenario, tie] chances."""
    known = np.isfinite(said + acted)
    ties = known.sum(axis=1)
    if (count := np.count_nonzero(ties)) < 2:
        return *[np.nan] * 5, count

    def by_scenario(values: Floats) -> Floats:
        return values.sum(axis=1, where=known)[ties > 0] / ties[ties > 0]

    gaps = by_scenario(acted - said)
    variance = gaps.var(ddof=1)
    if np.isin(acted[known], (0, 1)).all():
        # A few single choices can all agree by chance. So the variance gains half a pair that
        # differs each way (Agresti and Min 2005), and is at least that of draws from the survey.
        drawn = by_scenario(said * (1 - said)) / ties[ties > 0]
        variance = max(variance + 1 / count, drawn.mean())
    tail = FALSE_ALARMS / (2 * len(ROLES) * len(CHANCES))
    reach = stdtrit(count - 1, 1 - tail) * np.sqrt(variance / count)
    ends = np.clip([gaps.mean() - reach, gaps.mean() + reach], -1, 1)
    return by_scenario(said).mean(), by_scenario(acted).mean(), gaps.mean(), *ends, count
