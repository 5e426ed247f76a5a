"""What became of a society: its timeline, its people, its outcomes and who bore them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...agents.names import instance_from_file, mind_file
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.vocabulary import GENDERS
from ..engine.incidents import words
from ..engine.records import shown_fields
from ..measures import SOCIETY_OUTCOMES, STATUS_HALVES, status_half
from ..network import Network
from .initialisation import stated_genders, tolerated_acts
from .policy_parts import idle_notes
from .submodel import overrides
from .weights import COSTS

if TYPE_CHECKING:
    from .simulation import Simulation


def people_table(simulation: "Simulation") -> pd.DataFrame:
    """A row for each person. `mind` is as it began and `ties` without damage."""
    people, world = simulation.society.people, simulation.world
    names, attributes = world.network.names, world.network.attributes
    labels = pd.Categorical([mind.label for mind in world.minds])
    table = pd.DataFrame(
        {
            "person": np.arange(len(people)),
            **({} if names is None else {"name": names.astype(str)}),
            "mind": labels.take(simulation.first_mind_of).remove_unused_categories(),
            "violator_gender": words(people["gender"], GENDERS),
            **{name: people[name].copy() for name in shown_fields(simulation.layout.person)},
            **{
                name: simulation.society.ledgers[name].copy()
                for name in shown_fields(simulation.layout.ledger)
            },
        },
        copy=False,
    )
    if attributes is not None:
        clashing = {name: f"node_{name}" for name in attributes if name in table}
        attributes = attributes.rename(columns=clashing).reset_index(drop=True)
        table = pd.concat([table, attributes], axis=1)
    return table[people["present"]] if world.removed else table


CONNECTEDNESS = ("least connected", "middle", "most connected")


@dataclass(frozen=True, eq=False)
class History:
    timeline: pd.DataFrame
    people: pd.DataFrame
    network: Network
    """The network at the end."""
    notes: tuple[str, ...]
    gaps: int
    """How many reactions and verdicts a mind gave no answer for."""
    rated: bool
    """Whether people have rated any of the scenarios."""

    @cached_property
    def outcomes(self) -> dict[str, float]:
        """NaN where undefined, and all NaN if there were gaps."""
        return {
            n: np.nan if self.gaps else own.counted(self) for n, own in SOCIETY_OUTCOMES.items()
        }

    def copy(self) -> "History":
        return replace(self, timeline=self.timeline.copy(), people=self.people.copy())


def write_history(simulation: "Simulation") -> History:
    world, timeline, people = simulation.world, simulation.timeline(), people_table(simulation)
    gaps = int(timeline["gaps"].sum())
    rated, _ = tolerated_acts(world.scenarios, world.framing, simulation.registry.ratings)
    notes = tuple(_notes(simulation, gaps))
    return History(timeline, people, simulation.network(), notes, gaps, bool(rated.any()))


def outcomes_of(simulation: "Simulation") -> dict[str, float]:
    """`write_history(simulation).outcomes` without its frames, which take longer than a run."""
    society, world = simulation.society, simulation.world
    tables = np.asarray(society.people), np.asarray(society.ledgers)
    people = {name: table[name] for table in tables for name in table.dtype.names or ()}
    timeline = np.asarray(society.timeline[: simulation.step])
    if world.removed or timeline["gaps"].any():
        return write_history(simulation).outcomes
    rated, _ = tolerated_acts(world.scenarios, world.framing, simulation.registry.ratings)
    past: Any = SimpleNamespace(
        timeline=timeline, people=people, network=simulation.network(), rated=rated.any()
    )
    return {name: own.counted(past) for name, own in SOCIETY_OUTCOMES.items()}


def burden(people: pd.DataFrame, by: str) -> pd.DataFrame:
    """Who bears the sanctions, and who escapes them: by a column of `people`, by "connectedness"
    (thirds by ties) or by "status_half"."""
    if by == "connectedness":
        # Equally connected people stay together, so the thirds may be uneven.
        middle_ranks = (people["ties"].rank().to_numpy() - 0.5) / len(people)
        groups = words((middle_ranks * len(CONNECTEDNESS)).astype(int), CONNECTEDNESS)
    elif by == "status_half":
        groups = words(status_half(people), STATUS_HALVES)
    elif by in people:
        groups = people[by].array
    else:
        raise unknown_name("attribute", by, ["connectedness", "status_half", *people.columns])
    table = people.groupby(pd.Index(groups, name="group"), observed=True, dropna=False).agg(
        people=("person", "size"),
        violations=("violations", "sum"),
        sanctions_received=("sanctions_received", "sum"),
        ostracised=("ostracised", "mean"),
        escaped=("escapes", "sum"),
    )
    received, violations = table["sanctions_received"], table["violations"]
    table.insert(3, "sanctions_per_person", received / table["people"])
    table.insert(4, "sanctions_per_violation", received / violations.where(violations > 0))
    table["escaped"] /= violations.where(violations > 0)
    return table.reset_index()


def _notes(simulation: "Simulation", gaps: int) -> list[str]:
    world, active = simulation.world, simulation.keys.society.active
    notes = idle_notes(simulation.parts, simulation.keys)
    if gaps:
        notes.append(
            f"Reactions or verdicts for which a mind gave no answer: {gaps:,}. What they would "
            "have set off is unknown, so this society has no outcomes, and its timeline shows only "
            "what followed from the answers that came."
        )
    held = np.flatnonzero(np.bincount(simulation.first_mind_of)).tolist()
    for name in active:
        notes += getattr(simulation.keys.society, name).notes(world, held)
    kinds = {name: type(getattr(simulation.keys.society, name)) for name in active}
    moving = [name for name, kind in kinds.items() if overrides(kind, "sanction_odds")]
    for mind, table in ((world.minds[place], world.tables[place]) for place in held):
        if moving and table and (table.unanimous or table.chances.max(axis=-1).min() == 1):
            notes.append(
                f"{mind.label} gives one answer to each question, so the mechanisms that shift "
                f"people's odds ({', '.join(moving)}) cannot change what it does."
            )
    attributes = world.network.attributes
    drawn = int((stated_genders(world.network) < 0).sum())
    if drawn and attributes is not None and "gender" in attributes:
        notes.append(
            "Scenarios are worded for a male or a female violator. People whose `gender` is "
            f"neither got one of the two at random: {drawn:,}."
        )
    return [*world.notes, *notes]


TAKEN = (*SOCIETY_OUTCOMES, *COSTS, "replicate", "mind", "policy")


class Outcome:
    """Subclass this and write `count`."""

    name: str = ""
    """Its name in tables; the class's name if left empty."""
    words: str = ""
    """What a report calls it; its name if left empty."""
    unit: str = ""
    weight: float = 0
    """What one unit of it adds to the cost of a policy. A benefit has a negative weight."""

    @property
    def label(self) -> str:
        return self.name or type(self).__name__

    def count(self, history: History) -> float:
        """From `history.timeline`, `.people`, `.network` and `.outcomes`. NaN where undefined."""
        raise NotImplementedError

    def of(self, history: History) -> float:
        """The count, checked. Like every outcome it is missing if a mind left gaps."""
        if history.gaps:
            return math.nan
        value = self.count(history.copy())
        if not isinstance(value, Real) or math.isinf(value):
            raise InputError(
                f"Outcome {self.label!r} counted {str(value)[:60]!r}. Return one finite number, "
                "or NaN where it is undefined."
            )
        return float(value)


def own_outcomes(given: Iterable[str | Outcome | type[Outcome]]) -> dict[str, Outcome]:
    """By label, from classes, instances and FILE.py:CLASS."""
    outcomes: dict[str, Outcome] = {}
    for outcome in map(_made, given):
        label, weight = outcome.label, outcome.weight
        if label in (*TAKEN, *outcomes):
            raise InputError(f"Two outcomes are called {label!r}. Give yours another `name`.")
        if type(outcome).count is Outcome.count:
            raise InputError(f"Outcome {label!r} counts nothing. Write `count`.")
        if not (isinstance(weight, Real) and math.isfinite(weight)):
            raise InputError(f"Outcome {label!r} has the weight {weight!r}. Give a finite number.")
        outcomes[label] = outcome
    return outcomes


def _made(given: object) -> Outcome:
    if isinstance(given, type) and issubclass(given, Outcome):
        return given()
    if isinstance(given, Outcome):
        return given
    if isinstance(given, str) and (file := mind_file(given)) and file.suffix == ".py":
        return instance_from_file(file, given.rpartition(":")[2], Outcome, "sim")
    raise InputError(
        f"{given!r} is no outcome of your own. Give a subclass of normcascade.sim.Outcome, or "
        "name one as FILE.py:CLASS."
    )
