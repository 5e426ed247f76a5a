"""A fit finds hidden values, and says so where it cannot."""

import tomllib
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from normcascade import experiments
from normcascade.agents import Mind
from normcascade.experiments import compare, load_result, load_study
from normcascade.experiments.analyses import fit as analysis
from normcascade.experiments.study.minds import make_minds, read_request
from normcascade.experiments.study.observed import read_observed
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.scenarios.errors import InputError
from normcascade.sim.engine.incidents import draw_incidents
from normcascade.sim.engine.run import run_incidents

from ...command_line import status

WORKPLACE = Path(__file__).parents[3] / "examples" / "workplace_gossip.csv"
STRONG, WEAK = "gossip.strong", "gossip.weak"
TELLING = {STRONG: "0..1", WEAK: "0..1"}


def fit(observed, **keys):
    """Among 2,000 people without a last hop, where cascades say much about every key."""
    return experiments.fit(observed, **FORMER_RULES | keys)


def hidden(incidents=3000, rules=FORMER_RULES, **keys):
    keys = rules | keys | {"incidents": incidents}
    cascades = compare(minds="human", seed=5, report=False, **keys).incidents
    return cascades[cascades["mind"] == "human"][["reach", "depth", "sanctions"]]


def covers(result, *truth):
    low, high = result.fit[["value_low", "value_high"]].to_numpy().T
    return (low <= truth) & (high >= truth)


def finding(result):
    return " ".join(result._page().summary.answer)


def test_three_thousand_cascades_give_a_telling_chance_closely():
    result = fit(hidden(**{STRONG: 0.45}), vary={STRONG: "0..1"})
    (row,) = result.fit.itertuples()
    assert row.value == pytest.approx(0.45, abs=0.03)
    assert 0.01 < row.value_high - row.value_low < 0.12
    assert (row.verdict, result.manifest["facts"]["verdict"]) == ("pinned down", "good fit")
    gaps = result.held_out[["simulated", "before"]].sub(result.held_out["observed"], axis=0).abs()
    assert gaps["simulated"].max() < 0.04 < gaps["before"].max()


def test_intervals_cover_at_about_their_rate_and_are_no_wider_than_they_need_be():
    cascades = hidden(4800, **{STRONG: 0.4}).sample(frac=1, random_state=0)
    samples = [cascades[start : start + 400] for start in range(0, 12 * 400, 400)]
    found = pd.concat(fit(own, vary={STRONG: "0..1"}, seed=n).fit for n, own in enumerate(samples))
    assert ((found["value_low"] <= 0.4) & (found["value_high"] >= 0.4)).sum() >= 10
    needed = 2 * 1.96 * np.sqrt(((found["value"] - 0.4) ** 2).mean())
    assert 0.6 < (found["value_high"] - found["value_low"]).mean() / needed < 1.8


def test_data_selected_on_size_give_the_same_value():
    large = hidden(6000, **{STRONG: 0.25}).query("reach >= 10")
    result = fit(large[["reach"]], vary={STRONG: (0, 1)})
    assert covers(result, 0.25).all()
    assert result.fit["value_high"][0] < 0.35
    assert result.manifest["facts"]["selection"] == {"reach": 10}


def test_a_whole_number_is_found_beside_a_chance():
    truth = {"witnesses.stranger": 6, STRONG: 0.2}
    result = fit(hidden(1000, **truth), vary={"witnesses.stranger": "0..12", STRONG: "0..0.6"})
    assert result.fit.loc[0, ["value_low", "value", "value_high"]].tolist() == [6, 6, 6]
    assert result.fit["value"][1] == pytest.approx(0.2, abs=0.03)


def test_counts_by_hop_are_those_of_the_event_log_and_give_credence():
    request = read_request(None, FORMER_RULES | {"gossip.credence": 0.5, STRONG: 0.5})
    minds = make_minds(request)
    world = minds.worlds(request.study, request.network())["human"]
    incidents = draw_incidents(3, 1500, len(world.scenarios), world.network.people)
    events = run_incidents(world, incidents, events=True).events
    by_hop = pd.crosstab(events["incident"], events["hop"].clip(upper=3))
    by_hop.columns = ["hop0", "hop1", "hop2", "hop3plus"]
    simulator = analysis.Simulator(request, minds, read_observed(by_hop))
    counted = simulator._by_hop(world, incidents, analysis._sizes(world, incidents, 1), 1)
    assert np.array_equal(np.column_stack([*counted.values()]), by_hop)
    result = fit(by_hop, vary={"gossip.credence": "0..1"}, **{STRONG: 0.5})
    assert covers(result, 0.5).all()
    assert result.fit["verdict"][0] == "pinned down"


def test_a_key_without_effect_is_not_pinned_down_and_keeps_its_value():
    stopped = {"gossip.max_hops": 1}  # so credence decides nobody's telling
    result = fit(hidden(600, **stopped)[["reach"]], vary={"gossip.credence": "0..1"}, **stopped)
    (row,) = result.fit.itertuples()
    assert (row.value, row.verdict) == (0.8, "not pinned down")
    assert (row.value_low, row.value_high) == pytest.approx((0, 1), abs=0.01)
    assert "cannot pin down the credence given to hearsay" in finding(result)


def test_no_value_fits_outside_the_range_or_under_the_wrong_key():
    cascades = hidden(1000, **{STRONG: 0.7})
    for vary in ({STRONG: "0..0.2"}, {"gossip.credence": "0..1"}):
        result = fit(cascades, vary=vary)
        assert finding(result).startswith("No value in these ranges fits")
        assert result.fit["verdict"][0] != "pinned down"
        assert "verdict: no fit" in result.manifest["texts"]["study.toml"]


def test_cascades_that_no_value_reaches_are_refused_after_three_points(monkeypatch):
    points, simulate = [], analysis.Simulator.__call__
    monkeypatch.setattr(analysis, "MOST_BATCHES", 5)
    monkeypatch.setattr(analysis.Simulator, "__call__", lambda *a: points.append(a) or simulate(*a))
    with pytest.raises(InputError, match=r"as large as the smallest observed \(reach 150\)"):
        experiments.fit(pd.DataFrame({"reach": range(150, 200)}), vary={"witnesses.weak": "1..9"})
    assert len(points) == 3


def test_the_study_file_holds_all_that_the_values_depend_on_and_a_fit_resumes(monkeypatch):
    cascades = hidden(600, {STRONG: 0.4})
    cascades.iloc[0] = 300, 1, 0
    result = experiments.fit(cascades, vary={STRONG: "0..1"})
    assert covers(result, 0.4).all()
    assert "1 of 600 observed cascades involve more people" in result.notes[0]
    written = tomllib.loads(result.manifest["texts"]["study.toml"])
    village = load_study(**{STRONG: result.fit["value"][0]})
    elsewhere = load_study(**written | {"setting": "online"})
    for key in ("network", "witnesses", "gossip", "framing", "seed"):
        assert key in written
        assert elsewhere.model_dump()[key] == village.model_dump()[key]
    assert (written["setting"], written["baseline"]) == ("village", "human")
    monkeypatch.delattr(analysis, "run_incidents")
    assert experiments.fit(cascades, vary={STRONG: "0..1"}).fit.equals(result.fit)


def test_an_interval_allows_for_a_small_society_having_another_network(monkeypatch):
    cascades = hidden(3000, {STRONG: 0.4})
    result = experiments.fit(cascades, vary={STRONG: "0..1"})
    monkeypatch.setattr(analysis, "OTHER_NETWORKS", 0)
    without = experiments.fit(cascades, vary={STRONG: "0..1"})
    wide, narrow = ((own.fit["value_high"] - own.fit["value_low"])[0] for own in (result, without))
    assert 1.2 * narrow < wide < 0.15
    assert covers(result, 0.4).all()
    assert result.manifest["facts"]["verdict"] == "good fit"


@pytest.mark.parametrize(
    ("fits", "rest", "large", "beyond_chance", "verdict"),
    [
        (True, True, False, True, "good fit"),
        (True, True, True, True, "partial fit"),
        (True, True, True, False, "unconfirmed"),
        (True, False, False, False, "partial fit"),
        (False, False, False, False, "no fit"),
    ],
)
def test_a_large_held_out_miss_costs_the_verdict(fits, rest, large, beyond_chance, verdict):
    held_out = pd.DataFrame({"is_large": [False, large], "beyond_chance": [False, beyond_chance]})
    assert analysis.fit_verdict(fits, rest, held_out) == verdict


def test_who_was_told_gives_the_maximum_likelihood_of_the_truncated_counts():
    rows = pd.read_csv(WORKPLACE).query("told_strong + told_weak > 0")
    told, contacts = (rows[[f"{c}_strong", f"{c}_weak"]].to_numpy() for c in ("told", "contacts"))

    def deviance(chances):
        untold = np.log1p(-chances)
        each = told @ np.log(chances) + (contacts - told) @ untold
        return -(each - np.log1p(-np.exp(contacts @ untold))).sum()

    exact = minimize(deviance, [0.1, 0.1], bounds=[(1e-3, 0.5)] * 2).x
    result = fit(WORKPLACE, vary=TELLING)
    assert result.fit["value"].to_numpy() == pytest.approx(exact, abs=5e-4)
    assert "only in part. It mispredicts the numbers of hearers" in finding(result)
    assert "the fit is far off on" in finding(result)
    assert "hearers with a weak tie (0.21" in finding(result)
    assert "101 of 426 hearers have no tie" in result.notes[0]


@pytest.mark.parametrize("least", [0, 1])
def test_who_was_told_covers_at_its_rate(least):
    rng, covered = np.random.default_rng(least), []
    for _ in range(10):
        contacts = rng.integers(1, 15, (500, 2))
        told = rng.binomial(contacts, [0.1, 0.04])
        names = ["told_strong", "told_weak", "contacts_strong", "contacts_weak"]
        rows = pd.DataFrame(np.hstack([told, contacts]), columns=names)
        result = fit(rows[told.sum(axis=1) >= least], vary=TELLING)
        covered += [*covers(result, 0.1, 0.04)]
        assert (result.fit["value_high"] - result.fit["value_low"]).max() < 0.04
    assert sum(covered) >= 17


def test_the_command_writes_a_study_that_others_take_and_a_result_that_reruns(tmp_path, capsys):
    out = tmp_path / "out"
    arguments = [f"--vary={STRONG}=0..1", f"--out={out}"]
    assert status("fit", str(WORKPLACE), *arguments) == 0
    result, study = load_result(out), load_study(out / "study.toml")
    assert list(result.fit)[:4] == ["key", "value", "value_low", "value_high"]
    assert (study.setting, study.gossip.strong) == ("village", result.fit["value"][0])
    assert "The chance of telling a friend is" in (printed := capsys.readouterr().out)
    assert f"normcascade audit {out / 'study.toml'}" in printed
    pd.testing.assert_frame_equal(result.rerun().fit, result.fit)
    assert (result.save(tmp_path / "again", report=False) / "study.toml").is_file()


def test_workers_change_nothing_on_a_graph_of_ones_own(tmp_path, monkeypatch):
    graph = nx.karate_club_graph()
    cascades, fits = hidden(300, {STRONG: 0.3}, network=graph), []
    for workers in (1, 2):
        monkeypatch.setenv("NORMCASCADE_CACHE", str(tmp_path / str(workers)))
        fits.append(
            experiments.fit(cascades, vary={STRONG: "0..1"}, network=graph, workers=workers)
        )
    one, two = fits
    pd.testing.assert_frame_equal(one.fit, two.fit, check_exact=True)
    assert covers(one, 0.3).all()


def test_a_baseline_that_must_be_asked_is_refused():
    class Asked(Mind):
        def decide(self, situation):
            pytest.fail("asked")

    with pytest.raises(InputError, match="asked for every reaction"):
        fit(pd.DataFrame({"reach": range(5, 50)}), vary={STRONG: "0..1"}, baseline=Asked())
