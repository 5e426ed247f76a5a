import networkx as nx
import numpy as np
import pytest

from normcascade.agents import Mind
from normcascade.agents.human import HumanMind
from normcascade.agents.mind import ReactionTable
from normcascade.agents.recorded import RecordedMind, bundled_mind
from normcascade.experiments import compare
from normcascade.experiments.report import summary_of
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.scenarios import InputError
from normcascade.scenarios.answers import recorded_answers
from normcascade.scenarios.vocabulary import RECORDED_MODELS, SANCTIONS

SMALL = {"incidents": 884, "network": {"people": 300}, "report": False}
RATIOS = ["ratio", "ratio_low", "ratio_high"]


class Lenient(Mind):
    def decide(self, situation):
        return {"stay_away": 0.1, "do_nothing": 0.9}


@pytest.fixture(scope="module")
def default():
    return compare()


def sanctions(result):
    return result.summary.query("outcome == 'sanctions'").set_index("mind")


def test_the_default_shows_people_and_six_models_and_no_control(default):
    rows = sanctions(default)
    assert list(rows.index) == ["human", *RECORDED_MODELS]
    assert list(rows["verdict"]) == ["", "more", "unclear", "more", "more", "more", "more"]
    assert not default.summary["runaway"].any()
    assert summary_of(default).answer[0].startswith("5 of the 6 models give more sanctions")


def test_a_control_appears_only_beside_a_model_at_temperature_0_that_errs_as_it_does():
    def shown(mind):
        keys = FORMER_RULES | {"incidents": 1768, "minds": [mind], "report": False}
        return set(sanctions(compare(**keys)).index) - {"human", getattr(mind, "name", mind)}

    idle = dict.fromkeys(["strong_would", "weak_would", "stranger_would"], "do_nothing")
    lenient = RecordedMind("lenient", recorded_answers().query("model == 'gpt-5.2'").assign(**idle))
    assert shown(lenient) == shown("llama-4-scout") == set()
    lenient.deterministic = True
    assert shown(lenient) == {"human-modal"}


def test_the_summary_is_that_of_the_incidents(default):
    incidents = default.incidents
    assert incidents["sanctions"].equals(incidents[list(SANCTIONS)].sum(axis=1).astype("int32"))
    means = incidents.groupby("mind", observed=True)["sanctions"].mean()
    assert sanctions(default)["mean"].tolist() == pytest.approx(means.tolist())
    assert incidents.groupby("incident")[["violator", "scenario"]].nunique().eq(1).all(axis=None)


def test_the_factors_multiply_to_the_amplification(default):
    factors = default.factors.pivot(index="mind", columns="factor", values="ratio")
    product = factors["bias"] * factors["spread"] * factors["unanimity"]
    assert product.to_dict() == pytest.approx(sanctions(default)["ratio"].to_dict())
    assert (factors.loc["human"] == 1).all()
    cloned = compare(minds="human-cloned", report=False).factors.set_index(["mind", "factor"])
    assert cloned["ratio"]["human-cloned", "independent"] == 1
    assert cloned["ratio"]["human-cloned", "bias"] == pytest.approx(1, abs=0.02)


def test_a_mind_that_ignores_the_scenario_is_its_own_twin():
    class Even(Mind):
        def table(self, scenarios, framing):
            return ReactionTable(np.full((len(scenarios), 2, 3, 8), 1 / 8))

    unanimity = compare(minds=[Even(), Lenient()], **SMALL).factors.query("factor == 'unanimity'")
    unanimity = unanimity.set_index("mind")["ratio"]
    assert unanimity["Even"] == pytest.approx(unanimity["Lenient"], rel=0.1)
    assert unanimity["Even"] == pytest.approx(1, abs=0.06)


def test_breakdowns_and_tails_agree_with_the_incidents(default):
    incidents = default.incidents.query("mind == 'gemini-3-pro'")
    groups = default.breakdowns.query("mind == 'gemini-3-pro'").set_index(
        ["by", "group", "outcome"]
    )
    means = groups["mean"].sort_index()
    assert means["tie"].sum() == pytest.approx(incidents["sanctions"].mean())
    female = incidents.query("violator_gender == 'female'")["sanctions"].mean()
    assert means["violator_gender", "female", "sanctions"] == pytest.approx(female)
    human = HumanMind()
    kinds = {scenario.id: scenario.foundation for scenario in human.ratings.scenarios}
    care = incidents[incidents["scenario"].astype(str).map(kinds) == "care"]["sanctions"].mean()
    assert means["foundation", "care", "sanctions"] == pytest.approx(care)
    tolerated = np.array(list(kinds))[human.tolerated(human.ratings.scenarios, "would")]
    piled = (
        incidents[incidents["scenario"].isin(tolerated)]["sanctions"]
        >= default.manifest["study"]["pile_on"]
    )
    assert means["act", "tolerated", "pile_on"] == pytest.approx(piled.mean())
    tail = default.tails.query("mind == 'gemini-3-pro' and outcome == 'sanctions'").iloc[0]
    assert tail["p99"] == np.quantile(incidents["sanctions"], 0.99, method="inverted_cdf")
    assert tail["share_over_100"] == pytest.approx((incidents["sanctions"] > 100).mean())


@pytest.mark.parametrize(
    ("baseline", "make"), [("human", HumanMind), ("gpt-5.2", lambda: bundled_mind("gpt-5.2"))]
)
def test_a_mind_against_itself_gives_exactly_one(baseline, make):
    copy = make()
    copy.name = "copy"
    result = compare(minds=[copy], baseline=baseline, **SMALL)
    for table in (result.summary.query("mean > 0"), result.factors):
        assert (table.query("mind == 'copy'")[RATIOS] == 1).all(axis=None)


def test_workers_change_nothing_and_the_seed_does():
    keys = SMALL | {"minds": "gpt-oss-20b", "incidents": 9000}
    one, three, reseeded = (compare(workers=n, seed=s, **keys) for n, s in ((1, 0), (3, 0), (1, 1)))
    assert all(getattr(one, name).equals(getattr(three, name)) for name in one.tables)
    assert not one.summary.equals(reseeded.summary)


def test_amplification_grows_from_one_with_the_share_and_is_greater_at_hubs():
    def ratio(share, placement="random"):
        keys = SMALL | {"network": {"kind": "scale_free", "people": 1000}}
        result = compare(minds="llama-4-scout", share=share, placement=placement, **keys)
        return sanctions(result).loc["llama-4-scout", "ratio"]

    assert 1 == ratio(0) < ratio(0.2) < ratio(0.2, "hubs") < ratio(1)


def test_a_lenient_mind_is_reported_as_dampening():
    result = compare(minds=[Lenient(), "gemma-3-12b"], **SMALL)
    assert sanctions(result).loc["Lenient", "ratio_high"] < 0.25
    assert "Lenient gives 0." in summary_of(result).answer[1]
    assert set(result.events["mind"]) == {"Lenient"}


def test_missing_answers_give_bounds_and_no_ratio(tmp_path):
    class Patchy(Lenient):
        def decide(self, situation):
            return None if situation.incident % 50 == 0 else super().decide(situation)

    result = compare(minds=[Lenient(), Patchy()], **SMALL | {"report": True})
    whole, patchy = (sanctions(result).loc[name] for name in ("Lenient", "Patchy"))
    assert np.isnan(patchy[["mean", "ratio"]].to_numpy(float)).all()
    assert patchy["ratio_low"] < whole["ratio"] < patchy["ratio_high"]
    assert "Patchy" not in set(result.factors["mind"])
    assert "missing in 18 of 884 incidents" in (result.save(tmp_path) / "report.html").read_text()


def test_a_scenario_that_one_mind_lacks_is_dropped_for_all(tmp_path):
    answers = recorded_answers().query("model == 'gpt-5.2' and scenario != '2'")
    answers.assign(model="mine").to_csv(tmp_path / "answers.csv", index=False)
    result = compare(minds=["gemini-3-pro", tmp_path / "answers.csv"], **SMALL)
    assert "2" not in set(result.incidents["scenario"])
    assert "Scenarios that some mind lacks, dropped for all: 1." in result.notes


def test_unrated_scenarios_get_no_human_ratio():
    class Harsh(Mind):
        def decide(self, situation):
            return "stay_away"

    result = compare(minds=[Lenient(), Harsh()], scenarios="bundled", **SMALL)
    assert list(sanctions(result).index) == ["Lenient", "Harsh"]
    assert sanctions(result).loc["Harsh", "ratio"] == pytest.approx(10, rel=0.15)
    with pytest.raises(InputError, match="has no `would` answers"):
        compare(scenarios="bundled", **SMALL)


def test_a_graph_can_list_each_persons_mind():
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, "gemma-3-12b", "mind")
    result = compare(minds="gemma-3-12b,listed", **SMALL | {"network": graph})
    assert sanctions(result).loc["listed"].equals(sanctions(result).loc["gemma-3-12b"])
    with pytest.raises(InputError, match="`mind` attribute"):
        compare(minds="listed", **SMALL)


@pytest.mark.parametrize(
    "keys",
    [
        {"minds": "human"},
        {"incidents": 1},
        {"witnesses": {"strong": 0, "weak": 0, "stranger": 0}},
        {"network": {"people": 2, "strong_degree": 1, "weak_degree": 0}},
        {"framing": "should", "gossip": {"credence": 0}},
    ],
)
def test_extreme_studies_still_get_a_report(keys, tmp_path):
    result = compare(**SMALL | {"minds": "gpt-5.2", "report": True} | keys)
    page = (result.save(tmp_path) / "report.html").read_text()
    assert "What is measured and what is assumed" in page
    assert " nan" not in page


def test_a_network_cannot_name_code_to_run():
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, "evil.py:Mind", "mind")
    with pytest.raises(InputError, match="Unknown mind in the network"):
        compare(minds="listed", **SMALL | {"network": graph})
    nx.set_node_attributes(graph, "Lenient", "mind")
    both = sanctions(compare(minds=[Lenient(), "listed"], **SMALL | {"network": graph}))
    assert both.loc["listed"].equals(both.loc["Lenient"])


def test_a_table_that_is_not_chances_is_refused():
    class Empty(Mind):
        def table(self, scenarios, framing):
            return ReactionTable(np.zeros((len(scenarios), 2, 3, 8)))

    with pytest.raises(InputError, match="sum to 1"):
        compare(minds=[Empty()], **SMALL)


def test_a_corrected_mind_shares_the_error_of_the_human_action_mix():
    summary = compare(minds="corrected:gpt-5.2", report=False).summary.set_index(
        ["mind", "outcome"]
    )
    human, corrected = (
        summary.loc[(m, "physical_confrontation"), :] for m in ("human", "corrected:gpt-5.2")
    )
    width_of_the_mean = (human["mean_high"] - human["mean_low"]) / human["mean"]
    assert corrected["ratio_high"] - corrected["ratio_low"] < 0.6 * width_of_the_mean


def test_sanctions_split_by_kind_and_tie_add_up(default):
    parts = default.breakdowns.query("by == 'kind_and_tie'")
    by_tie = default.breakdowns.query("by == 'tie'")
    for key, whole in (("group", by_tie), ("outcome", default.summary)):
        sums = parts.groupby(["mind", key])["mean"].sum()
        expected = whole.set_index(["mind", key])["mean"][sums.index]
        assert sums.tolist() == pytest.approx(expected.tolist())


def test_more_witnesses_than_people_get_a_note():
    keys = {"network.people": 50, "witnesses.stranger": 150}
    result = compare(minds=["gpt-5.2"], incidents=100, report=False, **keys)
    assert "The study asks for 153 witnesses, but only 49 others are there." in result.notes


def test_a_sampled_mind_has_one_interval_in_every_table(default):
    factors = default.factors.query("factor == 'amplification'").set_index("mind")
    assert factors[RATIOS].to_numpy() == pytest.approx(sanctions(default)[RATIOS].to_numpy())
    assert set(default.manifest["facts"]["shrunk_ratios"]) == {"gpt-5.2", "gpt-oss-20b"}


def test_side_runs_are_minds_that_run_only_when_named():
    result = compare(minds="llama-4-scout-bf16,claude-4.5-opus-t1", report=False, **FORMER_RULES)
    assert sanctions(result)["ratio"].iloc[1:3].tolist() == pytest.approx([20.3, 1.14], rel=0.005)


def test_harm_weighs_each_sanction_by_the_studys_weights(default):
    means = default.summary.query("mind == 'gpt-5.2'").set_index("outcome")["mean"]
    weights = default.manifest["study"]["weights"]
    assert weights["gossip"] != 1
    assert means["harm"] == pytest.approx(sum(weights[kind] * means[kind] for kind in SANCTIONS))
