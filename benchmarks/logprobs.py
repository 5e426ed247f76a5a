"""Do one call's log probabilities agree with 20 samples of the same question, and at what cost?

python benchmarks/logprobs.py openai/smollm2 http://127.0.0.1:8080/v1
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from normcascade.agents import Situation
from normcascade.agents.llm.budget import Usage
from normcascade.agents.llm.minds import live_mind
from normcascade.agents.llm.settings import LlmSettings
from normcascade.scenarios import Action, Framing, Gender, Scenario, Tie

SAMPLES = 20
STORY = "Sam pushes to the front of a long queue."
SCENARIO = Scenario("own", "queue", "", STORY, STORY)


def live(model: str, settings: LlmSettings) -> tuple[np.ndarray, Usage]:
    mind = live_mind(model, [SCENARIO], settings)
    answers = mind.decide_all([Situation(SCENARIO, Gender.MALE, Framing.WOULD, t) for t in Tie])
    return np.array([[own.get(a, 0) for a in Action] for own in answers]), mind.client.usage


def main(model: str, address: str) -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        keys = {"api_base": address, "store": Path(folder) / "store", "temperature": 1}
        keys |= {"timeout": 600, "concurrency": 1}
        chances, once = live(model, LlmSettings(elicit="logprobs", **keys))
        shares, often = live(model, LlmSettings(samples=SAMPLES, **keys))
    tokens = [usage.input_tokens + usage.output_tokens for usage in (once, often)]
    print(f"{tokens[0] / tokens[1]:.3f} of the tokens")
    for tie, own, sampled in zip(Tie, chances, shares, strict=True):
        by_chance = np.abs(rng.multinomial(SAMPLES, own / own.sum(), 9999) / SAMPLES - own)
        limit = np.quantile(by_chance.sum(axis=1) / 2, 0.95)
        distance = np.abs(sampled - own).sum() / 2
        print(f"{tie}: total variation {distance:.2f}; by chance up to {limit:.2f}, 19 times in 20")


if __name__ == "__main__":
    main(*sys.argv[1:])
