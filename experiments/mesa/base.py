"""What the Mesa models share: a world, and its people as agents on a graph that may be edited."""

import inspect
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import count, product
from typing import Any

import mesa
import networkx as nx
import numpy as np
import pandas as pd
from mesa.discrete_space import Network as NetworkSpace

from ...agents.mind import Mind
from ...agents.person import Person
from ...agents.registry import Registry
from ...scenarios.errors import InputError
from ...scenarios.vocabulary import TIES
from ...sim.engine.world import World
from ...sim.network import NO_TIE, Network, tidied, tie_between, with_ties
from ...sim.networks.graphs import node_names, to_networkx
from ..study.keys import Study

EDITABLE = {"propensity": (0, np.inf), "reputation": (0, 1)}
ARGUMENTS = ("mind", "network", "setting", "share", "placement", "framing", "witnesses", "gossip")
ARGUMENTS += ("scenarios", "society", "policy")


class Drawing:
    """A network as a NetworkX graph that a user may edit, and those edits back as arrays."""

    def __init__(self, network: Network) -> None:
        self.network, self.graph = network, to_networkx(network)
        self.numbers = {node: number for number, node in enumerate(self.graph)}
        """Of the people who are there. A newcomer never takes a number that was used."""
        self._ties = {node: self._row(node) for node in self.graph}
        self._attributes = self._read_attributes()

    def _row(self, node: Hashable) -> dict[Hashable, dict[str, Any]]:
        return {other: dict(edge) for other, edge in self.graph.adj[node].items()}

    def _read_attributes(self) -> dict[Hashable, dict[str, Any]]:
        return {
            node: {key: value for key, value in own.items() if pd.api.types.is_scalar(value)}
            for node, own in self.graph.nodes(data=True)
        }

    def remove(self, node: Hashable) -> None:
        """At once, so that a node of the same name would be a newcomer."""
        self.graph.remove_nodes_from([node])
        del self.numbers[node]
        self._ties.pop(node)

    def follow(self, network: Network) -> set[Hashable]:
        """Redraw the ties that differ in `network`, and return the nodes at their ends."""
        ties = self.network.ties(), network.ties()
        codes = [(one * network.people + other) * 2 + strong for one, other, strong in ties]
        self.network, names, ends = network, node_names(network), set[Hashable]()
        for code in np.setxor1d(*codes, assume_unique=True).tolist():
            one, other = divmod(code // 2, network.people)
            ends.update(pair := (names[one], names[other]))
            if (tie := tie_between(network, one, other)) == NO_TIE:
                self.graph.remove_edge(*pair)
            else:
                self.graph.add_edge(*pair, tie=TIES[tie].value)
        self._ties |= {node: self._row(node) for node in ends}
        return ends

    def read_edits(self, state: Iterable[str]) -> tuple[set[Hashable], dict[Hashable, Any]] | None:
        """Bring `network` up to the graph. Returns the nodes whose ties changed and those whose
        `mind` did, or None if nothing was edited. A refused edit leaves everything as it was.
        `state` names what belongs to a person, and not to their node."""
        graph, attributes, old = self.graph, self._read_attributes(), self._attributes
        changed = {node for node, row in graph.adjacency() if row != self._ties.get(node)}
        if not changed and attributes == old:
            return None
        for name, (node, own) in product(state, attributes.items()):
            if pd.notna(value := own.get(name)) and value != old.get(node, {}).get(name):
                raise InputError(
                    f"The {name} of node {node!r} cannot count. Delete it, and set person.{name}."
                )
        newcomers = [node for node in graph if node not in self.numbers]
        numbers = {node: number for node, number in self.numbers.items() if node in graph}
        numbers |= {node: number for number, node in enumerate(newcomers, self.network.people)}
        network = tidied(self.network, self.network.people + len(newcomers))
        network = with_ties(network, dict(self._edited_ties(network, numbers, changed)))
        names = [*node_names(self.network), *newcomers]
        if newcomers and (network.names is not None or names != list(range(len(names)))):
            network = replace(network, names=np.fromiter(names, object))
        if attributes != old:
            table = pd.DataFrame(list(attributes.values()), [numbers[node] for node in attributes])
            table = table.reindex(range(network.people))
            network = replace(network, attributes=table if len(table.columns) else None)
        self.network, self.numbers, self._attributes = network, numbers, attributes
        self._ties = {n: self._row(n) if n in changed else self._ties[n] for n in graph}
        minds = {node: own["mind"] for node, own in attributes.items() if "mind" in own}
        return changed, {n: mind for n, mind in minds.items() if mind != old.get(n, {}).get("mind")}

    def _edited_ties(
        self, network: Network, numbers: dict[Hashable, int], changed: set[Hashable]
    ) -> Iterator[tuple[tuple[int, int], int]]:
        """Cut all ties of the changed and the departed, then make those that the graph has."""
        source, target, _ = network.ties()
        kept = [number for node, number in numbers.items() if node not in changed]
        cut = ~(np.isin(source, kept) & np.isin(target, kept))
        yield from (
            (pair, NO_TIE) for pair in zip(source[cut].tolist(), target[cut].tolist(), strict=True)
        )
        for node, other, edge in self.graph.edges(changed, data=True):
            if node == other or edge.get("tie") not in TIES[:NO_TIE] or "weight" in edge:
                raise InputError(
                    f"The edge from {node!r} to {other!r} cannot count. An edge joins two people, "
                    'and has tie="strong" or tie="weak" in place of a weight.'
                )
            one, another = sorted((numbers[node], numbers[other]))
            yield (one, another), TIES.index(edge["tie"])


def latest(column: str, model: "WorldModel") -> float:
    """A reporter for the data collector. A lambda could not be pickled."""
    return model.totals[column]


class WorldModel(mesa.Model):
    """A Mesa model over a `World`.

    `graph`, `grid` and the agents are made on first use, so a run that only steps has no Python
    object per person. Edits to them count from the next step.
    """

    person_class: type[Person] = Person
    personal: tuple[str, ...] = ()
    """The state that a person shows as attributes."""

    def __init__(self, world: World, study: Study, registry: Registry) -> None:
        self._drawing: Drawing | None = None
        self._space: NetworkSpace | None = None
        self._persons: dict[Hashable, Person] | None = {}  # Mesa's own set-up must not make them
        self._last_id = 0
        super().__init__(rng=study.seed)
        self._persons, self._named_minds = None, {mind.label: mind for mind in world.minds}
        self.world, self.study, self._registry = world, study, registry
        self.totals: dict[str, float] = {}
        for mind in world.minds:
            mind.reset()

    def __setattr__(self, name: str, value: Any) -> None:
        # A user's subclass may keep its arguments under these names.
        if name in ARGUMENTS and type(self).__module__.startswith(__package__ or ""):
            remedy = "Use model.agents.set('mind', ...)" if name == "mind" else "Make a new model"
            raise InputError(f"Setting {name} cannot count once a model is made. {remedy}.")
        super().__setattr__(name, value)

    def _network(self) -> Network:
        return self.world.network

    def _adopt(self, world: World) -> None:
        self.world = world

    @property
    def graph(self) -> nx.Graph:
        """The network as it stands, with a `tie` attribute on each edge."""
        return self._drawn().graph

    def _drawn(self) -> Drawing:
        self._drawing = self._drawing or Drawing(self._network())
        return self._drawing

    @property
    def grid(self) -> NetworkSpace:
        persons = self._populate()
        if self._space is None:
            # Mesa 3.5 would otherwise compute a spring layout: 11 s for 2,000 people.
            lays_out = "layout" in inspect.signature(NetworkSpace).parameters
            options: dict[str, Any] = {"layout": None} if lays_out else {}
            self._space = NetworkSpace(self.graph, capacity=1, random=self.random, **options)
            for node, person in persons.items():
                self._space[node].add_agent(person)  # pyright: ignore[reportArgumentType]
        return self._space

    @property
    def agents(self) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        self._populate()
        return super().agents

    @property
    def agents_by_type(self) -> Any:
        self._populate()
        return super().agents_by_type

    @property
    def agent_types(self) -> list[type]:
        return list(self.agents_by_type)

    def remove_all_agents(self) -> None:
        self._populate()
        super().remove_all_agents()

    def register_agent(self, agent: Any) -> None:
        super().register_agent(agent)
        # Mesa 3.3 counts outside the model, and so would start again in a copy.
        agent.unique_id = self._last_id = max(agent.unique_id, self._last_id + 1)

    def _populate(self) -> dict[Hashable, Person]:
        drawing = self._drawing
        if drawing and len(drawing.graph) != len(drawing.numbers):
            self._apply_edits()
        if self._persons is None:
            self._persons = {}
            for number in list(self._drawn().numbers.values()):
                self.person_class(self, number, None)
        return self._persons

    def admit(self, person: Person, number: int | None) -> tuple[int, Hashable]:
        """The number and node of an agent that is being made. Without a number it is a newcomer."""
        persons, drawing = self._persons, self._drawn()
        if number is None:
            persons = self._populate()
            node = next(name for name in count(drawing.network.people) if name not in drawing.graph)
            drawing.graph.add_node(node)
            persons[node] = person
            self._apply_edits()
            return drawing.numbers[node], node
        node = number if drawing.network.names is None else drawing.network.names[number]
        if persons is None or node in persons or drawing.numbers.get(node) != number:
            raise InputError(f"The number {number} is not free. Add a newcomer by Person(model).")
        persons[node] = person
        return number, node

    def dismiss(self, person: Person) -> None:
        """Take a person and their ties away."""
        persons, node = self._persons or {}, person.node
        if persons.get(node) is person:
            self.deregister_agent(persons.pop(node))
            if node in self._drawn().numbers:
                self._drawn().remove(node)
            self._reconnect([node])

    def _apply_edits(self) -> None:
        """Make the world what the graph has become."""
        drawing = self._drawing
        if not (drawing and (edits := drawing.read_edits(EDITABLE.keys() & self.personal))):
            return
        (changed, minds), world, network = edits, self.world, drawing.network
        removed = tuple(sorted({*range(network.people)} - {*drawing.numbers.values()}))
        mind_of = np.pad(world.mind_of, (0, network.people - len(world.mind_of)))
        self._adopt(replace(world, network=network, mind_of=mind_of, removed=removed))
        if (persons := self._persons) is not None:
            for node in [node for node in persons if node not in drawing.numbers]:
                persons[node].remove()
            for node in [node for node in drawing.numbers if node not in persons]:
                self.person_class(self, drawing.numbers[node], None)
        self._reconnect(changed)
        for node, mind in minds.items():
            self.give_mind(drawing.numbers[node], mind)

    def _reconnect(self, nodes: Iterable[Hashable]) -> None:
        """Bring these nodes' cells up to the graph, if somebody has looked at the grid."""
        space: Any = self._space
        if space is None:
            return
        cells, graph, nodes = space._cells, self.graph, list(nodes)
        for node in nodes:
            if node not in cells and node in graph:
                cells[node] = space.cell_klass(node, capacity=1, random=self.random)
                cells[node].add_agent((self._persons or {})[node])
        for node in (node for node in nodes if node in cells):
            cell, wanted = cells[node], set(graph.adj.get(node, ()))
            for other in wanted ^ set(cell.connections):
                for one, another in ((cell, cells[other]), (cells[other], cell)):
                    (one.connect if other in wanted else one.disconnect)(another)
            if node not in graph:
                del cells[node]
        vars(space).pop("all_cells", None)

    def _begin_step(self) -> None:
        self._apply_edits()
        if len(self.world.removed) == self.world.network.people:
            raise InputError("Everybody has been removed. Add somebody by Person(model).")

    def give_mind(self, person: int, mind: Mind | str) -> None:
        """Let a person hold another mind from now on."""
        if isinstance(mind, str):
            if mind not in self._named_minds:
                self._named_minds[mind] = self._registry.mind(mind)
            mind = self._named_minds[mind]
        if not isinstance(mind, Mind):
            raise InputError(f"{mind!r} is no mind. Give an instance of Mind, or a mind's name.")
        if mind not in self.world.minds:
            world = self.world.with_minds([mind])
            mind.reset()
            self._named_minds.setdefault(mind.label, mind)
            self._adopt(replace(world, network=self._network(), mind_of=world.mind_of.copy()))
        self.world.mind_of[person] = self.world.minds.index(mind)

    def write(self, person: Person, name: str, value: Any) -> bool:
        """Set a person's state, and say whether `name` is any."""
        if name == "gender":  # a society reads it from the node
            self.graph.nodes[person.node][name] = value
        if name in EDITABLE and type(person) is Person:
            raise InputError(
                f"Incidents leave no trace here, so {name} cannot count. Use SocietyModel."
            )
        return False

    def __getstate__(self) -> dict[str, Any]:
        # Cells refer to each other too deeply to be copied, and are quickly made again.
        inherited: Any = super().__getstate__()
        return inherited | {"_space": None}
