"""From a study to what it runs: a network, the minds and their cost, scenarios and worlds."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from math import log
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ...agents.human import HUMAN, HumanMind
from ...agents.llm.budget import CostEstimate, approve, one_budget, rehearsal
from ...agents.mind import Mind
from ...agents.names import CORRECTED, LISTED, LIVE, SURVEYED, function_name, is_surveyed
from ...agents.registry import BUNDLED_MINDS, Registry
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.progress import unwatched, watched_by
from ...scenarios.ratings import human_ratings, read_ratings
from ...scenarios.scenario_sets import load_scenarios
from ...scenarios.vocabulary import Scenario
from ...sim.engine.world import MAX_MINDS, World, mixed_minds, shared_scenarios
from ...sim.network import Network
from ...sim.networks.build import build_network
from ...sim.networks.placement import Placement, place
from .file import load_study, on_own_network, study_manifest
from .keys import SourceKeys, Study

if TYPE_CHECKING:
    import networkx as nx

StudySource = Study | str | Path | None
# A rehearsal quadruples its incidents until the minds have made this many decisions.
_REHEARSED_DECISIONS = 10_000


@dataclass(frozen=True, eq=False)
class StudyRequest:
    """A study, with the Python objects that stand in for some of its keys."""

    study: Study
    own_minds: dict[str, Mind] = field(default_factory=dict)
    graph: "nx.Graph | None" = None
    functions: dict[str, Callable[[str], str]] = field(default_factory=dict)
    """Functions from text to text, which are surveyed as models are."""

    def manifest(self, command: str, other_objects: Iterable[str] = ()) -> dict[str, Any]:
        objects = [f"mind {name}" for name in (*self.own_minds, *self.functions)]
        objects += [*([] if self.graph is None else ["the network"]), *other_objects]
        return study_manifest(command, self.study, objects)

    @property
    def network_is_given(self) -> bool:
        """Whether it is the user's own graph or file, and so the same under every seed."""
        return self.graph is not None or bool(self.study.network.file)

    def network(self, seed: int | None = None) -> Network:
        if self.graph is not None:
            from ...sim.networks.graphs import from_networkx

            return from_networkx(self.graph, self.study.network)
        return build_network(self.study.network, self.study.seed if seed is None else seed)


def read_request(study: StudySource, keys: dict[str, Any]) -> StudyRequest:
    """Take a public function's arguments, where minds may be objects and `network` a graph."""
    keys, own_minds, functions = dict(keys), {}, {}
    networkx = sys.modules.get("networkx")  # slow to import, and whoever has a graph has done so
    graph = (
        keys.pop("network")
        if networkx and isinstance(keys.get("network"), networkx.Graph)
        else None
    )

    def name_of(mind: Any) -> Any:
        if isinstance(mind, type) and issubclass(mind, Mind):
            mind = mind()
        if callable(mind) and not isinstance(mind, Mind):
            if functions.setdefault(name := function_name(mind), mind) != mind:
                raise InputError(f"Two functions are called {name!r}. Give each its own name.")
            return SURVEYED + name
        if not isinstance(mind, Mind):
            return mind
        if mind.label == HUMAN or own_minds.setdefault(mind.label, mind) is not mind:
            raise InputError(f"Two minds are called {mind.label!r}. Give each its own `name`.")
        return mind.label

    for key in keys.keys() & {"minds", "baseline"}:
        is_list = isinstance(keys[key], list | tuple)
        keys[key] = [name_of(mind) for mind in keys[key]] if is_list else name_of(keys[key])
    loaded = load_study(study, **keys)
    study = loaded if graph is None else on_own_network(loaded)
    return StudyRequest(study, own_minds, graph, functions)


def is_live(mind: Mind) -> bool:
    """Whether asking it calls a model, as does a user's mind that holds a live one."""
    held = [part for part in vars(mind).values() if isinstance(part, Mind)]
    return any(own.label.startswith(LIVE) for own in (mind, *held))


@dataclass(frozen=True, eq=False)
class StudyMinds:
    """A study's minds, made (and if need be surveyed) once, and the scenarios that all can meet."""

    scenarios: tuple[Scenario, ...]
    minds: dict[str, Mind]
    """By label, the baseline first."""
    listed: dict[str, Mind]
    """By the names in the network's `mind` attribute, if the study asks for that society."""
    registry: Registry
    dropped: int

    @property
    def baseline(self) -> Mind:
        return next(iter(self.minds.values()))

    def notes(self) -> list[str]:
        """What a reader should know. Ask after running, as live minds keep count of failures."""
        minds = [*self.minds.values(), *self.listed.values()]
        notes = [f"{mind.label}: {mind.caveat}" for mind in minds if mind.caveat]
        if self.dropped:
            notes.append(f"Scenarios that some mind lacks, dropped for all: {self.dropped:,}.")
        if not isinstance(self.baseline, HumanMind):
            notes.append(f"The baseline is {self.baseline.label}, not measured human ratings.")
        return notes

    def worlds(self, study: Study, network: Network, seed: int | None = None) -> dict[str, World]:
        """One world for each society, by label, the baseline's first."""
        seed = study.seed if seed is None else seed
        chosen = place(network, study.share, Placement(study.placement), seed)
        societies = {
            label: mixed_minds(mind, self.baseline, chosen) for label, mind in self.minds.items()
        }
        minority = chosen if study.share < 1 else None
        if self.listed:
            places = {name: place for place, name in enumerate(self.listed)}
            mind_of = np.array([places[name] for name in listed_minds(network)], np.uint8)
            societies[LISTED] = tuple(self.listed.values()), mind_of
            others = np.array([mind is not self.baseline for mind in self.listed.values()])
            if minority is None and not others.all():
                minority = others[mind_of]
        rules = study.framing, study.witnesses, study.gossip
        return {
            label: World(network, minds, mind_of, self.scenarios, *rules, minority)
            for label, (minds, mind_of) in societies.items()
        }


class CheckedMinds:
    """A study's minds up to the point where money is spent: all but the surveyed ones, checked."""

    def __init__(self, request: StudyRequest) -> None:
        study = request.study
        registry = replace(study_registry(study), functions=request.functions)
        human = HumanMind(registry.ratings)
        self.offered = registry.scenarios or registry.ratings.scenarios
        rated = tuple(
            scenario for scenario in self.offered if human.covers(scenario, study.framing)
        )
        baseline = study.baseline or (HUMAN if rated else unrated_baseline(study))
        if baseline == HUMAN and rated:
            registry = replace(registry, scenarios=rated)  # a survey pays for these alone
        self.registry = registry
        self.names = [name for name in dict.fromkeys([baseline, *study.minds]) if name != LISTED]
        self.made = {
            name: [request.own_minds[name]] if name in request.own_minds else registry.minds(name)
            for name in self.names
            if name in request.own_minds or not is_surveyed(name)
        }
        shared_scenarios(self.offered, [*chain(*self.made.values())], study.framing)


def unrated_baseline(study: Study) -> str:
    """What stands in for `human` on scenarios that nobody rated."""
    names = [name for name in study.minds if name != LISTED and study.scenarios]
    return min(names, key=lambda name: not name.startswith(CORRECTED), default=HUMAN)


@one_budget()
def make_minds(
    request: StudyRequest, network: Network | None = None, incidents: int = 1
) -> StudyMinds:
    """Make the study's minds.

    Before the first call, every model is checked, and the default cap is applied to the surveys
    and to what `live:` minds would take in so many `incidents`.
    """
    study = request.study
    if any(
        is_surveyed(name) or name.startswith(LIVE) for name in (*study.minds, study.baseline or "")
    ):
        expected = expected_costs(request, network, 1 if study.llm.is_capped else incidents)
        approve(sum(expected.values(), CostEstimate()), study.llm)
    return _made(request, network)


def expected_costs(
    request: StudyRequest, network: Network | None, incidents: int
) -> dict[str, CostEstimate]:
    """By model, from a rehearsal in which stored or typical answers stand in for the calls."""
    count, calls_before = min(incidents, 16), 0
    while True:
        with rehearsal() as budget, watched_by(unwatched):
            minds = _made(request, network)
            surveys = dict(budget.by_model)
            budget.by_model.clear()
            worlds = minds.worlds(request.study, network).values() if network and count else ()
            live = filter(_can_rehearse, worlds)
            decisions = sum(_rehearse(world, request.study.seed, count) for world in live)
        is_enough = count > 16 and decisions > _REHEARSED_DECISIONS
        if count == incidents or not decisions or is_enough:
            break
        count, calls_before = min(4 * count, incidents), budget.expected.calls
    # Each further quadrupling of the incidents is taken to multiply the calls as the last did.
    growth = min(max(budget.expected.calls / max(calls_before, 1), 1), 4)
    times = growth ** log(incidents / count, 4) if count else 0
    return {
        name: surveys.get(name, CostEstimate()) + budget.by_model[name] * times
        for name in {**surveys, **budget.by_model}
    }


def study_costs(study: Study, incidents: int) -> str:
    """A line for each model, if each society meets so many `incidents`."""
    request = StudyRequest(study)
    expected = expected_costs(request, request.network(), incidents)
    lines = [f"{model}: {estimate}" for model, estimate in expected.items()]
    if study.llm.retell and any(estimate.calls for estimate in expected.values()):
        lines.append(
            "The cost of retelling depends on how much a model gossips, which only its answers "
            "can tell. For a closer estimate, try it first with --max-calls 30."
        )
    return "\n".join(lines) or "The study calls no model and costs nothing."


def _can_rehearse(world: World) -> bool:
    """A mind of the user's own may call anything, so it is never asked in a rehearsal."""
    from ...agents.llm.minds import LiveMind

    asked = [m for m in world.minds if m.table(world.scenarios[:1], world.framing) is None]
    return bool(asked) and all(
        isinstance(m, LiveMind) and m.client.budget.rehearsing for m in asked
    )


def _rehearse(world: World, seed: int, count: int) -> int:
    """Ask what `compare` would of a world's live minds. Returns the number of decisions."""
    from ...agents.llm.minds import LiveMind
    from ...sim.engine.incidents import draw_incidents
    from ...sim.engine.run import run_incidents

    incidents = draw_incidents(seed, count, len(world.scenarios), world.network.people)
    events = run_incidents(world, incidents).events
    assert events is not None
    retellers = [mind for mind in world.minds if isinstance(mind, LiveMind) and mind.retells]
    if retellers:
        controls = (
            m.hearing_the_original() if m in retellers else m for m in cast(Any, world.minds)
        )
        run_incidents(replace(world, minds=tuple(controls)), incidents)
        retellers[0].wrongness([*filter(None, events["message"].dropna().unique())])
    return len(events)


def _made(request: StudyRequest, network: Network | None) -> StudyMinds:
    study, checked = request.study, CheckedMinds(request)
    listed_names = sorted(set(listed_minds(network))) if LISTED in study.minds else []
    if len(listed_names) > MAX_MINDS:
        raise InputError(f"The network names over {MAX_MINDS} minds. Is `mind` the right column?")
    registry, offered = checked.registry, checked.offered
    made = {name: checked.made.get(name) or registry.minds(name) for name in checked.names}
    minds: dict[str, Mind] = {}
    for name in made:
        for mind in made[name]:
            label = mind.label
            if label in minds and name.lower() != label:
                label = name if len(made[name]) == 1 else f"{label} ({name})"
            minds.setdefault(label, mind)
    listed = {name: _listed_mind(name, minds, registry) for name in listed_names}
    scenarios = shared_scenarios(offered, [*minds.values(), *listed.values()], study.framing)
    return StudyMinds(scenarios, minds, listed, registry, len(offered) - len(scenarios))


def study_scenarios(keys: SourceKeys) -> tuple[Scenario, ...]:
    return load_scenarios(keys.scenarios, keys.mapping) if keys.scenarios else ()


def study_registry(study: Study) -> Registry:
    """What makes minds for the study's ratings, scenarios and LLM settings."""
    ratings = read_ratings(study.ratings, study.mapping) if study.ratings else human_ratings()
    return Registry(ratings, study_scenarios(study), study.llm)


def _listed_mind(name: str, minds: dict[str, Mind], registry: Registry) -> Mind:
    """A network is data: it may not run code, spend money or read files that the study does not."""
    if mind := minds.get(name) or minds.get(name.lower()):
        return mind
    if name.lower() in BUNDLED_MINDS:
        return registry.mind(name)
    remedy = "List any other mind in `minds` too, and name it as results do."
    known = dict.fromkeys([*minds, *BUNDLED_MINDS])
    raise unknown_name("mind in the network:", name, known, remedy)


def listed_minds(network: Network | None) -> list[str]:
    if network is None or network.attributes is None or "mind" not in network.attributes:
        raise InputError(
            f"The mind {LISTED!r} needs a `mind` attribute on the network's people. Add that "
            "column to network.nodes."
        )
    return [str(name) or HUMAN for name in network.attributes["mind"].astype(object).fillna("")]
