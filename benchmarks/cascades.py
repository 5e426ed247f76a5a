"""The kernel and `compare` against plain implementations, on one core at 10,000 people.

Each time is the least processor time of several interleaved rounds.
"""

import contextlib
import io
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
from baselines import BareLoop, PlainMesaModel, layered_graph
from cynetdiff.utils import networkx_to_ic_model
from ndlib.models import ModelConfig, epidemics
from scipy.sparse.csgraph import breadth_first_order
from worlds import assemble_world

from normcascade.agents.mind import Mind, ReactionTable
from normcascade.experiments.cli import main
from normcascade.scenarios.vocabulary import ACTIONS, Action
from normcascade.sim.engine.incidents import draw_incidents
from normcascade.sim.engine.run import run_incidents
from normcascade.sim.engine.world import World
from normcascade.sim.settings import Gossip

PEOPLE, ROUNDS = 10_000, 5
FIVE_STRANGERS = {"strong": 0, "weak": 0, "stranger": 5}
Job = tuple[Callable[[], object], int]


def seconds_each(**jobs: Job) -> dict[str, float]:
    """Seconds per unit of work for each (call, units)."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(ROUNDS):
        for name, (call, units) in jobs.items():
            start = time.process_time()
            call()
            best[name] = min(best[name], (time.process_time() - start) / units)
    return best


def kernel(world: World, count: int) -> float:
    """Draw and run incidents; return the mean reach."""
    incidents = draw_incidents(0, count, len(world.scenarios), world.network.people)
    return run_incidents(world, incidents, workers=1).tallies.sizes[:, 2].mean()


def step(model: PlainMesaModel, count: int) -> None:
    for _ in range(count):
        model.step()


def against_plain_code() -> None:
    graph, bare_total = layered_graph(PEOPLE), 0.0
    for mind, plain, fast in (("human", 17_680, 353_600), ("llama-4-scout", 1768, 35_360)):
        world, bare = assemble_world(mind, graph, 0), BareLoop(mind, graph)
        model = PlainMesaModel(mind, PEOPLE)
        times = seconds_each(
            mesa=(partial(step, model, plain), plain),
            bare=(partial(bare.run, plain), plain),
            kernel=(partial(kernel, world, fast), fast),
        )
        bare_total += times["bare"]
        reaches = (
            np.mean(model.datacollector.model_vars["reach"]),
            np.mean([record.reach for record in bare.run(plain)]),
            kernel(world, fast),
        )
        print(
            f"{mind}: kernel {times['kernel'] * 1e6:.2f} us an incident; "
            f"{times['mesa'] / times['kernel']:.0f}x plain Mesa, "
            f"{times['bare'] / times['kernel']:.0f}x the bare loop; "
            "mean reach {:.1f} / {:.1f} / {:.1f}".format(*reaches)
        )
    few, many = 8840, 176_800
    times = seconds_each(few=(partial(command, few), 1), many=(partial(command, many), 1))
    added = (times["many"] - times["few"]) / (many - few)
    print(
        f"compare: {added * 1e6:.1f} us an added incident; "
        f"{bare_total / added:.1f}x the bare loop on both minds"
    )


def command(incidents: int) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        arguments = ["compare", "--no-report", "--workers", "1", "--minds", "llama-4-scout"]
        arguments += ["--set", f"network.people={PEOPLE}", "--set", f"incidents={incidents}"]
        with contextlib.suppress(SystemExit):
            main([*arguments, "--out", folder])


class Gossiper(Mind):
    def table(self, scenarios: list, framing: str) -> ReactionTable:
        chances = np.zeros((len(scenarios), 2, 3, len(ACTIONS)))
        chances[..., ACTIONS.index(Action.GOSSIP)] = 1
        return ReactionTable(chances)


def against_graph_libraries() -> None:
    graph, gossip = layered_graph(PEOPLE), Gossip(credence=1)
    world = assemble_world(Gossiper(), graph, 0, gossip=gossip)
    model, settings = epidemics.IndependentCascadesModel(graph, seed=0), ModelConfig.Configuration()
    for one, other, tie in graph.edges(data="tie"):
        settings.add_edge_configuration("threshold", (one, other), getattr(gossip, tie))
    settings.add_model_initial_configuration("Infected", [0, 1, 2, 3, 4])
    model.set_initial_status(settings)
    matrix, reaches = nx.to_scipy_sparse_array(graph, dtype=float), []

    # With the index type that SciPy wants, so that it converts nothing while timed.
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)

    def ndlib() -> None:
        model.reset([0, 1, 2, 3, 4])
        while (counts := model.iteration(node_status=False)["node_count"])[1]:
            pass
        reaches.append(counts[2])

    times = seconds_each(
        ndlib=(ndlib, 1),
        search=(lambda: [breadth_first_order(matrix, 0, True, False) for _ in range(100)], 100),
        kernel=(partial(kernel, world, 500), 500),
    )
    print(
        f"everyone gossips: kernel {times['kernel'] * 1e6:.0f} us an incident; "
        f"{times['ndlib'] / times['kernel']:.0f}x NDlib; "
        f"{times['kernel'] / times['search']:.2f}x the time of SciPy's search; "
        f"mean reach {np.mean(reaches):.0f} / {kernel(world, 500):.0f}"
    )


def against_cynetdiff() -> None:
    """Independent cascades from five people, which die out or take most of the network."""
    graph = layered_graph(PEOPLE)
    for size, strong, weak, count in (("small", 0.1, 0.02, 20_000), ("large", 0.3, 0.07, 200)):
        keys = {"credence": 1, "strong": strong, "weak": weak}
        world = assemble_world(Gossiper(), graph, 0, gossip=keys, witnesses=FIVE_STRANGERS)
        chances = {(one, other): keys[tie] for one, other, tie in graph.edges(data="tie")}
        nx.set_edge_attributes(copy := graph.copy(), chances, "activation_prob")
        model = networkx_to_ic_model(copy, rng=0)[0]
        seeds = np.random.default_rng(0).integers(PEOPLE, size=(count, 5)).tolist()

        def theirs(model: Any = model, seeds: list[list[int]] = seeds) -> float:
            reach = 0
            for own in seeds:
                model.set_seeds(own)
                model.advance_until_completion()
                reach += model.get_num_activated_nodes()
            return reach / len(seeds)

        times = seconds_each(theirs=(theirs, count), kernel=(partial(kernel, world, count), count))
        print(
            f"{size} cascades: {times['theirs'] / times['kernel']:.1f}x CyNetDiff; "
            f"mean reach {theirs():.0f} / {kernel(world, count):.0f}"
        )


if __name__ == "__main__":
    against_cynetdiff()
    against_plain_code()
    against_graph_libraries()
