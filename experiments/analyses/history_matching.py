"""The search of `fit`: simulate where the data could have come from, and optimise on a surface.

Each round simulates at some points, passes a smooth surface through their means, and narrows in on
where that surface is near the observed means (history matching). SciPy's differential evolution
then finds the best point on the surface, and how far each key can go while the others make up
for it. Points lie in the unit cube.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.optimize import differential_evolution
from scipy.spatial import KDTree
from scipy.special import stdtrit
from scipy.stats import qmc

from ...agents.recorded import Floats
from ...scenarios.errors import InputError
from ..design.designs import Point
from ..study.observed import Expected, Observed, Rows
from ..study.setting import Parameter

MOST_ROUNDS, CLOUD = 8, 4096
KEPT = 0.15
"""The part of its cloud of candidates that a round narrows in on."""
NEAR = 16
"""A squared distance past the best, four standard errors, within which the surface must be true."""
FAR = 1e12
SMOOTHINGS, FOLDS = 10.0 ** np.arange(-5, 3), 4

Distance = Callable[[Floats], Floats]


class Search:
    def __init__(
        self,
        axes: Sequence[Parameter],
        observed: Observed,
        fitted: Rows,
        expect: Callable[[Sequence[Point]], list[Expected | None]],
        start: Sequence[float | None],
        seed: int,
    ) -> None:
        """Match the `fitted` features. Of values that fit alike, those nearest to `start` win."""
        self.axes, self.observed, self.fitted = axes, observed, fitted
        low, high = np.array([(axis.low, axis.high) for axis in axes]).T
        self.start = np.nan_to_num((np.array(start, float) - low) / (high - low), nan=1).clip(0, 1)
        self.rng = np.random.default_rng(seed)
        # How many whole numbers each axis takes, or 0 if it takes any number.
        self.levels = np.where([isinstance(axis.low, int) for axis in axes], high - low + 1, 0)
        self.tried: dict[tuple[float, ...], Expected | None] = {}
        self.cloud = self._snapped(qmc.Sobol(len(axes), seed=self.rng).random(CLOUD))  # pyright: ignore[reportCallIssue]
        self.whitening, self.free = observed.whitening(observed.every_row, fitted)
        per_round, settled = 16 * len(axes), 0
        for _ in range(MOST_ROUNDS):
            points = dict.fromkeys(map(tuple, self.cloud[:per_round].tolist()))
            new = [point for point in points if point not in self.tried]
            self.tried |= zip(new, expect([*map(self._values, new)]), strict=True)
            if sum(map(bool, self.tried.values())) < min(len(self.tried), 2 * len(axes) + 2):
                self._look_further(per_round)
                continue
            self._emulate()
            if settled == 2:
                break
            settled += self._narrow()
        if not hasattr(self, "_surface"):
            self._emulate()

    def _values(self, point: Sequence[float]) -> Point:
        return {axis.key: axis.at(part) for axis, part in zip(self.axes, point, strict=True)}

    def rounded(self, point: Floats) -> Point:
        """The keys' values at a point, to four digits."""
        values = self._values(point.tolist()).items()
        return {k: v if isinstance(v, int) else float(f"{round(v, 6):.4g}") for k, v in values}

    def _snapped(self, points: Floats) -> Floats:
        """A whole number stands at the middle of its stretch of the axis."""
        points, levels = points.clip(0, 1), np.maximum(self.levels, 1)
        middles = (np.minimum(np.floor(points * levels), levels - 1) + 0.5) / levels
        return np.where(self.levels > 0, middles, points)

    def _look_further(self, done: int) -> None:
        """Too few points gave data like the observed: try new ones, around any that did."""
        self.cloud = self.cloud[done:]
        if found := [point for point, expected in self.tried.items() if expected]:
            around = self.rng.choice(found, len(self.cloud))
            self.cloud = self._snapped(self.rng.normal(around, 0.1))

    def _emulate(self) -> None:
        found = {point: expected for point, expected in self.tried.items() if expected}
        if not found:
            raise InputError("Hardly any value in these ranges gives such data. Move the ranges.")
        # Distances are measured in the cloud's own spread, so that no key's units matter.
        self._spread = np.maximum(
            self.cloud.std(axis=0), 0.25 / np.where(self.levels, self.levels, 1e3)
        )
        points = np.array([*found]) / self._spread
        means = np.array([expected.means for expected in found.values()])
        cascades = np.minimum([expected.cascades for expected in found.values()], FAR)
        gaps = (means - self.observed.means(self.observed.every_row)) @ self.whitening
        distances, noise = (gaps**2).sum(axis=1), cascades.max() / cascades
        self.simulated = float(cascades[distances.argmin()])
        smoothing = _smoothing(points, gaps, noise, distances <= np.median(distances))
        self._surface = _surface(points, means, smoothing * noise)
        self._nearest = KDTree(np.array([*self.tried]) / self._spread)
        self._gave_data = np.array([*map(bool, self.tried.values())])

    def distance(self, rows: Rows) -> Distance:
        """From points to the squared gap, in standard errors, from the means of these rows."""
        whitening = self.observed.whitening(rows, self.fitted)[0]
        target = self.observed.means(rows)

        def distance(points: Floats) -> Floats:
            points = self._snapped(points)
            gaps = (self._surface(points / self._spread) - target) @ whitening
            own = (gaps**2).sum(axis=1) + 0.01 * ((points - self.start) ** 2).sum(axis=1)
            if self._gave_data.all():
                return own
            return np.where(
                self._gave_data[self._nearest.query(points / self._spread)[1]], own, FAR
            )

        return distance

    def _narrow(self) -> bool:
        """Scatter a new cloud over the best of the old. Returns whether all of that was near."""
        distances = self.distance(self.observed.every_row)(self.cloud)
        near = distances.min() + NEAR * max(distances.min() / self.free, 1)
        best = np.quantile(distances[distances < FAR], KEPT)
        kept = self.cloud[distances <= max(near, best)]
        scatter = 0.1 * np.atleast_2d(np.cov(kept.T, ddof=0)) + np.diag(0.01 * self._spread**2)
        steps = self.rng.multivariate_normal(np.zeros(len(self.axes)), scatter, CLOUD)
        self.cloud = self._snapped(self.rng.choice(kept, CLOUD) + steps)
        return bool(best <= near)

    def _minimise(self, cost: Distance, first: Floats) -> Floats:
        bounds = np.column_stack([self.cloud.min(axis=0), self.cloud.max(axis=0)])
        bounds = (bounds + np.outer(self._spread, [-1, 1])).clip(0, 1)
        found = differential_evolution(
            lambda points: cost(points.T),
            bounds.tolist(),
            init=np.vstack([first, self.cloud[: 20 * len(self.axes)]]),  # pyright: ignore[reportArgumentType]
            maxiter=40 * len(self.axes),
            tol=0,
            atol=1e-5,
            polish=False,
            vectorized=True,
            updating="deferred",
            seed=self.rng,  # pyright: ignore[reportCallIssue]
        )
        return self._snapped(found.x)

    def best(self, rows: Rows) -> Floats:
        distance = self.distance(rows)
        best = self._minimise(distance, self.cloud[distance(self.cloud).argmin()])
        for key in np.eye(len(best), dtype=bool):
            unmoved = self._snapped(np.where(key, self.start, best))
            if distance(unmoved[None])[0] < distance(best[None])[0] + 1e-3:
                best = unmoved
        return best

    def interval(self, best: Floats, widening: float, departures: Floats) -> tuple[Floats, Floats]:
        """Each key's 95% profile interval. `widening` multiplies the data's variance, and the
        squares of the features' `departures` add to it."""
        distance, clusters = self.distance(self.observed.every_row), self.observed.clusters.max()
        spare = max(clusters - self.free, 2)
        # Besides the data's own error: that of their covariance, and of the simulation.
        allowed = stdtrit(spare, 0.975) ** 2 * ((clusters - 1) / spare) ** 2 * widening
        limit = distance(best[None])[0] + allowed * (1 + len(self.observed.values) / self.simulated)

        def end(key: int, sign: int) -> float:
            def cost(points: Floats) -> Floats:
                excess = distance(points) - limit
                return np.where(excess > 0, 2 + excess, sign * points[:, key])

            candidates = np.vstack([best, self.cloud])
            return self._minimise(cost, candidates[cost(candidates).argmin()])[key]

        low, high = (np.array([end(key, sign) for key in range(len(best))]) for sign in (1, -1))
        if not len(departures):
            return low, high
        margin = stdtrit(len(departures) - 1, 0.975) * self._shift(best, departures)
        low, high = best - np.hypot(best - low, margin), best + np.hypot(high - best, margin)
        return self._snapped(low), self._snapped(high)

    def _shift(self, best: Floats, departures: Floats) -> Floats:
        """How far they would move each key, were the surface flat, less the simulation's error."""
        steps = np.diag(self._spread)
        above, below = (best + steps).clip(0, 1), (best - steps).clip(0, 1)
        rise = self._surface(above / self._spread) - self._surface(below / self._spread)
        slopes = rise @ self.whitening / np.diag(above - below)[:, None]
        # A key that does nothing stays within its range, whose variance is a twelfth.
        moves = np.linalg.solve(slopes @ slopes.T + 12 * np.eye(len(best)), slopes)
        noise = (moves**2).sum(axis=1) * len(self.observed.values) / self.simulated
        variance = ((departures @ self.whitening @ moves.T) ** 2).sum(axis=0)
        return np.sqrt(np.maximum(variance - noise, 0))


def _surface(points: Floats, values: Floats, smoothing: Floats) -> Callable[[Floats], Floats]:
    kernel = "linear" if np.linalg.matrix_rank(points - points[0]) < points.shape[1] else "cubic"
    return RBFInterpolator(points, values, smoothing=smoothing, kernel=kernel)  # pyright: ignore[reportArgumentType]


def _smoothing(points: Floats, gaps: Floats, noise: Floats, near: Rows) -> float:
    """The one that best predicts near points that were left out."""
    fold = np.arange(len(points)) % FOLDS

    def error(smoothing: float) -> float:
        errors = np.zeros(len(points))
        for out in (fold == number for number in range(FOLDS)):
            surface = _surface(points[~out], gaps[~out], smoothing * noise[~out])
            errors[out] = np.linalg.norm(surface(points[out]) - gaps[out], axis=1)
        return errors[near].sum()

    return min(SMOOTHINGS, key=error) if len(points) >= 3 * FOLDS else SMOOTHINGS[0]
