"""Whether `fit` recovers hidden values, and how fast: python benchmarks/fit_coverage.py"""

import time

import numpy as np
import pandas as pd

from normcascade.experiments import compare, fit

STRONG, WEAK = "gossip.strong", "gossip.weak"
RANGES = {STRONG: (0, 1), WEAK: (0, 0.3)}
# The keys to find, how many cascades are seen, the least reach of one that is seen, and the trials.
CASES = [
    ([STRONG], 3000, 0, 20),
    ([STRONG], 300, 0, 20),
    ([STRONG], 1000, 10, 20),
    ([STRONG, WEAK], 3000, 0, 10),
]


def trial(seed: int, keys: list[str], count: int, least: int) -> dict[str, float]:
    """The hidden society has its own values, network and seed, and a sample of it is seen."""
    rng = np.random.default_rng(seed)
    hidden = {key: rng.uniform(0.2, 0.6) * RANGES[key][1] for key in keys}
    cascades = compare(minds="human", incidents=20_000, seed=seed, report=False, **hidden).incidents
    seen = cascades.query(f"mind == 'human' and reach >= {least}").sample(count, random_state=seed)
    start = time.process_time()
    result = fit(seen[["reach", "depth"]], vary={key: RANGES[key] for key in keys}, workers=1)
    found, truth = result.fit, list(hidden.values())
    return {
        "covered": ((found["value_low"] <= truth) & (found["value_high"] >= truth)).mean(),
        "width": (found["value_high"] - found["value_low"])[0],
        "said to fit": result.manifest["facts"]["fits"],
        "good fit": result.manifest["facts"]["verdict"] == "good fit",
        "seconds": time.process_time() - start,
    }


def main() -> None:
    for keys, count, least, trials in CASES:
        found = pd.DataFrame(trial(seed, keys, count, least) for seed in range(1, trials + 1))
        figures = ", ".join(f"{name} {mean:.3g}" for name, mean in found.mean().items())
        case = f"{' and '.join(keys)} from {count:,} cascades of reach {least} or more"
        print(f"{case}: {figures}, widest {found['width'].max():.3g}", flush=True)


if __name__ == "__main__":
    main()
