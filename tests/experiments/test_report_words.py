from math import inf, nan

import pandas as pd
import pytest

from normcascade.experiments import Study
from normcascade.experiments.report.page import Cell, table_block
from normcascade.experiments.report.style import new_figure, plain_log_ticks
from normcascade.experiments.report.wording import (
    changed_keys,
    context,
    meaning,
    mixture,
    number,
    ratio_kind,
    ratio_phrase,
    ratio_range,
)
from normcascade.experiments.results.result import Result
from normcascade.experiments.study.file import study_manifest


@pytest.mark.parametrize(
    ("ratio", "kind", "phrase"),
    [
        ((1.39, 1.27, 1.53), "more", "1.39 (1.27 to 1.53) times as many sanctions as humans"),
        ((0.5, nan, nan), "unclear", "0.50 times as many sanctions as humans"),
        ((2, 0.5, inf), "unclear", "2.00 (0.50 or more) times as many sanctions as humans"),
        ((nan, 0.2, 0.9), "fewer", "between 0.20 and 0.90 times as many sanctions as humans"),
        ((0, 0, 0), "none", "no sanctions, against some for humans"),
        ((inf, nan, nan), "alone", "some sanctions, against none for humans"),
        ((nan, inf, inf), "alone", "some sanctions, against none for humans"),
        ((nan, nan, nan), "undefined", "no figure for sanctions that can be set against humans"),
        ((nan, 0, inf), "undefined", "no figure for sanctions that can be set against humans"),
    ],
)
def test_a_ratio_has_true_words_in_every_case(ratio, kind, phrase):
    assert (ratio_kind(*ratio), ratio_phrase(*ratio)) == (kind, phrase)


@pytest.mark.parametrize(("high", "last"), [(3, 2), (8, 5), (40, 10)])
def test_a_wide_log_axis_has_a_tick_above_one(high, last):
    axes = new_figure(2).subplots()
    axes.set(xscale="log", xlim=(0.001, high))
    plain_log_ticks(axes.xaxis)
    assert [tick for tick in axes.get_xticks() if 1 <= tick <= high] == [1, last]


def test_a_second_short_line_does_not_widen_a_table():
    line = "only in: workplace*, village*, online*"
    one, two = (table_block(pd.DataFrame([[text]]), "", 1) for text in (line, f"{line}\n{line}"))
    assert two["width"] == one["width"]


def test_a_combined_policy_breaks_between_its_parts():
    assert Cell("mediation+bystander_training").parts == ["mediation+", "bystander_training"]


def test_rounding_error_reads_as_zero():
    assert [number(0.3 - 0.1 - 0.2), number(-0.0), number(0.0004)] == ["0", "0", "0.0004"]


def test_a_range_holds_only_ratios_that_have_a_size():
    assert ratio_range([nan, 2, 0, inf, 0.5]) == "0.50 to 2.00"
    assert ratio_range([nan, 0]) == ""


def test_a_page_knows_its_study_in_words():
    study = Study(share=0.3, framing="should", gossip={"weak": 0.01, "strong": 0.5})
    result = Result(study_manifest("compare", study), {})
    assert changed_keys(result, ["gossip.strong"]) == {
        "framing": "should",
        "share": 0.3,
        "gossip.weak": 0.01,
    }
    assert "each weak contact" in meaning("gossip.weak")
    assert "only 30% of the people" in mixture(result, [])
    assert "varied share" in mixture(result, ["share"])
    assert "village" not in context(result, ["setting"])
    assert "should" in context(result, [])
