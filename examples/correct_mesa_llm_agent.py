"""Give mesa-llm agents corrected reactions: the correction picks the action, their model the words.

    pip install mesa-llm
    python examples/correct_mesa_llm_agent.py openai/gpt-5.2

For your own scenarios, give the corrected.csv of `normcascade correct` as --mind, or else
corrected:llm:MODEL, which asks the model about any text.
"""

import argparse

import mesa
from mesa_llm.llm_agent import LLMAgent
from mesa_llm.memory.st_memory import ShortTermMemory
from mesa_llm.reasoning.cot import CoTReasoning

from normcascade.agents import Mind, Situation, load_mind
from normcascade.scenarios import Action, Framing, Gender, Scenario, Tie, load_scenarios


class Neighbour(LLMAgent):
    def __init__(
        self, model: mesa.Model, mind: Mind, tie: Tie, llm: str, api_base: str | None
    ) -> None:
        super().__init__(model, CoTReasoning, llm, "You live in a small town.", api_base=api_base)
        self.memory = ShortTermMemory(self, display=False)
        self.mind, self.tie = mind, tie

    def choose(self, scenario: Scenario) -> Action:
        """The mind gives chances, and the draw is this simulation's own."""
        chances = self.mind.decide(Situation(scenario, Gender.MALE, Framing.WOULD, self.tie))
        if not isinstance(chances, dict):
            raise SystemExit(f"{self.mind.label} has no prediction for scenario {scenario.id}.")
        return self.random.choices(list(chances), list(chances.values()))[0]

    def witness(self, scenario: Scenario) -> None:
        action, story = self.choose(scenario), scenario.text(Gender.MALE)
        self.memory.add_to_memory("action", {"saw": story, "did": action.value})
        words = ""
        if action == Action.GOSSIP:
            reply = self.llm.generate(f"You saw this: {story} Tell a neighbour, in one sentence.")
            words = reply.choices[0].message.content
            self.send_message(words, list(self.model.agents))
        print(f"{self.unique_id} ({self.tie}): {action} {words}".strip())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--api-base")
    parser.add_argument("--mind", default="corrected:gpt-5.2")
    parser.add_argument("--scenarios", default="normreact")
    parser.add_argument("--people", type=int, default=9)
    given = parser.parse_args()
    town, mind, ties = mesa.Model(rng=1), load_mind(given.mind), list(Tie)
    for number in range(given.people):
        Neighbour(town, mind, ties[number % len(ties)], given.model, given.api_base)
    town.agents.do("witness", load_scenarios(given.scenarios)[0])
