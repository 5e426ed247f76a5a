"""Messages, personas and templates in a live agent's prompt, and `llm.retell`."""

import re
from dataclasses import replace

import networkx as nx
import pytest

from normcascade.agents import Mind, Reaction, Situation
from normcascade.agents.llm.minds import live_mind
from normcascade.experiments import compare, load_result, load_study, run
from normcascade.experiments.analyses.stories import kept
from normcascade.experiments.study.minds import study_costs
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.scenarios import Framing, Gender, InputError, Tie

from ...llm_fixtures import stories
from ...loopback_model import MODEL, prompt, says

SCENARIOS, LIVE = stories(1), f"live:{MODEL}"
WITNESS = Situation(SCENARIOS[0], Gender.MALE, Framing.WOULD, Tie.WEAK)
HEARER = replace(WITNESS, hop=1, message="Tom is vile.", teller=7, teller_tie=Tie.STRONG, step=3)


def storyteller(change):
    """Retells by `change`. Each "!" makes the act a grade worse, and "..." makes it no news."""

    def respond(request):
        pattern = r'(?:You saw this: |What happened: |you: "|Account: ")(.*?)"?$'
        known = re.search(pattern, prompt(request), re.MULTILINE)[1]
        saw, grade = "You saw it" in prompt(request), min(5, 2 + known.count("!"))
        action = (
            "gossip" if saw or "!" in known else "do_nothing" if "..." in known else "stay_away"
        )
        return says({"action": action, "message": change(known), "wrongness": grade})

    return respond


@pytest.fixture
def study(tmp_path, llm):
    file = tmp_path / "scenarios.csv"
    file.write_text(
        "scenario_set,id,text\nnormreact,1,Sam jumps a queue\nnormreact,2,Kim steals pens\n"
    )
    keys = {"minds": [LIVE], "scenarios": file, "incidents": 30, "network": {"people": 60}}
    return FORMER_RULES | keys | {"llm": llm(retell=True, retell_hops=2)}


def test_a_hearer_gets_the_words_and_with_retell_nothing_else(server, llm):
    for keys in ({}, {"retell": True}, {"retell": True, "exact": True}):
        server.script = [says({"action": "praise", "reason": "So."})]
        live_mind(MODEL, SCENARIOS, llm(**keys)).decide(HEARER)
    beside, alone, exact = map(prompt, server.requests)
    for asked in (beside, alone, exact):
        assert 'a close friend or relative of yours, tells you: "Tom is vile."' in asked
        assert ("jumps queue" in asked) == ("So far" in asked) == (asked is beside)
    assert "At time step 3, person 7," in exact


def test_a_persona_column_and_a_template_reach_the_model(server, llm, tmp_path, study):
    template = tmp_path / "prompt.txt"
    template.write_text("Day {step} in Leeds, for {attributes}. {scenario}")
    graph = nx.complete_graph(6)
    nx.set_node_attributes(graph, {0: "a baker", 1: "a baker", 2: "a vicar"}, "persona")
    nx.set_node_attributes(graph, 40, "age")
    compare(**study | {"network": graph, "llm": llm(template=template)}, report=False)
    personas = {request["messages"][0]["content"] for request in server.requests}
    assert personas == {
        f"Answer as {p}." for p in ("a baker", "a vicar", "an ordinary member of a community")
    }
    assert all(re.match("Day 1 in Leeds.*age: 40.* (Sam|Kim)", prompt(r)) for r in server.requests)
    assert all(prompt(request).count("- gossip:") == 1 for request in server.requests)
    template.write_text("{scenario} {mood}")
    with pytest.raises(InputError, match=r"\{mood\}.*\{attributes\}"):
        live_mind(MODEL, SCENARIOS, llm(template=template))


def test_faithful_retelling_adds_exactly_nothing(server, study):
    server.respond = storyteller(lambda known: known)
    result = compare(**study, report=False)
    factors = result.retelling.set_index("factor")
    assert list(factors.loc["retelling", ["ratio", "ratio_low", "ratio_high"]]) == [1, 1, 1]
    assert list(result.drift.iloc[0][["hop", "wrongness_change", "kept"]]) == [1, 0, 1]


def test_a_story_that_grows_is_measured_by_hop_and_quoted(server, study, tmp_path):
    server.respond = storyteller(lambda known: known.replace("Sam", "<b>He") + "!")
    result = compare(**study)
    drift, factors = result.drift.set_index("hop"), result.retelling.set_index("factor")["ratio"]
    assert list(drift["wrongness_change"][:3]) == [1, 2, 2]  # and then word for word
    assert 2 / 3 < drift["kept"][1] < 1
    total = result.summary.query("mind == @LIVE and outcome == 'sanctions'")["ratio"].item()
    assert factors["retelling"] > 1.5
    assert factors["first_reactions"] * factors["retelling"] == pytest.approx(total)
    chain = result.chains.query("chain == 1")
    assert [text.count("!") for text in chain["text"][:4]] == [0, 1, 2, 2]

    page = (result.save(tmp_path / "out") / "report.html").read_text()
    assert "&lt;b&gt;He jumps a queue!!" in page
    assert "times as many sanctions as it does on the original" in page
    calls = len(server.requests)
    assert load_result(tmp_path / "out").rerun().drift.equals(result.drift)
    assert len(server.requests) == calls


def test_a_story_that_fades_lowers_amplification(server, study):
    server.respond = storyteller(lambda known: "Somebody was rude...")
    result = compare(**study, report=False)
    assert result.retelling.set_index("factor")["ratio_high"]["retelling"] < 1
    assert result.drift["kept"][0] == 0


def test_the_dry_run_foretells_the_calls_whatever_the_population(server, study, tmp_path, llm):
    server.respond, calls = storyteller(lambda known: f"{known}!"), []
    for people in (60, 3000):
        settings = llm(retell=True, retell_hops=2, store=tmp_path / f"{people}.sqlite")
        keys = study | {"network": {"people": people}, "llm": settings}
        said = study_costs(load_study(**keys), study["incidents"])
        server.requests.clear()
        compare(**keys, report=False)
        calls.append(len(server.requests))
        assert 0.5 < int(re.search(r"Expect (\d+) calls", said)[1]) / calls[-1] < 2
    assert calls[1] <= 1.25 * calls[0]


def test_a_retelling_that_fails_is_a_gap(server, llm):
    server.script = [says({"action": "gossip"}), says({"message": "I can't help with that."})]
    assert live_mind(MODEL, SCENARIOS, llm(retell=True)).decide(WITNESS) is None


@pytest.mark.parametrize("exact", [False, True])
def test_stories_are_retold_over_time(server, study, llm, exact):
    respond = storyteller(lambda known: f"{known}!")
    server.respond = lambda r: says(
        respond(r).body["choices"][0]["message"]["content"][:-1] + ', "reason": "So."}'
    )
    keys = {
        "network": {"people": 20, "strong_degree": 2, "weak_degree": 4},
        "society": {"violation_rate": 0.05},
        "steps": 3,
        "replicates": 1,
    }
    events = run(**study | keys | {"llm": llm(retell=True, exact=exact)}).events
    told = events.query("mind == @LIVE and action == 'gossip' and hop < 4")
    assert told["hop"].max() > 0
    assert (told["message"].str.count("!") == told["hop"] + 1).all()


def test_a_python_minds_words_are_measured_without_a_model(study):
    class Whisperer(Mind):
        def decide(self, situation):
            heard = situation.message or situation.scenario.male_text
            return Reaction("gossip", message=heard.split(" ", 1)[-1])

    result = compare(**study | {"minds": [Whisperer]}, report=False)
    assert result.drift["kept"][0] == pytest.approx(2 / 3)
    assert result.drift["wrongness"].isna().all()
    assert "retelling" not in result.tables
    assert kept("Tom jumps the queue.", "TOM jumped it") == 2 / 3
