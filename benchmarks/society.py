"""A society with every mechanism on: the compiled path against a Python mind, and its memory.

Times are processor time for a whole run with its history, on one core, after compilation.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from worlds import assemble_world

from normcascade.agents.human import HumanMind
from normcascade.agents.mind import Choice, Mind, ReactionTable, Situation
from normcascade.agents.registry import Registry
from normcascade.scenarios.vocabulary import ACTIONS, GENDERS, TIES, Framing, Scenario
from normcascade.sim.engine.world import World
from normcascade.sim.networks.settings import NetworkSettings
from normcascade.sim.society.events import EventFile, Sink
from normcascade.sim.society.history import History, write_history
from normcascade.sim.society.policies import POLICIES
from normcascade.sim.society.settings import SocietyKeys
from normcascade.sim.society.simulation import Simulation, finished

EVERY_POLICY = "+".join(name for name in POLICIES if name != "nobody_reacts")
SOCIETIES = {
    "nine mechanisms": ("memory,second_order,authority,learning", None),
    "every mechanism": ("all,stakes", None),
    "every mechanism and policy": ("all,stakes", EVERY_POLICY),
}
REGISTRY = Registry()
SCENARIOS = HumanMind().ratings.scenarios


class InPython(Mind):
    """A mind's mean chances from a dictionary: about the least work that a Python mind can do."""

    def __init__(self, name: str) -> None:
        self.source = Registry().mind(name)
        self.chances = self.source.table(SCENARIOS, Framing.WOULD).chances
        self.choices = {
            (SCENARIOS[row].id, GENDERS[gender], TIES[tie]): {
                action: chance
                for action, chance in zip(
                    ACTIONS, self.chances[row, gender, tie].tolist(), strict=True
                )
                if chance
            }
            for row, gender, tie in np.ndindex(self.chances.shape[:3])
        }

    def decide(self, situation: Situation) -> Choice:
        return self.choices[situation.scenario.id, situation.violator_gender, situation.tie]

    def emotions(self, scenarios: Sequence[Scenario]) -> np.ndarray | None:
        return self.source.emotions(scenarios)


class AsTable(InPython):
    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        return ReactionTable(self.chances)


def followed(world: World, society: str, steps: int = 365, events: Sink | None = None) -> History:
    mechanisms, policy = SOCIETIES[society]
    keys = SocietyKeys.model_validate({"steps": steps, "society": {"mechanisms": mechanisms}})
    return write_history(finished(Simulation(world, keys, 0, 0, policy, REGISTRY, events=events)))


def timed(mind: Mind, society: str, rounds: int) -> tuple[float, History]:
    world, times = assemble_world(mind, NetworkSettings(people=10_000), 0), []
    followed(world, society, 2)
    for _ in range(rounds):
        start = time.process_time()
        history = followed(world, society)
        times.append(time.process_time() - start)
    return min(times), history


def speed(name: str, society: str) -> None:
    fast, compiled = timed(AsTable(name), society, 5)
    slow, asked = timed(InPython(name), society, 2)
    assert compiled.timeline.equals(asked.timeline), "the two paths ran different societies"
    print(
        f"{name}, {society}, 10,000 people for 365 steps "
        f"({compiled.timeline['reach'].sum():,} events): "
        f"compiled {fast:.3f} s, round by round {slow:.1f} s, {slow / fast:.0f}x"
    )


def memory(name: str, society: str) -> None:
    world = assemble_world(name, NetworkSettings(people=100_000), 0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "events.parquet"
        with EventFile(path) as file:
            followed(world, society, events=file.writer(mind=name))
        rows, size = pq.read_metadata(path).num_rows, path.stat().st_size
    usage = resource.getrusage(resource.RUSAGE_SELF)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{name}, {society}, 100,000 people for 365 steps: "
        f"peak {peak / 1e6:.0f} MB, with "
        f"{rows:,} events streamed to {size / 1e6:.0f} MB, in {usage.ru_utime:.0f} s"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        memory(*sys.argv[1:])
    else:
        for mind, society in product(("human", "llama-4-scout"), list(SOCIETIES)[1:]):
            # Each in a process of its own, for its own peak.
            subprocess.run([sys.executable, __file__, mind, society], check=True)
        for mind, society in product(("human", "gpt-5.2"), SOCIETIES):
            speed(mind, society)
