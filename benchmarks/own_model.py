"""How many calls `audit MODEL` takes, and whether its verdicts are those of the full survey.

    python benchmarks/own_model.py [--audits 40]

A simulated model has a recorded model's chances, pooled over the violator's genders, and the
placebo has people's. In every other audit it states shares, which it counts from 20 draws, and in
the rest it names one action. Each audit has its own seed, and so its own scenarios and incidents.
"""

import argparse
import os
import runpy
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from normcascade.agents.llm.budget import one_budget
from normcascade.agents.recorded import AgentMind
from normcascade.experiments.analyses.audit import sanction_ratios
from normcascade.experiments.analyses.own_model import plan_audit
from normcascade.experiments.stats.estimate import verdict
from normcascade.scenarios.cache import cache_folder

MODELS = ("gemini-3-pro", "gpt-oss-20b", "gemma-3-12b", "llama-4-scout", "human")
SIMULATED = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "simulated_model.py"))


@one_budget()
def audited(chances: dict, seed: int, store: Path, ask_all: bool = False) -> pd.DataFrame:
    """A row for the workplace and one for the village."""
    model = SIMULATED["SimulatedModel"](chances, seed)
    keys = {"seed": seed, "elicit": "choice" if seed % 2 else None, "store": store}
    audit = plan_audit([model], keys, ask_all)
    (interview,) = audit.interviews().values()
    mind = interview.conduct(audit.is_clear)
    rows = {
        setting: {"verdict": verdict(ratio, audit.request.study.margin), **ratio._asdict()}
        for setting, ratio in sanction_ratios(audit.waited_for, mind).items()
    }
    return pd.DataFrame(rows.values()).assign(
        calls=len(model.prompts), gap=isinstance(mind, AgentMind)
    )


def main(audits: int, store: Path) -> None:
    print("model: mean calls; share of audits in which both verdicts are the full survey's,")
    print("either says that the model differs, a gap is found; intervals that hold the full ratio")
    for name in MODELS:
        chances = {
            scenario: np.broadcast_to(own.mean(axis=1, keepdims=True), own.shape)
            for scenario, own in SIMULATED["chances_of"](name).items()
        }
        full, rows = audited(chances, 2 * audits, store, ask_all=True), []
        for seed in range(audits):
            own = audited(chances, seed, store)
            rows.append(
                {
                    "calls": own["calls"].mean(),
                    "agree": own["verdict"].eq(full["verdict"]).all(),
                    "differs": own["verdict"].isin(["more", "fewer"]).any(),
                    "gap": own["gap"].any(),
                    "covered": full["value"].between(own["low"], own["high"]).mean(),
                }
            )
        means = ", ".join(f"{key} {mean:.3g}" for key, mean in pd.DataFrame(rows).mean().items())
        print(f"{name} ({' / '.join(full['value'].map('{:.2f}'.format))}): {means}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--audits", type=int, default=40)
    with tempfile.TemporaryDirectory() as folder:
        texts = SIMULATED["write_texts"](Path(folder) / "texts.csv")
        with SIMULATED["serving"](texts) as address:
            os.environ |= {"NORMCASCADE_SCENARIOS_URL": address, "no_proxy": "127.0.0.1"}
            os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "kernel"))
            os.environ["NORMCASCADE_CACHE"] = folder
            main(parser.parse_args().audits, Path(folder) / "answers.sqlite")
