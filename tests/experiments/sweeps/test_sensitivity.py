import numpy as np
import pandas as pd
import pytest

from normcascade.experiments.analyses.sweep_verdicts import robustness_table, sensitivity_table
from normcascade.experiments.design import designs
from normcascade.experiments.study.setting import Parameter


def indices(function, design, samples, ends=(0.0, 1.0)):
    draw = {"grid": designs.grid, "latin_hypercube": designs.hypercube, "sobol": designs.sobol}
    ranges = {key: Parameter(key, None, *ends) for key in "abc"}
    values = pd.DataFrame(draw[design](ranges, samples))
    response = function(*values.to_numpy().T)
    return sensitivity_table(values, {("mind", "y"): response}, design, 0)


def ishigami(a, b, c):
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


@pytest.mark.parametrize("failing", [[], [7, 1234]])
def test_sobol_intervals_hold_the_known_indices_of_the_ishigami_function(failing):
    pytest.importorskip("SALib")

    def with_failures(*values):
        response = ishigami(*values)
        response[failing] = np.nan
        return response

    table = indices(with_failures, "sobol", 1024, (-np.pi, np.pi))
    exact = [0.3139, 0.4424, 0, 0.5576, 0.4424, 0.2437]
    assert list(table["order"]) == ["first"] * 3 + ["total"] * 3
    assert (table["part_low"] <= exact).all()
    assert (table["part_high"] > exact).all()
    np.testing.assert_allclose(table["part"], exact, atol=0.03)


def test_main_effects_of_a_grid_are_exact():
    table = indices(lambda a, b, c: 2 * a + b + 0 * c, "grid", 5)
    np.testing.assert_allclose(table["part"], [0.8, 0.2, 0], atol=1e-9)
    assert indices(lambda a, b, c: a * b, "grid", 3, (-1.0, 1.0))["part"].max() < 1e-9


def test_a_latin_hypercube_finds_effects_that_bend():
    table = indices(lambda a, b, c: 4 * (a - 0.5) ** 2 + b, "latin_hypercube", 100)
    exact = np.array([16 / 180, 1 / 12]) / (16 / 180 + 1 / 12)
    np.testing.assert_allclose(table["part"], [*exact, 0], atol=0.01)
    assert (table["part_low"][:2] < exact).all()
    assert (table["part_high"][:2] > exact).all()


def test_a_constant_has_no_sensitivity():
    assert indices(lambda a, b, c: 0 * a, "latin_hypercube", 50).empty


def test_a_finding_at_every_sampled_point_is_not_certain():
    row = robustness_table(pd.Series(["a"] * 10), {"holds": np.ones(10)}, sampled=True).iloc[0]
    assert (row["part"], row["part_high"]) == (1, 1)
    assert row["part_low"] == pytest.approx(0.025**0.1)
