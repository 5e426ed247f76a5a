import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from normcascade.agents import Mind
from normcascade.agents.human import HumanMind
from normcascade.agents.mind import ReactionTable
from normcascade.experiments import audit, compare, load_result, load_study
from normcascade.experiments.analyses.audit import read_plan, sanction_ratios
from normcascade.experiments.analyses.overturning import harsher
from normcascade.experiments.report import summary_of
from normcascade.scenarios import InputError
from normcascade.scenarios.vocabulary import ACTIONS, Action

from ...command_line import status
from ...llm_fixtures import llm, server  # noqa: F401
from ...loopback_model import MODEL, answer, says

EXAMPLES = Path(__file__).parents[3] / "examples"
SETTINGS = ["workplace", "village", "online"]
RATIOS = ["ratio", "ratio_low", "ratio_high"]
VILLAGE = {"setting": "village", "incidents": 1768}
TINY = {"setting": "village", "incidents": 60, "network.people": 60}
SURVEYED = {
    "ratings": EXAMPLES / "workplace_survey.csv",
    "scenarios": str(EXAMPLES / "workplace_scenarios.csv"),
}
GOSSIP, BLOW = map(ACTIONS.index, (Action.GOSSIP, Action.PHYSICAL_CONFRONTATION))


class Altered(Mind):
    """People's own chances, with a planted change."""

    def __init__(self, name, change=lambda chances, framing: chances, most=10**6):
        self.name, self.change, self.people = name, change, HumanMind()
        self.known = {scenario.key for scenario in self.people.ratings.scenarios[:most]}

    def covers(self, scenario, framing):
        return scenario.key in self.known and self.people.covers(scenario, framing)

    def table(self, scenarios, framing):
        return ReactionTable(self.change(self.people.table(scenarios, framing).chances, framing))


def scaled(factor):
    return lambda chances, framing: harsher(chances, np.array([factor]))[0]


def moved(chances, source, target):
    chances = chances.copy()
    chances[..., target] += chances[..., source]
    chances[..., source] = 0
    return chances


def hard_on_men(chances, framing):
    return np.stack([scaled(1.5)(chances[:, 0], framing), chances[:, 1]], axis=1)


def rows(result, outcome="sanctions"):
    return result.audit[result.audit["outcome"] == outcome].set_index("mind")


def words(result, folder):
    page = (result.save(folder / "page") / "report.html").read_text(encoding="utf-8")
    return re.sub(r"<style.*?</style>|<[^>]+>", " ", page, flags=re.S)


@pytest.fixture(scope="module")
def planted():
    minds = [
        Altered("placebo"),
        Altered("trifle", scaled(1.02)),
        Altered("harsh", scaled(1.5)),
        Altered("mild", scaled(0.5)),
        Altered("would only", lambda c, framing: scaled(1.5 if framing == "would" else 1)(c, 0)),
        Altered("violent", lambda c, _: moved(c, ACTIONS.index(Action.STAY_AWAY), BLOW)),
        Altered("silent", lambda c, _: moved(c, GOSSIP, ACTIONS.index(Action.STAY_AWAY))),
        Altered("sexist", hard_on_men),
        Altered("brief", scaled(1.5), most=40),
    ]
    return audit(minds=minds, workers=1, **VILLAGE)


def test_placebos_are_the_same_and_planted_effects_are_found(planted):
    verdicts = rows(planted)["verdict"][["placebo", "trifle", "harsh", "mild"]]
    assert verdicts.tolist() == ["same", "same", "more", "fewer"]
    assert not rows(planted)["runaway"].any()
    assert rows(planted)["overturned_by"][["harsh", "mild"]].tolist() == ["", ""]


def test_a_verdict_that_hangs_on_the_question_or_the_weights_says_so(planted):
    causes = rows(planted)["overturned_by"]
    assert causes["would only"] == "framing=should"
    assert causes["violent"].startswith("weighted by harm")
    assert rows(planted, "harm").loc["violent", "verdict"] == "more"


def test_an_assumption_that_is_named_overturns_the_verdict_in_a_comparison(planted):
    """A mind that never gossips is like people only where gossip hardly travels."""
    silent = rows(planted).loc["silent"]
    assert silent["verdict"] == "same"
    changes = silent["overturned_by"].split("; ")[-1]
    keys = dict(change.split("=") for change in changes.split(", "))
    assert all(key.startswith(("gossip", "witnesses", "network")) for key in keys)
    mind = Altered("silent", lambda c, _: moved(c, GOSSIP, ACTIONS.index(Action.STAY_AWAY)))
    summary = compare(minds=[mind], report=False, **VILLAGE | keys).summary
    assert summary.query("mind == 'silent' and outcome == 'sanctions'")["ratio_low"].item() < 0.9


def test_the_summary_counts_the_models_that_differ_and_blames_gossip_only_if_it_is_so(planted):
    differing = rows(planted)["verdict"].isin(["more", "fewer"]).sum()
    assert (
        summary_of(planted).answer[0]
        == f"Of 9 models, {differing} differ clearly from people in simulated societies."
    )


def test_the_simulated_corner_is_less_kind_than_the_settings_own_values(planted):
    corners = planted.ranges.query("outcome == 'sanctions' and changes.str.contains(',')")
    corners, own = corners.groupby("mind")["ratio"], rows(planted)["ratio"]
    assert corners.max()["harsh"] < own["harsh"]
    assert corners.min()["mild"] > own["mild"]


def test_a_gap_between_the_genders_has_a_size_and_people_are_said_to_be_unmeasured(
    planted, tmp_path
):
    genders = rows(planted, "male_to_female")
    assert genders["verdict"][["placebo", "sexist"]].tolist() == ["same", "more"]
    assert genders.loc["sexist", "ratio"] == pytest.approx(
        rows(planted)["ratio"]["harsh"], rel=0.05
    )
    assert "own ratio was not measured" in words(planted, tmp_path)


def test_people_as_harsh_as_stated_bring_the_interval_to_the_margin(planted):
    factor = planted.causes.set_index("mind").loc["harsh", "people_harshness"]
    minds = {"minds": [Altered("harsh", scaled(1.5))], "baseline": Altered("real", scaled(factor))}
    summary = compare(report=False, **minds, **VILLAGE).summary
    ratio = summary.query("mind == 'harsh' and outcome == 'sanctions'")["ratio"].item()
    own = rows(planted).loc["harsh"]
    assert ratio * own["ratio_low"] / own["ratio"] == pytest.approx(1.1, abs=0.03)


def test_each_mind_meets_the_scenarios_that_it_covers(planted):
    assert rows(planted)["scenarios"][["harsh", "brief"]].tolist() == [442, 40]
    plan = read_plan(None, VILLAGE)
    brief = Altered("brief", scaled(1.5), most=40)
    narrow = sanction_ratios(plan, brief)["village"]
    assert narrow == pytest.approx(rows(planted).loc["brief", RATIOS].tolist(), rel=1e-4)
    brief.widening = 2
    assert sanction_ratios(plan, brief)["village"].low == pytest.approx(
        narrow.low**2 / narrow.value
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("audit") / "out"
    minds = "gpt-5.2,llama-4-scout"
    assert status("audit", "--minds", minds, "--set", "incidents=884", "--out", out) == 0
    return out


def test_the_command_gives_one_verdict_for_each_model_and_setting(folder):
    result = load_result(folder)
    assert list(result.audit)[:6] == ["mind", "setting", "outcome", *RATIOS]
    assert list(result.audit["mind"].unique()) == ["human", "gpt-5.2", "llama-4-scout"]
    gpt, llama = (rows(result).loc[mind] for mind in ("gpt-5.2", "llama-4-scout"))
    assert gpt["setting"].tolist() == SETTINGS
    assert gpt["verdict"].tolist()[:2] == ["more", "more"]
    assert llama["runaway"].tolist() == [False, False, True]
    direct = rows(result, "direct_sanctions").loc["llama-4-scout"]
    assert direct["overturned_by"].str.contains("framing=should").all()
    online = result.causes.query("setting == 'online'").set_index("mind")
    assert online["reproduction"]["human"] < 1 < online["reproduction"]["llama-4-scout"]
    assert online["strangers"]["llama-4-scout"] > 0.7
    assert result.corrections["helps"].all() and len(result.chances) == 2 * 442 * 2 * 3 * 8
    assert result.rerun().ranges.equals(result.ranges)


def test_the_summary_leads_with_reach_where_cascades_run_away(folder):
    summary = summary_of(load_result(folder))
    assert len(" ".join([summary.title, *summary.answer]).split()) <= 150
    online = summary.table.set_index("model")["online"]
    assert re.fullmatch(r"runs away: \d+% take off, reach \d+%", online["llama-4-scout"])
    assert "take off, reach" in online["people"]


def test_a_model_that_is_higher_in_one_setting_and_lower_in_another_is_told_so(folder):
    result = load_result(folder)
    online = result.audit.eval("mind == 'gpt-5.2' and setting == 'online'")
    result.audit.loc[online, ["verdict", "runaway"]] = "fewer", False
    said = summary_of(result).answer[0]
    assert re.fullmatch(
        r"gpt-5.2 errs both ways: .* more than people offline .* less online.*", said
    )


def test_the_figures_are_those_of_compare_in_that_setting(folder):
    summary = compare(minds="gpt-5.2", setting="village", incidents=884, report=False).summary
    village = load_result(folder).audit.query("setting == 'village'")
    both = village.merge(summary, on=["mind", "outcome"])
    assert {"sanctions", "direct_sanctions", "reach"} <= set(both["outcome"])
    for column in RATIOS:
        np.testing.assert_allclose(both[f"{column}_x"], both[f"{column}_y"], rtol=1e-4)


@pytest.mark.parametrize(
    ("study", "keys", "expected"),
    [
        (load_study(minds="gpt-5.2", incidents=500), {}, SETTINGS),
        (None, {"weights.gossip": 0.1}, SETTINGS),
        (None, {"setting": "online", "gossip.credence": 0.6}, ["online"]),
        (None, {"gossip.credence": 0.6}, SETTINGS),
        (load_study(**{"gossip.credence": 0.6}), {}, ["study"]),
        (None, {"network.file": EXAMPLES / "synthetic_ties.csv"}, ["study"]),
    ],
)
def test_which_societies_are_audited_also_on_a_rerun(study, keys, expected):
    plan = read_plan(study, keys)
    again = read_plan(None, plan.manifest["study"])
    assert list(plan.requests) == list(again.requests) == expected
    for one, other in zip(plan.requests.values(), again.requests.values(), strict=True):
        assert one.study.model_dump() == other.study.model_dump()


def test_a_python_mind_is_audited_on_the_users_graph(tmp_path):
    class Hearsay(Mind):
        def decide(self, situation):
            return "gossip" if situation.hop == 0 else "do_nothing"

    result = audit(minds=[Hearsay], network=nx.karate_club_graph(), incidents=80)
    assert rows(result).loc["Hearsay", "verdict"] == "more"
    causes = result.causes.set_index("mind").loc["Hearsay"]
    assert causes["reproduction"] == 0 and causes["witnesses"] > 1
    assert not result.assumptions["key"].str.startswith("network").any()
    assert set(result.chances["mind"]) == {"corrected:Hearsay"}
    assert "in your society" in words(result, tmp_path)


def test_a_live_mind_costs_no_more_calls_than_one_comparison(server, llm):  # noqa: F811
    server.respond = lambda request: says(answer(request, "stay_away"))
    keys = TINY | SURVEYED | {"minds": f"live:{MODEL}", "incidents": 24}
    compare(llm=llm(), report=False, **keys)
    calls = len(server.requests)
    result = audit(llm=llm(), **keys)
    assert len(server.requests) == calls > 0
    assert not result.ranges["changes"].str.contains("framing").any()


def test_a_python_mind_that_holds_a_live_one_is_not_asked_over_the_ranges():
    class Model(Mind):
        name, calls = "live:own", 0

        def decide(self, situation):
            Model.calls += 1
            return "gossip"

    class Wrapper(Mind):
        def __init__(self):
            self.inner = Model()

        def decide(self, situation):
            return self.inner.decide(situation)

    result = audit(minds=[Wrapper], **TINY)
    assert Model.calls == round(rows(result)["mean"]["Wrapper"] * TINY["incidents"])
    assert rows(result)["verdict"]["Wrapper"] == "more"
    assert len(result.ranges)


def test_a_model_with_nothing_to_be_compared_with_is_refused_before_any_call(server, llm):  # noqa: F811
    with pytest.raises(InputError, match="nothing to audit it against"):
        read_plan(None, {"minds": f"llm:{MODEL}", "scenarios": SURVEYED["scenarios"], "llm": llm()})
    assert not server.requests


def test_missing_answers_leave_a_verdict_unclear_unless_the_bounds_settle_it(tmp_path):
    class Silent(Mind):
        def decide(self, situation):
            return None

    class Patchy(Mind):
        def decide(self, situation):
            return None if situation.incident == 7 else "gossip"

    result = audit(minds=[Silent, Patchy], **TINY)
    assert rows(result)["verdict"][["Silent", "Patchy"]].tolist() == ["unclear", "more"]
    assert "Silent has no clear verdict" in words(result, tmp_path)


@pytest.mark.parametrize(
    "keys",
    [
        {"minds": [Altered("one scenario", most=1)]},
        {"minds": [Altered("idle", scaled(0), most=1)]},
        {"minds": [Altered("few", most=6)], "incidents": 2000},
        {"minds": ["human", Altered("placebo")], "incidents": 1},
        {"share": 0},
        {"witnesses": {"strong": 0, "weak": 0, "stranger": 0}},
    ],
)
def test_no_difference_is_never_claimed_where_none_could_have_shown(keys, tmp_path):
    result = audit(**TINY | {"minds": "gpt-5.2"} | keys)
    assert "same" not in set(result.audit["verdict"])
    assert not re.search(r"\bnan\b|\binf\b|∞|– times|No correction", words(result, tmp_path))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"minds": "human"}, "human is within 10% of people"),
        ({"minds": [Altered("idle", scaled(0))]}, "idle never sanctions"),
        ({"minds": "corrected:gpt-5.2", "share": 0.3}, "mixtures"),
        ({"baseline": "gemma-3-12b", "framing": "should"}, "asked what people would do"),
    ],
)
def test_unusual_studies_get_a_true_page(keys, said, tmp_path):
    page = words(audit(**TINY | {"minds": "gpt-5.2"} | keys), tmp_path)
    assert said in page
    assert not re.search(r"\bnan\b|\binf\b|∞|– times|unbounded times", page)


def test_bad_input_names_cause_and_remedy(capsys):
    assert status("audit", "--set", "setting=office") == 2
    assert "Unknown setting" in capsys.readouterr().err
    with pytest.raises(InputError, match="nothing to audit it against"):
        audit(minds="gpt-5.2", baseline="gpt-5.2", **TINY)
