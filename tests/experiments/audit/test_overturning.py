"""What overturns a verdict, on small tables and made-up formulas."""

from math import inf, isnan, nan, prod

import pandas as pd
import pytest

from normcascade.experiments.analyses.overturning import (
    HARSHNESS,
    falling_harshness,
    least_kind,
    overturned_by,
)
from normcascade.experiments.stats.estimate import Estimate

EFFECTS = {
    ("a", 0): 0.8,
    ("a", 1): 1.5,
    ("b", 0): 1.1,
    ("b", 1): 0.9,
    ("c", 0): 0.95,
    ("c", 1): 1.2,
}
ENDS = [{key: end} for key, end in EFFECTS]
LOWEST, HIGHEST = {"a": 0, "b": 1, "c": 0}, {"a": 1, "b": 0, "c": 1}


def about(ratio):
    return Estimate(ratio, ratio * 0.98, ratio * 1.02)


def product_of_effects(point):
    return prod(EFFECTS[change] for change in point.items())


@pytest.mark.parametrize(("ratio", "corner"), [(5, LOWEST), (0.1, HIGHEST)])
def test_a_verdict_faces_the_corner_that_is_least_kind_to_it(ratio, corner):
    assert least_kind(about(ratio), 0.1, ENDS, product_of_effects) == [corner]


def test_sameness_is_tried_on_both_sides_and_an_unclear_verdict_nowhere():
    points = least_kind(about(1), 0.1, ENDS, product_of_effects)
    assert LOWEST in points and HIGHEST in points
    assert least_kind(about(1.1), 0.1, ENDS, product_of_effects) == []


@pytest.mark.parametrize(("ratio", "fewest"), [(1.3, {"a": 0}), (1.5, {"a": 0, "b": 1})])
def test_the_fewest_changes_that_should_overturn_it_are_tried_too(ratio, fewest):
    assert least_kind(about(ratio), 0.1, ENDS, product_of_effects) == [fewest, LOWEST]


def test_ends_that_exclude_each_other_are_not_joined():
    def predict(point):
        return nan if {"a", "b"} <= point.keys() else product_of_effects(point)

    assert least_kind(about(5), 0.1, ENDS, predict) == [{"a": 0, "c": 0}]


def test_an_end_that_matters_only_beside_another_is_found():
    def predict(point):
        return (1 - 0.1 * point.get("a", 0)) * (1 - 0.5 * point.get("a", 0) * point.get("b", 0))

    assert least_kind(about(5), 0.1, [{"b": 1}, {"a": 1}], predict) == [{"a": 1, "b": 1}]


def named(own, harm, **others):
    place = {"mind": "m", "setting": "village"}
    figures = pd.DataFrame(place | {"outcome": ["sanctions", "harm"], "verdict": [own, harm]})
    changes = [key.replace("_is_", "=").replace("_and_", ", ") for key in others]
    ranges = place | {"outcome": "sanctions", "changes": changes, "verdict": [*others.values()]}
    elsewhere = place | {"setting": "online", "outcome": "sanctions", "changes": ["z=1"]}
    ranges = pd.concat([pd.DataFrame(ranges), pd.DataFrame(elsewhere | {"verdict": "same"})])
    return overturned_by(figures, ranges)[0]


def test_a_verdict_that_holds_at_every_point_is_overturned_by_nothing():
    assert named("more", "more", framing_is_should="more", a_is_0="more") == ""


def test_each_change_that_overturns_it_is_named():
    found = named("more", "same", a_is_0="unclear", b_is_1="more", framing_is_should="fewer")
    assert found == "framing=should; weighted by harm; a=0"


def test_changes_together_are_named_only_if_none_does_it_alone():
    together = {"a_is_0_and_b_is_1_and_c_is_0": "same", "a_is_0_and_b_is_1": "same"}
    assert named("more", "more", **together) == "a=0, b=1"
    assert named("more", "more", c_is_0="same", **together) == "c=0"


def test_an_unclear_verdict_has_nothing_to_overturn():
    assert named("unclear", "more", a_is_0="more") == ""


@pytest.mark.parametrize(
    ("ratio", "factor"),
    [
        (Estimate(2, 1.65, 2.4), 1.5),
        (Estimate(0.4, 0.3, 0.45), 0.5),
        (Estimate(1, 0.945, 1.01), 1.05),
        (Estimate(1, 0.99, 1.045), 0.95),
        (Estimate(50, 40, 60), inf),
        (Estimate(0, 0, 0), 0),
    ],
)
def test_where_sanctions_are_proportional_to_harshness_the_interval_says_when_it_falls(
    ratio, factor
):
    predicted = max(ratio.value, 1) / HARSHNESS
    assert falling_harshness(ratio, 0.1, predicted) == pytest.approx(factor)


def test_an_unclear_verdict_cannot_fall():
    assert isnan(falling_harshness(Estimate(1.1, 0.9, 1.3), 0.1, 1 / HARSHNESS))


def test_an_end_that_is_kind_alone_and_unkind_in_the_corner_is_found():
    ratios = {(0, 0): 0.5, (0, 1): 0.7}

    def predict(point):
        if len(point) == 2:
            return ratios.get((point["a"], point["b"]), 1)
        return {("a", 0): 0.8, ("b", 1): 0.9}.get(next(iter(point.items()), None), 1)

    assert least_kind(about(5), 0.1, ENDS[:4], predict) == [{"a": 0, "b": 0}]
