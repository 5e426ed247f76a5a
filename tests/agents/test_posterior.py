import numpy as np

from normcascade.agents.human import rate_levels


def test_equal_posteriors_share_one_array():
    shapes = np.array([[1.0, 2], [3, 4]])
    assert rate_levels(*shapes) is rate_levels(*shapes.copy())
