import pandas as pd

from normcascade import experiments
from normcascade.experiments import sweep
from normcascade.experiments.analyses.sweep_verdicts import findings
from normcascade.experiments.report import summary_of

SOCIETY = {"minds": "llama-4-scout", "steps": 30, "replicates": 4, "network.people": 200}
SOCIETY |= {"society.mechanisms": "deterrence", "workers": 1}


def test_a_point_of_a_run_sweep_equals_run():
    result = sweep(
        vary={"society.deterrence.effect": [0, 1]}, **SOCIETY, **{"sweep.command": "run"}
    )
    summary = experiments.run(report=False, **SOCIETY, **{"society.deterrence.effect": 1}).summary
    last = result.sweep.query("point == 1")[list(summary)].reset_index(drop=True)
    pd.testing.assert_frame_equal(last, summary, check_exact=True)
    assert list(result.verdicts["verdict"]) == ["baseline", "more"] * 2


def test_a_policy_sweep_equals_policies_and_counts_favourites():
    keys = SOCIETY | {"policies": "forwarding_limit,bystander_training,ai_moderator"}
    result = sweep(vary={"weights.sanction": [0, 1]}, **keys, **{"sweep.command": "policies"})
    alone = experiments.policies(report=False, **keys, **{"weights.sanction": 1})
    last = result.sweep.query("point == 1")[list(alone.policies)].reset_index(drop=True)
    pd.testing.assert_frame_equal(last, alone.policies, check_exact=True)
    assert list(result.verdicts.query("point == 1")["favourite"]) == list(
        alone.verdict["favourite"]
    )

    own = result.robustness.query("mind == 'llama-4-scout'").set_index("finding")["points"]
    assert own.filter(like="favourite:").sum() == 2
    assert "llama-4-scout" in (result.save("out") / "report.html").read_text()


def test_a_reversed_effect_counts_even_where_the_pick_could_not_be_tested():
    verdicts = pd.DataFrame(
        {
            "verdict": ["baseline", "same choice", "untested", "untested"],
            "favourite": "mediation",
            "sign_flips": [0, 0, 2, 0],
        }
    )
    found = findings(verdicts)
    assert found["sign_flip"].dropna().to_dict() == {1: False, 2: True}
    assert found["same_favourite"].dropna().to_dict() == {1: True}


def test_a_sweep_s_opening_names_the_cheapest_policy_and_its_next_step_the_same_minds():
    keys = SOCIETY | {"policies": "mediation,apology", "sweep.command": "policies"}
    result = sweep(vary={"share": [0, 1]}, **keys)
    cheapest = result.verdicts.query("mind == 'human'")["favourite"].mode()
    assert summary_of(result).answer[0].split("cheapest is ")[1].startswith(tuple(cheapest))
    (step,) = summary_of(sweep(vary={"share": [1]}, incidents=50, minds="gpt-5.2")).steps
    assert step.arguments[-2:] == ("--minds", "gpt-5.2")
