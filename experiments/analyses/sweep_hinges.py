"""Which assumption a finding hangs on: the one cut of one key that best tells where it holds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

COLUMNS = ["mind", "finding", "key", "where", "points", "part", "part_elsewhere"]
CLAIMS = ("amplifies", "dampens", "tips_alone", "same_favourite", "worse_favourite", "sign_flip")
MOST_KEYS, MOST_CUTS = 2, 9
FALSE_ALARMS = 0.05


def hinge_table(
    verdicts: pd.DataFrame, findings: Mapping[str, Any], keys: Sequence[str], design: str
) -> pd.DataFrame:
    """hinges.csv: for each finding that holds at only some points, the keys that decide it most.

    It holds at `part` of the `points` where the key is as `where` says, and `part_elsewhere` of the
    rest. Among sampled points a key counts only if Fisher's exact test, corrected for all the
    cuts that were tried, rules out chance.
    """
    claims = pd.DataFrame({name: findings[name] for name in CLAIMS if name in findings})
    if design == "sobol":  # the points between a base sample's first and last are mixtures of them
        claims = claims[(verdicts["point"] % (len(keys) + 2)).isin([0, len(keys) + 1])]
    rows = []
    for mind, own in claims.astype(float).groupby(verdicts["mind"], sort=False):
        for name, holds in own.items():
            if (holds := holds.dropna()).nunique() == 2:
                values = verdicts.loc[holds.index, list(keys)]
                found = _hinges(values, holds.to_numpy(bool), design != "grid")
                rows += [(mind, name, *hinge) for hinge in found]
    return pd.DataFrame(rows, columns=COLUMNS)


def _hinges(values: pd.DataFrame, holds: NDArray[np.bool_], sampled: bool) -> list[tuple[Any, ...]]:
    from scipy.stats import hypergeom

    cuts = [(key, *cut) for key, column in values.items() for cut in _cuts(column, holds)]
    best: dict[Any, tuple[Any, ...]] = {}
    for key, where, inside in sorted(cuts, key=lambda cut: -np.corrcoef(cut[2], holds)[0, 1]):
        if key in best:
            continue
        part, elsewhere, points = holds[inside].mean(), holds[~inside].mean(), int(inside.sum())
        chance = hypergeom.sf(holds[inside].sum() - 1, len(holds), holds.sum(), points)
        counts = part > elsewhere and (not sampled or chance * len(cuts) < FALSE_ALARMS)
        best[key] = (key, where, points, part, elsewhere) if counts else ()
    return [hinge for hinge in best.values() if hinge][:MOST_KEYS]


def _cuts(column: pd.Series, holds: NDArray[np.bool_]) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Ways to pick some of the points by one key, each in words."""
    if column.dtype.kind not in "if":
        names = pd.Series(holds, column.index).groupby(column).mean().sort_values(ascending=False)
        for count in range(1, len(names)):
            chosen = names.index[:count]
            yield " or ".join(map(str, chosen)), column.isin(chosen).to_numpy()
        return
    levels = np.unique(column)
    places = np.linspace(0, len(levels), MOST_CUTS + 2).round().astype(int)
    for place in np.unique(places[(places > 0) & (places < len(levels))]):
        below = (column < levels[place]).to_numpy()
        yield f"{_short(levels[place - 1])} or less", below
        yield f"{_short(levels[place])} or more", ~below


def _short(value: Any) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
