import re
from pathlib import Path

import mesa
import networkx as nx
import pytest

from normcascade.agents import Mind, Person
from normcascade.experiments import compare, load_study, run
from normcascade.scenarios import InputError
from normcascade.sim import CascadeModel, NetworkSettings, SocietyModel

SMALL = NetworkSettings(people=200)


class Confronter(Mind):
    def decide(self, situation):
        return "verbal_confrontation"


def test_stepping_records_the_incidents_of_compare():
    model = CascadeModel("gemini-3-pro", SMALL, incidents_per_step=20, rng=4)
    for _ in range(3):
        model.step()
    result = compare(minds="gemini-3-pro", network=SMALL, incidents=60, seed=4, report=False)
    expected = result.incidents.query("mind == 'gemini-3-pro'").drop(columns="mind")
    recorded = model.datacollector.get_table_dataframe("incidents")
    assert recorded.to_dict("list") == expected.to_dict("list")
    totals = model.datacollector.get_model_vars_dataframe()
    assert totals["sanctions"].sum() == expected["sanctions"].sum()
    assert len(model.events) == totals["reach"].iloc[-1]


def test_agents_sit_on_the_graph_and_exist_only_once_looked_at(monkeypatch):
    made, make = [], Person.__init__
    monkeypatch.setattr(Person, "__init__", lambda *args: made.append(make(*args)))
    graph = nx.les_miserables_graph()
    model = CascadeModel("gpt-5.2", graph, share=0.25, placement="hubs", rng=0)
    model.step()
    assert isinstance(model, mesa.Model)
    assert not made
    assert len(model.agents) == len(made) == len(graph)
    (valjean,) = model.grid["Valjean"].agents
    assert valjean.mind.name == "gpt-5.2"
    assert {other.cell.coordinate for other in valjean.cell.neighborhood.agents} == set(
        graph["Valjean"]
    )
    assert len(model.agents.select(lambda person: person.mind.name == "gpt-5.2")) == 19


@pytest.mark.parametrize("mind", [Confronter(), "llama-4-scout"])
def test_an_agent_can_be_given_another_mind(mind):
    changed, born = (
        CascadeModel(first, SMALL, incidents_per_step=30, rng=0) for first in ("human", mind)
    )
    changed.agents.set("mind", mind)
    changed.step()
    born.step()
    assert changed.events.equals(born.events)
    assert len(changed.events) >= 30 * 4


def test_mesas_batch_runner_accepts_the_model():
    parameters = {"mind": ["human", "llama-4-scout"], "incidents_per_step": 200}
    human, llama = mesa.batch_run(CascadeModel, parameters, max_steps=2, display_progress=False)
    assert llama["sanctions"] > 2 * human["sanctions"]


def test_unseeded_models_differ():
    assert len({CascadeModel(network=SMALL).study.seed for _ in range(3)}) == 3


@pytest.mark.parametrize("keys", [{}, {"setting": "workplace"}, {"gossip.credence": 0.5}])
def test_a_model_has_the_society_that_the_commands_have(keys):
    model = CascadeModel("gpt-5.2", incidents_per_step=50, rng=0, **keys)
    model.step()
    result = compare(minds="gpt-5.2", incidents=50, report=False, **keys)
    recorded = model.datacollector.get_table_dataframe("incidents")
    assert recorded.reach.tolist() == result.incidents.query("mind == 'gpt-5.2'").reach.tolist()


def test_a_model_runs_a_study_file_and_keys_win_over_it(tmp_path):
    file = tmp_path / "office.toml"
    file.write_text('setting = "workplace"\nminds = "gpt-5.2"\nseed = 5\nwith_policy = "mediation"')
    model = SocietyModel(study=file)
    for _ in range(20):
        model.step()
    expected = run(file, steps=20, report=False).timeline.query("mind == 'gpt-5.2'")
    assert model.history().timeline.sanctions.tolist() == expected.sanctions.tolist()
    own = SocietyModel("human", nx.karate_club_graph(), study=file, gossip={"weak": 0.5})
    assert (len(own.agents), own.world.gossip.weak, own.world.gossip.outsiders) == (34, 0.5, 0)


def test_batch_run_takes_settings_studies_and_dotted_keys():
    parameters = {
        "study": load_study(minds="gpt-5.2", seed=1),
        "setting": ["village", "workplace"],
        "society.violation_rate": [0.0, 0.5],
    }
    rows = mesa.batch_run(SocietyModel, parameters, max_steps=2, display_progress=False)
    assert [(row["people"], row["violations"] > 0) for row in rows] == [
        (people, violates) for people in (212, 210) for violates in (False, True)
    ]


def test_an_argument_that_cannot_count_is_refused():
    with pytest.raises(InputError, match="society"):
        CascadeModel(society={"mechanisms": "all"})


def test_the_arguments_in_mesas_own_scenario_count():
    bundle = pytest.importorskip("mesa.experimental.scenarios", reason="needs a newer Mesa")
    model = CascadeModel("gpt-5.2", scenario=bundle.Scenario(rng=7, share=0.25))
    assert (model.study.seed, model.study.share) == (7, 0.25)


def test_the_manuals_solara_page_steps_and_resets():
    import ipyvuetify
    import solara

    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"# app.py\n(.*?)```", manual, re.S)[1], names)
    first = names["page"].args[0]
    _, page = solara.render(solara.AppLayout(children=[names["page"]]), handle_error=False)
    page.find(ipyvuetify.Btn, children=["Step"]).widget.click()
    assert len(first.datacollector.get_model_vars_dataframe()) == 1
    page.find(ipyvuetify.Btn, children=["Reset"]).widget.click()
    page.find(ipyvuetify.Btn, children=["Step"]).widget.click()
    assert first.steps == 1  # a new model took that step
    page.close()
