"""Violations that happen for certain: who commits what."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from ...scenarios.errors import InputError
from ..engine.draws import Draws
from ..engine.records import Records
from ..engine.world import World
from .settings import Injection
from .state import MAX_INJECTIONS, STEP, Person

INJECTION = 24  # a purpose of draws


class Injections:
    def __init__(self, draws: Draws) -> None:
        self.draws = draws
        self.planned: dict[int, list[tuple[int, int]]] = defaultdict(list)
        """By step, each person and scenario."""

    def add(self, injection: Injection, world: World, people: Records[Person]) -> None:
        planned = self.planned[injection.step]
        if len(planned) == MAX_INJECTIONS:
            raise InputError(f"A step takes at most {MAX_INJECTIONS:,} injected violations.")
        draws = self.draws.within(STEP, injection.step).within(INJECTION, len(planned))
        person = _find_person(world, people, injection.person, draws)
        planned.append((person, _find_scenario(world, injection.scenario, draws)))

    def due(self, step: int) -> Iterator[tuple[np.uint64, int, int]]:
        """The key, the person and the scenario of each."""
        repeats = Counter[tuple[int, int]]()
        for person, scenario in self.planned.pop(step, ()):
            repeats[person, scenario] += 1
            draws = self.draws.within(STEP, step)
            for number in (person, scenario, repeats[person, scenario]):
                draws = draws.within(INJECTION, number)
            yield np.uint64(draws.key), person, scenario


def _find_person(world: World, people: Records[Person], who: str, draws: Draws) -> int:
    """A hub or a newcomer is one in the network without damage, so the same under every policy."""
    present, names = np.flatnonzero(people["present"]), world.network.names
    ties = people["ties"][present]
    match who.strip().lower():
        case "random":
            return int(present[draws.pick(INJECTION, 0, len(present))])
        case "hub":
            return int(present[ties.argmax()])
        case "newcomer":
            return int(present[np.where(ties > 0, ties, len(people)).argmin()])
    if names is None and who.isdecimal() and int(who) in present:
        return int(who)
    called = [] if names is None else [str(name) for name in names[present]]
    if who in called:
        return int(present[called.index(who)])
    example = f"a name such as {called[0]!r}" if called else f"a number such as {present[-1]}"
    raise InputError(
        f"Nobody to inject is called {who!r}. Give hub, newcomer, random or {example}."
    )


def _find_scenario(world: World, scenario: str | None, draws: Draws) -> int:
    ids = [known.id for known in world.scenarios]
    if scenario is None:
        return draws.pick(INJECTION, 1, len(ids))
    if scenario not in ids:
        raise InputError(
            f"The scenario {scenario!r} cannot be injected: it is not among the {len(ids):,} that "
            f"every mind of the study can react to. Give one of their ids, such as {ids[0]!r}."
        )
    return ids.index(scenario)
