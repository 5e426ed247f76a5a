"""The axes of a robustness check."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...sim.networks.settings import COMMON_KEYS, FAMILY_KEYS, GENERATOR_KEYS
from ..design.parameters import parameters as assumptions
from ..study.file import load_study
from ..study.key_kinds import key_value
from ..study.keys import Study
from .sweep_design import Axis, design_points

KIND, SETTING = "network.kind", "setting"
# Communities are left out, as their size bounds the number of ties.
FAMILIES = ("layered", "small_world", "scale_free", "random")


def plausible_axes(study: Study, generated: bool) -> list[Axis]:
    """The network's shape is assumed only if it is `generated`."""
    return [
        Axis(key, own.levels or (own.low, own.high), is_range=not own.levels)
        for key, own in assumptions(study, study.sweep.command, generated).items()
    ]


def robust_design(
    study: Study, asked: list[Axis], design: str, generated: bool
) -> tuple[list[Axis], list[tuple[Any, ...]]]:
    """The axes that the user `asked` for and then those of the assumptions, and their points."""
    keys, sweep = [axis.key for axis in asked], study.sweep

    def assumed(own: Study) -> dict[str, Axis]:
        return {axis.key: axis for axis in plausible_axes(own, generated) if axis.key not in keys}

    if SETTING not in keys:
        axes = [*asked, *assumed(study).values()]
        return axes, design_points(axes, design, sweep.samples, study.seed)

    # Each setting has its own ranges, so the design says only how far along them a point lies.
    place = keys.index(SETTING)
    studies = {name: load_study(study, setting=name) for name in asked[place].values}
    ranges = {name: assumed(own) for name, own in studies.items()}
    added = list(dict.fromkeys(key for own in ranges.values() for key in own))

    def axis(name: str, key: str) -> Axis:
        return ranges[name].get(key) or Axis(key, (key_value(studies[name], key),))

    parts = [Axis(key, (0.0, 1.0), is_range=True) for key in added]
    points = [
        (*row[: len(keys)], *(axis(row[place], k).at(at) for k, at in zip(added, row[len(keys) :])))  # noqa: B905
        for row in design_points([*asked, *parts], design, sweep.samples, study.seed)
    ]
    return [*asked, *(_envelope([axis(name, key) for name in studies]) for key in added)], points


def _envelope(axes: Sequence[Axis]) -> Axis:
    values = [value for axis in axes for value in axis.values]
    return replace(axes[0], values=(min(values), max(values)), is_range=True)


def is_idle(key: str, kind: str) -> bool:
    """Whether a key shapes only other families of network than this."""
    name = key.removeprefix("network.")
    shapes = (*COMMON_KEYS, *FAMILY_KEYS.get(kind, GENERATOR_KEYS))  # pyright: ignore
    return name != key and name in GENERATOR_KEYS and name not in shapes
