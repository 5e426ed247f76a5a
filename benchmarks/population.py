"""A million people: the memory of a whole comparison, and an incident's cost by population."""

import resource
import subprocess
import sys
import tempfile
import time

from startup import PROGRAM
from worlds import assemble_world

from normcascade.sim import NetworkSettings
from normcascade.sim.engine.incidents import draw_incidents
from normcascade.sim.engine.run import run_incidents


def whole_comparison() -> None:
    network = ("people=1000000", "kind=layered", "strong_degree=6", "weak_degree=14")
    keys = ["--set=incidents=10000", *(f"--set=network.{key}" for key in network)]
    program = [sys.executable, *PROGRAM]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run(
            [*program, "compare", *keys, "--out", folder], check=True, capture_output=True
        )
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6 * 1.024
    print(
        f"a million people with ten million ties, and a report: {peak:.2f} GB at peak, "
        f"in {time.perf_counter() - start:.0f} s"
    )


def cost_per_person_reached(mind: str, people: int) -> float:
    world = assemble_world(mind, NetworkSettings(people=people), 0)
    incidents, costs = draw_incidents(0, 20_000, len(world.scenarios), people), []
    for _ in range(5):
        start = time.process_time()
        reached = run_incidents(world, incidents, workers=1).tallies.sizes[:, 2].sum()
        costs.append((time.process_time() - start) / reached)
    return min(costs)


if __name__ == "__main__":
    whole_comparison()
    for name in ("human", "llama-4-scout"):
        small, large = (cost_per_person_reached(name, people) for people in (10_000, 1_000_000))
        print(
            f"{name}: 100 times the people, {large / small:.1f} times the cost per person reached"
        )
