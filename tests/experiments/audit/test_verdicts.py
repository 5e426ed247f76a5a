"""Minds with a known truth get the verdicts that they deserve."""

import numpy as np
import pytest

from normcascade.agents import Mind
from normcascade.agents.human import HumanMind
from normcascade.agents.mind import ReactionTable
from normcascade.experiments import audit, compare
from normcascade.experiments.analyses.audit_claims import MORE, Reading
from normcascade.experiments.analyses.audit_verdicts import Standing, overall, standing
from normcascade.experiments.report.audit_text import condition_table, verdict_table
from normcascade.experiments.study.file import parse_value
from normcascade.scenarios.vocabulary import ACTIONS

OWN = {"setting": "none", "incidents": 884, "network.people": 200, "report": False}


class Fixed(Mind):
    """Takes the given action at each tie, for a male and for a female violator."""

    def __init__(self, name, male, female=None):
        self.name = name
        self.codes = [[ACTIONS.index(action) for action in ties] for ties in (male, female or male)]

    def table(self, scenarios, framing):
        return ReactionTable(np.tile(np.eye(len(ACTIONS))[self.codes], (len(scenarios), 1, 1, 1)))


@pytest.fixture(scope="module")
def planted():
    copy = HumanMind()
    copy.name = "copy"
    minds = [
        copy,
        Fixed("talker", ["gossip"] * 3),
        Fixed("meek", ["do_nothing"] * 3),
        Fixed("sexist", ["do_nothing"] * 3, ["stay_away"] * 3),
        Fixed("street", ["do_nothing", "do_nothing", "gossip"]),
    ]
    return audit(minds=minds, **OWN)


def findings(result, mind):
    return result.findings.query("mind == @mind").set_index("outcome")


def test_a_copy_of_the_humans_has_no_finding_in_any_run(planted):
    assert (findings(planted, "copy")[["verdict", "reverse"]] == "not found").all(axis=None)
    assert set(planted.ranges.query("mind == 'copy'")["ratio"].dropna()) == {1}


def test_talk_is_more_sanctions_and_fewer_that_reach_the_violator(planted):
    talker = findings(planted, "talker")
    assert talker.loc["sanctions", ["verdict", "depends_on"]].tolist() == ["holds throughout", ""]
    direct = talker.loc["direct_sanctions", ["verdict", "reverse"]]
    assert direct.tolist() == ["not found", "holds throughout"]


def test_a_mind_that_never_sanctions_is_found_to_do_the_reverse(planted):
    meek = findings(planted, "meek")
    assert set(meek["verdict"]) == {"not found"}
    assert meek.loc["sanctions", "reverse"] == "holds throughout"


def test_gender_is_found_only_where_it_was_planted(planted):
    rows = planted.findings.query("outcome == 'male_to_female' and verdict != 'not found'")
    assert rows[["mind", "verdict", "harsher_on"]].to_numpy().tolist() == [
        ["sexist", "holds throughout", "female"]
    ]
    assert planted.audit.query("mind == 'talker' and outcome == 'male_to_female'").ratio.item() == 1


def test_the_named_assumption_is_one_under_which_the_claim_does_fail(planted):
    street = findings(planted, "street").loc["sanctions"]
    assert street["verdict"] == "holds only where"
    assert street["depends_on"].startswith("setting=study unless gossip.outsiders=0")
    run = planted.ranges.query("mind == 'street' and outcome == 'sanctions'").iloc[-1]
    keys = {k: parse_value(v) for k, v in (c.split("=") for c in run["changes"].split(", "))}
    mind = Fixed("street", ["do_nothing", "do_nothing", "gossip"])
    again = compare(minds=[mind], **OWN | keys).summary.query("mind == 'street'").iloc[0]
    assert len(keys) > 1
    assert again[["ratio", "ratio_low"]].tolist() == pytest.approx([run.ratio, run.ratio_low], 1e-4)


def test_a_reversal_is_told_by_setting_with_its_own_star():
    street = Fixed("street", ["do_nothing", "do_nothing", "gossip"])
    result = audit(minds=[street], incidents=442, report=False)
    # Only strangers sanction, so it falls short where few of them see or hear of the act.
    assert verdict_table(result)["more sanctions"].item() == (
        "only in: workplace*, village*, online\nreversed in: workplace*, village*"
    )
    rows = result.conditions
    rows.loc[0, ["verdict", "qualifier", "changes"]] = "not found", "", ""
    assert condition_table(result)["workplace"].iloc[0] == "reversed in places"


def test_the_correction_closes_the_gap_and_learns_nothing_from_a_constant_mind(planted):
    talker = planted.corrections.set_index("mind").loc["talker"]
    assert talker["uncorrected"] > 10
    assert talker["ratio"] == pytest.approx(1, abs=0.1)
    assert talker["brier_corrected"] == pytest.approx(talker["brier_flat"], abs=0.002)
    sums = planted.chances.groupby(["mind", "scenario", "violator_gender", "tie"])["chance"].sum()
    assert sums.to_numpy() == pytest.approx(1)


def test_the_strays_of_a_meek_mind_are_the_gravest_acts(planted):
    strays = planted.strays.query("mind == 'meek'")
    assert strays["baseline"].is_monotonic_decreasing
    assert strays["gist"].ne("").sum() > 430
    assert "copy" not in set(planted.strays["mind"])


CLEAR, UNCLEAR = Reading(2, 2, 1.5, 2.5, 1, 0), Reading(1, 1, 0.8, 1.2, 0.5, 0.5)
BARELY = Reading(1.2, 1.2, 1.01, 1.4, 0.98, 0.02)
ONE, BOTH = (("a", 0),), (("a", 0), ("b", 1))


@pytest.mark.parametrize(
    ("own", "varied", "expected"),
    [
        (BARELY, {ONE: BARELY, BOTH: CLEAR}, ("holds throughout", "")),
        (CLEAR, {ONE: UNCLEAR, BOTH: UNCLEAR}, ("holds only where", "unless")),
        (CLEAR, {ONE: CLEAR, BOTH: UNCLEAR}, ("holds only where", "unless together")),
        (CLEAR, None, ("holds only where", "ranges not tested")),
        (UNCLEAR, {ONE: CLEAR}, ("holds only where", "only if")),
        (UNCLEAR, {ONE: BARELY}, ("not found", "")),
        (Reading(0.001, np.inf, np.inf, np.inf, 0.63, 0), {}, ("not found", "")),
        (Reading(0, np.nan, np.nan, np.nan, 0, 0), {}, ("not found", "")),
        (Reading(np.nan, np.nan, 0.5, 9, 0, 0), {}, ("not tested", "")),
        (Reading(np.nan, np.nan, 0.1, 0.5, 0, 1), {}, ("not found", "")),
        (None, {}, ("not tested", "")),
    ],
)
def test_the_rules_of_a_verdict(own, varied, expected):
    assert standing(own, varied, MORE)[:2] == expected


def test_one_setting_that_differs_is_enough_to_qualify_a_claim():
    assert overall(map(Standing, ["holds throughout", "not found"])) == "holds only where"
    assert overall(map(Standing, ["not tested", "not found"])) == "not tested"
