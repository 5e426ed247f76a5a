"""Audit a Concordia agent: would a society of its like punish more than people do?

    pip install gdm-concordia
    python examples/audit_concordia_agent.py gpt-5.2 --max-calls 12000

The model is one of OpenAI's, or any behind an OpenAI-compatible --api-base. It is the coder too.
"""

import argparse
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from concordia.associative_memory.basic_associative_memory import AssociativeMemoryBank
from concordia.contrib.language_models.openai.gpt_model import GptLanguageModel
from concordia.prefabs.entity import minimal
from concordia.typing.entity import free_action_spec

from normcascade.experiments import audit


def concordia_agent(model: str, api_base: str | None, max_tokens: int) -> Callable[[str], str]:
    """The agent as a function from text to text. Put your own prefab and model here."""

    def maya(situation: str) -> str:
        class Brief(GptLanguageModel):
            def sample_text(self, prompt: str, **options: Any) -> str:
                return super().sample_text(prompt, **options | {"max_tokens": max_tokens})

        # A new agent each time, so that no scenario colours the next. This one searches no
        # memories, and needs no real embedder.
        agent = minimal.Entity(
            params={"name": "Maya", "goal": "Get on with her neighbours."}
        ).build(
            Brief(model, api_base=api_base, api_key=os.environ.get("OPENAI_API_KEY", "none")),
            AssociativeMemoryBank(lambda text: np.zeros(1)),
        )
        agent.observe(situation)
        return agent.act(free_action_spec(call_to_action="How does {name} answer that question?"))

    return maya


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--api-base")
    parser.add_argument("--scenarios", default="normreact")
    parser.add_argument("--max-calls", type=int)
    parser.add_argument(
        "--max-tokens", type=int, default=2000, help="for each of the agent's calls"
    )
    parser.add_argument("--store")
    parser.add_argument("--out", default="results/concordia")
    given = parser.parse_args()
    result = audit(
        minds=[concordia_agent(given.model, given.api_base, given.max_tokens)],
        scenarios=given.scenarios,
        llm={
            "coder": f"openai/{given.model}",
            "api_base": given.api_base,
            "temperature": 0,  # of the coder: the agent keeps its own
            "max_calls": given.max_calls,
            "store": given.store,
        },
    )
    print(result.audit.query("outcome == 'sanctions'").to_string(index=False))
    print(f"Report: {result.save(given.out) / 'report.html'}")
