"""The study keys `network.*`: a family and its parameters, or a file and how to read it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...scenarios.settings import Names, Probability, Settings, split_names

MAX_PEOPLE = 5_000_000
MAX_TIES = 50_000_000

Kind = Literal["layered", "small_world", "scale_free", "communities", "random"]
Layout = Literal["pairs", "counted_pairs", "contacts", "nominations", "matrix", "two_mode"]

COMMON_KEYS = ("kind", "people", "strong_degree", "weak_degree", "groups", "homophily")
FAMILY_KEYS: dict[Kind, tuple[str, ...]] = {
    "layered": ("clustering", "bridges"),
    "small_world": ("bridges",),
    "scale_free": ("clustering", "exponent"),
    "communities": ("bridges", "community_size"),
    "random": (),
}
GENERATOR_KEYS = (*COMMON_KEYS, "clustering", "bridges", "community_size", "exponent")
STRENGTH_KEYS = ("weight", "strong_from", "strong_share")
TABLE_KEYS = ("ends", "separator", "within", "nobody")
FILE_KEYS = ("file", "layout", "relation", *TABLE_KEYS)
# These serve a NetworkX graph too.
READING_KEYS = (*STRENGTH_KEYS, "nodes", "node_id", "tied", "tie_from", "tie_values")


def _as_text(given: object) -> object:
    cells = split_names(given)
    return [*map(str, cells)] if isinstance(cells, list | tuple) else [str(cells)]


Cells = Annotated[tuple[str, ...], BeforeValidator(_as_text)]
"""What cells of a table say, given as words or as numbers."""


class NetworkSettings(Settings):
    """Who is tied to whom: a generated network, or one read from `file`."""

    kind: Kind = "layered"
    """The family: layered, small_world, scale_free, communities or random."""
    people: int = Field(default=2000, ge=2, le=MAX_PEOPLE)
    """The size of the population."""
    strong_degree: float = Field(default=6, ge=0)
    """The mean number of strong ties a person has."""
    weak_degree: float = Field(default=14, ge=0)
    """The mean number of weak ties a person has."""
    clustering: Probability = 0.5
    """The share of weak ties that close a triangle (layered, scale_free)."""
    bridges: Probability = 0.1
    """The share of ring or community ties that are rewired to a random person (layered,
    small_world, communities)."""
    community_size: int = Field(default=50, ge=2)
    """The number of people in a community (communities)."""
    exponent: float = Field(default=3, ge=2.2)
    """The power of the degree distribution's tail; the lower, the larger the hubs (scale_free)."""
    groups: int = Field(default=2, ge=1)
    """The number of equally large groups that people belong to."""
    homophily: Probability = 0
    """How far ties keep within a group, from 0 (no more than by chance) to 1 (wholly)."""

    file: Path | None = None
    """A table of ties, a matrix or a graph file to use instead of a generated network."""
    layout: Layout | None = None
    """What `file` is, where that is in doubt: pairs, counted_pairs, contacts, nominations, matrix
    or two_mode."""
    ends: Names = ()
    """The columns that name people: one, then those tied to them, as in `name,friend*`."""
    separator: str | None = None
    """What stands between several names in one cell; "" if each cell is one name."""
    within: str | None = None
    """The column within which people's numbers start anew, such as the ego, or "none"."""
    nobody: Cells = ()
    """The codes that name nobody in a column of people, such as 99, or "none"."""
    relation: str | None = Field(default=None, coerce_numbers_to_str=True)
    """The sheet of a workbook, or the relation of a Pajek or UCINET file, to read."""
    tied: str | None = None
    """The column that says whether a row is a tie, or "all" if every row is one."""
    tie_from: float | None = None
    """The least value of `tied`, or else of the weight, that is a tie; by default any above 0."""
    tie_values: Cells = ()
    """The values of `tied`, or else of the weight, that are ties, from weakest to strongest."""
    nodes: Path | None = None
    """A table of the people in `file`: an id, then gender, group, mind or any other attribute."""
    node_id: str | None = None
    """The column of `nodes` that names people as the ties do."""
    weight: str | None = None
    """The column or edge attribute that measures a tie's strength, or "overlap" to infer it from
    shared contacts. By default `tie` is used, failing that `weight`, failing that overlap."""
    strong_from: float | None = None
    """The least weight of a strong tie."""
    strong_share: Probability = 0.3
    """Without `strong_from`, the share of ties, heaviest first, that should count as strong."""

    def changed(self, keys: Iterable[str]) -> list[str]:
        """Those of `keys` that are off their default. A manifest sets every key, used or not."""
        return [key for key in keys if getattr(self, key) != type(self).model_fields[key].default]

    @model_validator(mode="after")
    def _refuse_ignored_keys(self) -> Self:
        for key in self.changed(GENERATOR_KEYS):
            if self.file:
                raise ValueError(
                    f"network.{key} shapes a generated network, but network.file is set. "
                    "Remove one of them."
                )
            if key not in COMMON_KEYS + FAMILY_KEYS[self.kind]:
                kinds = ", ".join(kind for kind, keys in FAMILY_KEYS.items() if key in keys)
                raise ValueError(
                    f"network.{key} has no effect on a {self.kind} network. "
                    f"Remove it, or set network.kind to one of: {kinds}."
                )
        if len(self.changed(["strong_from", "strong_share"])) == 2:
            raise ValueError(
                "network.strong_from and network.strong_share both say which ties are strong. "
                "Remove one of them."
            )
        if self.node_id and not self.nodes:
            raise ValueError("network.node_id is a column of network.nodes. Set that too.")
        rules = self.changed(["tie_from", "tie_values"])
        rules += ['tied = "all"'] * ((self.tied or "").lower() == "all")
        if rules[1:]:
            raise ValueError(
                f"network.{rules[0]} and network.{rules[1]} both say which rows are ties. "
                "Remove one of them."
            )
        return self

    @model_validator(mode="after")
    def _refuse_impossible_networks(self) -> Self:
        degree = self.strong_degree + self.weak_degree
        degrees = "network.strong_degree and network.weak_degree"
        if degree > self.people - 1:
            raise ValueError(
                f"{degrees} add up to {degree:g}, but each of {self.people} people can have only "
                f"{self.people - 1} ties. Lower them, or raise network.people."
            )
        ties = sum(self.tie_counts)
        if ties == 0:
            raise ValueError(f"{degrees} leave the network without ties. Raise one of them.")
        if ties > MAX_TIES:
            raise ValueError(
                f"The network would have {ties:,} ties, and the limit is {MAX_TIES:,}. "
                f"Lower network.people, or {degrees}."
            )
        if self.groups > self.people:
            raise ValueError("network.groups is larger than network.people. Use fewer groups.")
        inside = degree * (1 - self.bridges)
        if self.kind == "communities" and inside > self.community_size - 1:
            raise ValueError(
                f"A community of {self.community_size} cannot hold {inside:g} ties a person. "
                f"Raise network.community_size or network.bridges, or lower {degrees}."
            )
        return self

    @property
    def tie_counts(self) -> tuple[int, int]:
        """The numbers of strong and of weak ties in a generated network."""
        strong = round(self.people * self.strong_degree / 2)
        return strong, round(self.people * (self.strong_degree + self.weak_degree) / 2) - strong
