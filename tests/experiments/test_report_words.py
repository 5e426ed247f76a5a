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
    ratio_phrase,
    whole_percent,
)
from normcascade.experiments.results.result import Result
from normcascade.experiments.study.file import study_manifest


@pytest.mark.parametrize(
    ("ratio", "phrase"),
    [
        ((1.39, 1.27, 1.53), "1.39 (1.27 to 1.53) times as many sanctions as humans"),
        ((0.5, nan, nan), "0.50 times as many sanctions as humans"),
        ((2, 0.5, inf), "2.00 (0.50 or more) times as many sanctions as humans"),
        ((nan, 0.2, 0.9), "between 0.20 and 0.90 times as many sanctions as humans"),
        ((0, 0, 0), "no sanctions, against some for humans"),
        ((inf, nan, nan), "some sanctions, against none for humans"),
        ((nan, inf, inf), "some sanctions, against none for humans"),
        ((nan, nan, nan), "no figure for sanctions that can be set against humans"),
        ((nan, 0, inf), "no figure for sanctions that can be set against humans"),
    ],
)
def test_a_ratio_has_true_words_in_every_case(ratio, phrase):
    row = pd.Series(ratio, ["ratio", "ratio_low", "ratio_high"])
    assert ratio_phrase(row, "humans") == phrase


def test_a_share_reads_as_none_or_all_only_if_it_is():
    shown = [whole_percent(share) for share in (0, 0.005, 0.5, 0.996, 1)]
    assert shown == ["0%", "under 1%", "50%", "over 99%", "100%"]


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


def test_a_page_knows_its_study_in_words():
    study = Study(share=0.3, framing="should", gossip={"weak": 0.01, "strong": 0.5})
    result, swept = (
        Result(study_manifest("compare", study), {}, facts={"keys": dict.fromkeys(keys, "")})
        for keys in (["gossip.strong"], ["share", "setting"])
    )
    assert changed_keys(result) == {"framing": "should", "share": 0.3, "gossip.weak": 0.01}
    assert "each weak contact" in meaning("gossip.weak")
    assert "only 30% of the people" in mixture(result)
    assert "varied share" in mixture(swept)
    assert "village" not in context(swept)
    assert "should" in context(result)
