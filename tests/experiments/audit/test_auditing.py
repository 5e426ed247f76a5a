import re
from pathlib import Path

import networkx as nx
import pytest

from normcascade.agents import Mind
from normcascade.experiments import audit, compare, load_result, load_study
from normcascade.experiments.analyses.audit_plan import read_plan
from normcascade.scenarios import InputError

from ...command_line import status
from ...llm_fixtures import llm, server  # noqa: F401
from ...loopback_model import MODEL, answer, says

EXAMPLES = Path(__file__).parents[3] / "examples"
SETTINGS = ["workplace", "village", "online"]
RATIOS = ["ratio", "ratio_low", "ratio_high"]
TINY = {"setting": "none", "incidents": 60, "network.people": 60}
SURVEYED = {
    "ratings": EXAMPLES / "workplace_survey.csv",
    "scenarios": str(EXAMPLES / "workplace_scenarios.csv"),
}


def command(*arguments):
    return status("audit", *arguments)


def words(result):
    return re.sub(r"<(style|details).*?</\1>|<[^>]+>", " ", result._page().html(), flags=re.S)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("audit") / "out"
    assert command("--minds", "gpt-oss-20b", "--set", "incidents=442", "--out", out) == 0
    return out


def test_the_command_writes_the_three_files_for_three_settings(folder):
    result = load_result(folder)
    assert list(result.audit)[:6] == ["mind", "setting", "outcome", *RATIOS]
    assert list(result.findings)[:4] == ["mind", "claim", "verdict", "depends_on"]
    assert list(result.chances) == [
        "mind",
        "scenario",
        "violator_gender",
        "tie",
        "action",
        "chance",
    ]
    assert list(result.audit["setting"].unique()) == SETTINGS
    assert list(result.audit["mind"].unique())[1:] == ["human-cloned", "human-modal", "gpt-oss-20b"]
    assert result._page().html() == (folder / "report.html").read_text(encoding="utf-8")
    assert result.rerun().ranges.equals(result.ranges)


def test_the_figures_are_those_of_compare_in_that_setting(folder):
    result, keys = load_result(folder), {"setting": "village", "incidents": 442, "report": False}
    summary = compare(minds="gpt-oss-20b,corrected:gpt-oss-20b", **keys).summary
    both = result.audit.query("setting == 'village'").merge(summary, on=["mind", "outcome"])
    assert set(both["outcome"]) == {"sanctions", "direct_sanctions", "reach"}
    for column in RATIOS:
        assert both[f"{column}_x"].tolist() == pytest.approx(both[f"{column}_y"].tolist(), 1e-4)
    corrected = summary.query("mind == 'corrected:gpt-oss-20b' and outcome == 'sanctions'")
    gap = result.corrections.query("setting == 'village'")
    assert gap["ratio"].item() == pytest.approx(corrected["ratio"].item(), rel=0.01)


def test_a_side_run_with_gaps_is_compared_on_its_own_scenarios_and_drops_none(folder):
    result = load_result(folder)
    assert set(result.side_runs["scenarios"]) < set(range(250, 272))
    assert result.manifest["facts"]["scenarios"] == 442
    rows = result.side_runs.query("outcome == 'sanctions'")
    assert rows["shift"].tolist() == pytest.approx((rows["ratio"] / rows["main_ratio"]).tolist())


@pytest.mark.parametrize(
    ("study", "keys", "expected"),
    [
        (None, {"gossip.credence": 0.6}, SETTINGS),
        (load_study(minds="gpt-5.2", incidents=500), {}, SETTINGS),
        (None, {"setting": "village"}, ["village"]),
        (None, {"setting": "none"}, ["study"]),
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


def test_a_python_mind_is_asked_in_every_run_on_the_users_graph():
    class Hearsay(Mind):
        def decide(self, situation):
            return "gossip" if situation.hop == 0 else "stay_away"

    result = audit(minds=[Hearsay], network=nx.karate_club_graph(), incidents=80)
    direct = result.ranges.query("outcome == 'direct_sanctions'").set_index("changes")["mean"]
    assert direct["gossip.credence=0.571"] < 0.8 * direct["gossip.credence=0.923"]
    assert not result.assumptions["key"].str.startswith("network").any()
    assert set(result.chances["mind"]) == {"corrected:Hearsay"}


@pytest.mark.parametrize("exact", [False, True])
def test_a_live_mind_costs_no_more_calls_than_one_comparison(server, llm, exact):  # noqa: F811
    server.respond = lambda request: says(answer(request, "stay_away"))
    keys = TINY | SURVEYED | {"minds": f"live:{MODEL}", "incidents": 24, "report": False}
    compare(llm=llm(exact=exact), **keys)
    calls = len(server.requests)
    result = audit(llm=llm(exact=exact), **keys)
    assert len(server.requests) == calls > 0
    assert result.findings.set_index("outcome").loc["reach", "verdict"] == "not found"
    assert result.ranges["changes"].nunique() > 10
    assert any("stood in" in note for note in result.notes)


def test_a_dry_run_prices_one_survey_and_sends_nothing(server, tmp_path, capsys):  # noqa: F811
    keys = SURVEYED | {"llm.api_base": server.address, "llm.samples": 1}
    sets = [word for key, value in keys.items() for word in ("--set", f"{key}={value}")]
    assert command("--minds", f"llm:{MODEL}", *sets, "--out", tmp_path / "out", "--dry-run") == 0
    assert f"llm:{MODEL}: 12 calls" in capsys.readouterr().out
    assert not server.requests
    assert not (tmp_path / "out").exists()


def test_missing_answers_leave_a_claim_untested_unless_the_bounds_settle_it():
    class Silent(Mind):
        def decide(self, situation):
            return None

    class Patchy(Mind):
        def decide(self, situation):
            return None if situation.incident == 7 else "gossip"

    result = audit(minds=[Silent, Patchy], **TINY | {"incidents": 30})
    verdicts = result.findings.query("outcome == 'sanctions'")["verdict"].tolist()
    assert verdicts == ["not tested", "holds throughout"]
    assert "For Silent, too little is known to say." in words(result)


@pytest.mark.parametrize(
    "keys",
    [
        {"minds": "human"},
        {"minds": "corrected:gpt-5.2", "share": 0.3},
        {"incidents": 1},
        {"witnesses": {"strong": 0, "weak": 0, "stranger": 0}},
        {"baseline": "gemma-3-12b", "framing": "should"},
    ],
)
def test_extreme_studies_get_a_page_without_undefined_figures(keys):
    page = words(audit(**TINY | {"minds": "gpt-5.2"} | keys))
    assert not re.search(r"\bnan\b|\binf\b|∞|– times|unbounded times", page)
    assert ("mixtures" in page) == ("share" in keys)


def test_bad_input_names_cause_and_remedy(capsys):
    assert command("--set", "setting=office") == 2
    assert "Unknown setting" in capsys.readouterr().err
    with pytest.raises(InputError, match="nothing to audit it against"):
        audit(minds="gpt-5.2", baseline="gpt-5.2", **TINY)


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
    asked = result.audit.query("mind == 'Wrapper' and outcome == 'sanctions'")["mean"].item()
    assert Model.calls == round(asked * TINY["incidents"])
    assert result.findings["verdict"].iloc[0] == "holds throughout"
