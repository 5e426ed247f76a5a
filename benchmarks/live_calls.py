"""The calls and cost of live models: how they grow with people, and how well they are foretold.

    python benchmarks/live_calls.py

Requests go through LiteLLM to a loopback server that bills by a real tokenizer. It plays people or
a recorded model, by drawing each action from that mind's overall rates for the tie.
"""

import hashlib
import json
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from normcascade.agents import load_mind
from normcascade.agents.llm.provider import count_tokens
from normcascade.agents.llm.situations import TIE_WORDS
from normcascade.experiments import compare
from normcascade.experiments.study.minds import expected_costs, read_request
from normcascade.scenarios import Action, Framing
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.scenario_sets import load_scenarios

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from loopback_model import MODEL, LoopbackModel, Response, answer, prompt, says

INPUT_PRICE, OUTPUT_PRICE = 1, 5
TRIAL = 30
MINDS = ("human", "gpt-5.2", "llama-4-scout")
# The kind of mind, its llm keys, and the study's.
STUDIES: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "survey": ("llm", {}, {"incidents": 50}),
    "shared": ("live", {}, {"incidents": 400}),
    "shared, 100 times the people": ("live", {}, {"incidents": 400, "network.people": 20_000}),
    "shared, online": ("live", {}, {"incidents": 60, "setting": "online"}),
    "retelling": ("live", {"retell": True}, {"incidents": 200}),
    "exact": ("live", {"exact": True}, {"incidents": 30}),
}


@cache
def rates(mind: str) -> np.ndarray:
    """[tie, action]"""
    loaded = load_mind(mind)
    scenarios = [s for s in human_ratings().scenarios if loaded.covers(s, Framing.WOULD)]
    table = loaded.table(scenarios, Framing.WOULD)
    assert table is not None
    return table.chances.mean(axis=(0, 1))


def reply(request: dict[str, Any], mind: str) -> Response:
    asked = prompt(request)
    rng = np.random.default_rng([*hashlib.sha256(asked.encode()).digest(), request.get("seed", 0)])
    ties = [f"The actor is {words}" in asked for words in TIE_WORDS.values()]
    found = answer(request)
    if "action" in found:
        chances = rates(mind)[ties.index(True)]
        found["action"] = str(rng.choice(list(Action), p=chances / chances.sum()))
    for field in found.keys() & {"message", "reason"}:
        found[field] = (
            f"I saw what they did there, and it was not fair to us. {rng.integers(10**9)}"
        )
    response = says(found)
    response.body["usage"] = {
        "prompt_tokens": sum(count_tokens(message["content"]) for message in request["messages"]),
        "completion_tokens": count_tokens(json.dumps(found)),
    }
    return response


def measure(mind: str, kind: str, llm: dict[str, Any], keys: dict[str, Any]) -> str:
    bills = []

    def respond(request: dict[str, Any]) -> Response:
        sent, received = (response := reply(request, mind)).body["usage"].values()
        bills.append((sent * INPUT_PRICE + received * OUTPUT_PRICE) / 1e6)
        return response

    with LoopbackModel() as server, tempfile.TemporaryDirectory() as folder:
        server.respond, scenarios = respond, Path(folder, "scenarios.csv")
        texts = [f'{s.id},"{s.male_text}","{s.female_text}"' for s in load_scenarios("bundled")[:8]]
        scenarios.write_text("\n".join(["id,male_text,female_text", *texts]))
        llm = llm | {"api_base": server.address, "store": Path(folder, "answers.sqlite")}
        llm |= {"input_price": INPUT_PRICE, "output_price": OUTPUT_PRICE}
        keys = keys | {"minds": [f"{kind}:{MODEL}"], "scenarios": scenarios, "llm": llm}
        request = read_request(None, keys)

        def expected() -> float:
            by_model = expected_costs(request, request.network(), keys["incidents"])
            return sum(estimate.known_cost for estimate in by_model.values())

        unseen = expected()
        compare(**keys | {"llm": llm | {"max_calls": TRIAL}}, report=False)
        tried = sum(bills) + expected()
        compare(**keys | {"llm": llm | {"max_cost": 100}}, report=False)
    return (
        f"{len(bills):,} calls; expected over real cost {unseen / sum(bills):.2f}, and "
        f"{tried / sum(bills):.2f} after a trial of {TRIAL} calls"
    )


if __name__ == "__main__":
    for name, study in STUDIES.items():
        for mind in MINDS[: 1 if name == "survey" else None]:
            print(f"{name}, {mind}: {measure(mind, *study)}", flush=True)
