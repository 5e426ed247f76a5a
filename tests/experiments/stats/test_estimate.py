from math import inf, nan

import pytest

from normcascade.experiments.stats.estimate import Estimate, verdict


@pytest.mark.parametrize(
    ("ratio", "expected"),
    [
        ((1.5, 1.2, 1.8), "more"),
        ((inf, 3, inf), "more"),
        ((0.5, 0.3, 0.85), "fewer"),
        ((1.001, 1.0005, 1.002), "same"),
        ((1.2, 1.05, 1.4), "unclear"),
        ((1.0, 0.5, 2.0), "unclear"),
        ((0.95, 0.85, 0.99), "unclear"),
        ((1.0, nan, nan), "unclear"),
        ((0.0, nan, nan), "unclear"),
        ((1.0, 0.95, nan), "unclear"),
    ],
)
def test_a_verdict_needs_the_whole_interval_on_its_side(ratio, expected):
    assert verdict(Estimate(*ratio), 0.1) == expected
