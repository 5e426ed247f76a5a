"""methods.md and table.tex."""

import re

import pandas as pd
import pytest

from normcascade import experiments
from normcascade.experiments import load_study
from normcascade.experiments.report.paper import latex_table, methods
from normcascade.experiments.report.summary import Summary
from normcascade.experiments.results.result import Result
from normcascade.experiments.study.file import study_manifest

SUMMARY = Summary("", [], pd.DataFrame(), "", methods="We compared them.")
OWN_RULES = {"gossip": {"strong": 0.2, "weak": 0.1, "max_hops": 4}, "network.file": __file__}


def methods_of(facts=None, **keys):
    return methods(Result(study_manifest("compare", load_study(**keys)), {}, (), facts), SUMMARY)


@pytest.mark.parametrize(
    ("keys", "cited"),
    [
        ({}, "rai2026 banerjee2013 estevez2022 mobius2015"),
        ({"setting": "online"}, "rai2026 ma2017"),
        ({"setting": "workplace"}, "rai2026 estevez2022"),
        ({"network.file": __file__}, "rai2026 estevez2022 mobius2015"),
        (OWN_RULES, "rai2026"),
        (OWN_RULES | {"ratings": __file__, "minds": "corrected:gpt-5.2"}, "rai2026"),
        (OWN_RULES | {"ratings": __file__, "minds": "llm:gpt-5.2"}, ""),
        (
            {"facts": {"settings": ["workplace", "village", "online"]}},
            "rai2026 banerjee2013 estevez2022 ma2017 mobius2015",
        ),
    ],
)
def test_it_cites_the_data_that_were_used_and_no_other(keys, cited):
    assert re.findall(r"@\w+\{(\w+),", methods_of(**keys)) == ["normcascade", *cited.split()]


def test_a_rerun_which_sets_every_key_cites_the_same_data():
    again = methods_of(**load_study().model_dump(mode="json"))
    assert again == methods_of()


def test_the_paragraph_has_the_studys_own_figures():
    text = methods_of(seed=41, share=0.3, framing="should", **{"gossip.strong": 0.123})
    for words in ("seed 41", "We compared them.", "probability 0.123", "30%", "people should do"):
        assert words in text


def test_names_stay_text_in_latex():
    table = pd.DataFrame({"a_b": [r"\input{x} & 5% $#", "[x]\n~^"], "ratio": ["−1×", "*"]})
    text = latex_table(Result({}, {}), Summary("", [], table, "95% of {all}"))
    assert r"\caption{95\% of \{all\}}" in text
    assert r"\begin{tabular}{lr}" in text
    assert r"\textbackslash{}input\{x\} \& 5\% \$\# & $-$1$\times$ \\" in text
    assert r"{[}x] \textasciitilde{}\textasciicircum{} & {*} \\" in text


def saved_methods(result, folder):
    return (result.save(folder, report=False) / "methods.md").read_text(encoding="utf-8")


def test_the_methods_name_the_treatment_its_judge_and_the_keys_that_were_set(tmp_path):
    keys = {"with_policy": "ai_moderator", "policy.ai_moderator.judge": "gemini-3-pro"}
    text = saved_methods(experiments.run(minds="human", steps=5, **keys), tmp_path / "run")
    for words in ("policies were: ai_moderator", "cases were: gemini", "recorded models' answers"):
        assert words in text
    keys = {"witnesses.stranger": 20, "gossip.max_hops": 0, "incidents": 1}
    text = saved_methods(experiments.compare(minds="gpt-5.2", **keys), tmp_path / "compare")
    for words in ("witnesses.stranger to 20", "at most 0 times", "1 incident from 1 scenario,"):
        assert words in text
