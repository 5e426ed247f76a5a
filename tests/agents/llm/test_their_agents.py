"""Functions as minds, the coder, and several models in one study."""

import copy
import json
import pickle
import subprocess
import sys
from dataclasses import replace
from os import environ

import pytest

from normcascade.agents import Situation, load_mind
from normcascade.agents.llm.budget import one_budget
from normcascade.agents.llm.minds import SurveyedMind, live_mind
from normcascade.agents.llm.survey import run_survey
from normcascade.experiments import compare, load_study
from normcascade.scenarios import Framing, Gender, InputError, Tie
from normcascade.scenarios.questions import PAPER
from normcascade.scenarios.tables import write_csv
from normcascade.scenarios.vocabulary import ACTIONS

from ...llm_fixtures import estimate_survey, stories
from ...loopback_model import MODEL, LoopbackModel, answer, prompt, says
from .test_store import SURVEY

ACTION_FIELDS = [name for name in PAPER.schema["properties"] if name.endswith("ould")]
SCENARIOS = stories(2)
WITNESS = Situation(SCENARIOS[0], Gender.MALE, Framing.WOULD, Tie.WEAK)
AGENT = 'def reply(text):\n    return \'{"action": "%s"}\'\n'


def neighbour(text):
    if "stranger" in text and "queue 1" in text:
        return "-Hard to say."
    return "I can't believe it. I'd tell everyone." if "friend" in text else "Do nothing."


@pytest.fixture
def coder(server):
    def respond(request):
        return says({"action": "gossip" if "tell everyone" in prompt(request) else "unclear"})

    server.respond = respond
    return MODEL


@pytest.fixture
def scenario_file(tmp_path):
    (tmp_path / "own.csv").write_text("id,text\n0,Sam jumps a queue.\n")
    return tmp_path / "own.csv"


def test_free_text_is_coded_and_what_is_unclear_is_a_gap(server, llm, coder):
    mind = SurveyedMind(neighbour, SCENARIOS, llm(coder=coder))
    assert mind.label == "llm:neighbour"
    assert [mind.covers(scenario, Framing.WOULD) for scenario in SCENARIOS] == [True, False]
    assert mind.decide(replace(WITNESS, tie=Tie.STRONG))["gossip"] == 1
    assert mind.decide(WITNESS)["do_nothing"] == 1
    assert not any("Do nothing." in prompt(request) for request in server.requests)
    assert "2 were left out as unclear" in mind.caveat
    assert "asked about its own reaction" in mind.caveat
    live = live_mind(neighbour, SCENARIOS, llm(coder=coder))
    assert live.decide(replace(WITNESS, scenario=SCENARIOS[1], tie=Tie.STRANGER)) is None


def test_the_users_codes_overrule_the_coders_at_no_cost(server, llm, coder, tmp_path):
    codes = run_survey(neighbour, SCENARIOS, llm(coder=coder)).codes
    write_csv(codes.replace({"unclear": "Stay away", "gossip": "unclear"}), tmp_path / "codes.csv")
    calls = len(server.requests)
    again = run_survey(neighbour, SCENARIOS, llm(coder=coder, codes=tmp_path / "codes.csv"))
    assert set(again.answers["stranger_would"]) == {"do_nothing", "stay_away"}
    assert set(again.answers["strong_would"]) == {""}
    assert len(server.requests) == calls

    (tmp_path / "codes.csv").write_text("text,action\nHm,gossip\nhm.,praise\n")
    with pytest.raises(InputError, match=r"row 3.*codes this text otherwise"):
        run_survey(neighbour, SCENARIOS, llm(coder=coder, codes=tmp_path / "codes.csv"))


def test_a_function_and_its_coder_share_one_cap_and_are_priced(server, llm, coder):
    assert estimate_survey(neighbour, SCENARIOS, llm(coder=coder)).calls == 2 * 24
    assert run_survey(neighbour, SCENARIOS, llm(coder=coder, max_calls=26)).usage.calls == 24
    assert len(server.requests) == 2


def test_a_functions_error_or_prose_is_never_an_action(llm):
    for function, remedy in ((lambda text: 1 / 0, "ZeroDivisionError"), (len, "returned int")):
        with pytest.raises(InputError, match=remedy):
            run_survey(function, SCENARIOS, llm())
    with pytest.raises(InputError, match=r"llm\.coder"):
        run_survey(lambda text: "I would gossip.", SCENARIOS, llm())


def test_an_edited_file_resumes_nothing(llm, tmp_path, scenario_file):
    keys, file = {"scenarios": scenario_file, "store": llm().store}, tmp_path / "agent.py"
    for action in ("gossip", "praise"):
        file.write_text(AGENT % action)
        mind = load_mind(f"live:{file}:reply", max_calls=1, **keys)
        assert mind.decide_all([WITNESS, replace(WITNESS, tie=Tie.STRONG)]) == [{action: 1}, None]
    with pytest.raises(InputError, match=r"llm:agent\.py:reply is surveyed first"):
        load_mind(f"{file}:reply")


def test_a_study_file_finds_its_function_and_a_function_is_a_mind(llm, coder, scenario_file):
    (scenario_file.parent / "agent.py").write_text(AGENT % "stay_away")
    study = scenario_file.with_name("study.toml")
    study.write_text('minds = ["live:agent.py:reply"]\nscenarios = "own.csv"\nincidents = 5\n')
    result = compare(study, llm=llm(), report=False)
    assert set(result.events["action"]) == {"stay_away"}
    assert any(file.endswith("agent.py") for file in result.manifest["inputs"])

    result = compare(study, minds=[neighbour], llm=llm(coder=coder), report=False)
    assert set(result.summary["mind"]) == set(result.codes["mind"]) == {"llm:neighbour"}


def test_each_named_model_has_its_own_server_and_settings(server, llm, scenario_file):
    with LoopbackModel() as other:
        other.respond = lambda request: says(answer(request, "stay_away"))
        server.respond = lambda request: says(answer(request, "praise"))
        result = compare(
            minds=["live:near", "live:far-1.5"],
            scenarios=scenario_file,
            incidents=2,
            report=False,
            llm=llm(temperature=0.5, models={"near": {"model": "openai/a", "exact": True}}),
            **{
                "llm.models.far-1.5.model": "openai/b",
                "llm.models.far-1.5.api_base": other.address,
                "llm.models.far-1.5.temperature": 0,
            },
        )
    assert {(r["model"], r["temperature"]) for r in server.requests} == {("a", 0.5)}
    assert {(r["model"], r["temperature"]) for r in other.requests} == {("b", 0)}
    chosen = set(result.events[["mind", "action"]].itertuples(index=False))
    assert chosen == {("live:near", "praise"), ("live:far-1.5", "stay_away")}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": {"a": {"temprature": 1}}}, "Did you mean 'temperature'"),
        ({"models": {"a": {"samples": 0}}}, r"llm\.models\.a\.samples"),
        ({"models": {"a": {"max_cost": 1}}}, "caps are common"),
        ({"models": {"a": {"api_base": "http://me:secret@127.0.0.1"}}}, "no password"),
        ({"exact": True, "elicit": "stated"}, "Unset one"),
    ],
)
def test_settings_that_cannot_hold_are_refused(keys, message):
    with pytest.raises(InputError, match=message) as caught:
        load_study(llm=keys)
    assert "secret" not in str(caught.value)


def test_a_copy_shares_the_allowance_but_not_the_memory(server, llm):
    mind = live_mind(MODEL, SCENARIOS, llm(exact=True, max_calls=2))
    twin = copy.deepcopy(mind)
    first, later = mind.decide(WITNESS), replace(WITNESS, incident=1)
    assert twin.decide(later) is not None
    assert "You remember" not in prompt(server.requests[1])
    assert mind.decide(later) is None

    revived = pickle.loads(pickle.dumps(mind))
    revived.decide(later)
    assert first.reason in prompt(server.requests[2])
    function = live_mind(lambda text: '{"action": "praise"}', SCENARIOS, llm())
    assert pickle.loads(pickle.dumps(function)).decide(WITNESS) == {"praise": 1}


class Agent:
    def __init__(self, gossip, stops_after=None):
        self.gossip, self.stops_after, self.calls = gossip, stops_after, 0

    def reply(self, text):
        if self.calls == self.stops_after:
            self.stops_after = None
            raise KeyboardInterrupt
        self.calls += 1
        return survey_reply({"gossip": self.gossip, "do_nothing": 100 - self.gossip})


def survey_reply(shares):
    request = {"response_format": {"json_schema": {"schema": PAPER.schema}}, "messages": []}
    return json.dumps(answer(request) | dict.fromkeys(ACTION_FIELDS, shares))


def gossip(agent, settings):
    mind = SurveyedMind(agent.reply, SCENARIOS, settings)
    return mind.table(SCENARIOS[:1], Framing.WOULD).chances[0, 0, 0, ACTIONS.index("gossip")]


def test_a_changed_agent_never_gets_its_predecessors_answers(llm):
    assert [gossip(Agent(share), llm()) for share in (90, 10)] == [0.9, 0.1]
    agent = Agent(90)
    gossip(agent, llm())
    agent.gossip = 30
    assert gossip(agent, llm()) == 0.3


def test_a_named_version_is_reused_and_no_other(llm):
    assert gossip(Agent(90), llm(version="1")) == 0.9
    assert gossip(Agent(10), llm(version=1, offline=True)) == 0.9
    assert gossip(Agent(10), llm(version="2")) == gossip(Agent(10), llm()) == 0.1


def test_an_interrupted_run_resumes_once_and_only_for_the_same_agent(llm):
    agent = Agent(90, stops_after=3)
    with pytest.raises(KeyboardInterrupt):
        gossip(agent, llm())
    assert gossip(Agent(10), llm()) == 0.1
    assert estimate_survey(agent.reply, SCENARIOS, llm()).calls == 1
    resumed = run_survey(agent.reply, SCENARIOS, llm())
    assert (agent.calls, resumed.usage.reused) == (4, 3)
    assert any("was resumed, with 3" in note for note in resumed.notes)
    assert run_survey(agent.reply, SCENARIOS, llm()).usage.reused == 0


def test_batches_and_an_interrupt_after_them_pay_for_nothing_twice(llm):
    agent = Agent(90)
    with pytest.raises(KeyboardInterrupt), one_budget():
        for count in (1, 2):
            run_survey(agent.reply, SCENARIOS[:count], llm())
        raise KeyboardInterrupt
    assert [run_survey(agent.reply, SCENARIOS, llm()).usage.calls for _ in "ab"] == [0, 4]
    assert agent.calls == 8


def test_a_command_runs_a_functions_file_once(llm, tmp_path, scenario_file, capsys):
    file = tmp_path / "agent.py"
    file.write_text(f"print('Loading')\n{AGENT % 'gossip'}")
    compare(
        minds=[f"live:{file}:reply"], scenarios=scenario_file, llm=llm(), report=False, incidents=9
    )
    assert capsys.readouterr().out.count("Loading") == 1


def test_a_killed_run_of_a_file_resumes(llm, tmp_path):
    file = tmp_path / "agent.py"
    file.write_text(
        "import os\ndef reply(text):\n"
        "    if 'queue 1' in text and 'DIE' in os.environ:\n        os._exit(9)\n"
        f"    return {survey_reply('gossip')!r}\n"
    )
    asked = pickle.dumps((f"{file}:reply", SCENARIOS, llm()))
    killed = subprocess.run([sys.executable, "-c", SURVEY], input=asked, env=environ | {"DIE": ""})
    assert killed.returncode == 9
    usage = run_survey(*pickle.loads(asked)).usage
    assert (usage.reused, usage.calls) == (2, 2)


def test_two_projects_files_of_one_name_and_version_share_no_answers(llm, tmp_path):
    def does(folder, action):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "agent.py").write_text(AGENT % action)
        mind = live_mind(f"{tmp_path / folder}/agent.py:reply", SCENARIOS, llm(version="v1"))
        return list(mind.decide(WITNESS))

    assert does("one", "gossip") == does("one", "praise") == ["gossip"]
    assert does("other", "praise") == ["praise"]
