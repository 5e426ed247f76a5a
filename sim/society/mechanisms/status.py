"""Those with less power confront less and gossip more (Molho et al. 2020). Sizes are assumed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ....scenarios.errors import InputError, unknown_name
from ....scenarios.settings import Probability
from ...engine.actions import DO_NOTHING, GOSSIP, is_sanction
from ...engine.draws import new_purpose, uniform
from ...engine.incidents import Event
from ...engine.records import Records
from ...engine.world import World
from ...network import Network
from .. import state
from ..state import Incident, confronts
from ..submodel import Mechanism, Start
from . import authority

RANKING, DEFERRING, SPARING = map(new_purpose, ("ranking", "deferring", "sparing"))
RANDOM, BY_TIES = "random", "ties"
MIDDLE = 0.5


class Ledger(state.Ledger):
    status_rank: float = np.nan
    """From 0 for the lowest to 1 for the highest."""


class Tally(state.Tally):
    let_off: int


class Society(authority.Court):
    ledgers: Records[Ledger]
    tally: Tally


class Status(Mechanism[Society]):
    """People hold back before those who rank above them, and judges spare the powerful."""

    by: str = RANDOM
    """What ranks people: random, ties (their number), or a node attribute that holds numbers."""
    deference: Probability = 0.8
    """The chance that the lowest person gossips where they would confront the highest."""
    fear: Probability = 0.5
    """The chance that the lowest does nothing where they would report or shun the highest."""
    immunity: Probability = 0.5
    """The chance that the highest person is let off a penalty."""

    fixed = ("on", "by")

    def initialise(self, start: Start) -> dict[str, Any]:
        """People keep their rank through an edit, and newcomers get one."""
        ranks = start.ledgers["status_rank"]
        if "status" not in start.mechanisms:
            return {}
        if self.by == RANDOM:
            new = np.random.default_rng([int(start.clock.key), RANKING]).random(len(ranks))
        else:
            amounts = _amounts(start.world.network, self.by)
            new = ((amounts.rank() - 1) / (amounts.count() - 1)).fillna(MIDDLE).to_numpy()
        np.copyto(ranks, new, where=np.isnan(ranks))
        return {}

    def notes(self, world: World, held: Iterable[int]) -> Iterable[str]:
        if self.by != RANDOM and (lacking := _amounts(world.network, self.by).isna().sum()):
            yield f"People with no `{self.by}`, who got the middle rank: {lacking:,}."

    def reconsider(self, society: Society, incident: Incident, event: Event) -> None:
        if not is_sanction(event.intended) or event.intended == GOSSIP:
            return
        ledgers, draw = society.ledgers, uniform(incident.key, DEFERRING, event.person)
        gap = ledgers[incident.violator].status_rank - ledgers[event.person].status_rank
        if confronts(event.intended):
            event.intended = GOSSIP if draw < self.deference * gap else event.intended
        elif draw < self.fear * gap:
            event.intended = DO_NOTHING

    def review(self, society: Society) -> None:
        for case in society.cases[: society.clock.cases]:
            chance = self.immunity * society.ledgers[case.violator].status_rank
            if case.size and uniform(case.key, SPARING, 0) < chance:
                case.size = 0
                society.tally.let_off += 1


def _amounts(network: Network, by: str) -> pd.Series:
    if by == BY_TIES:
        return pd.Series(network.degrees.sum(axis=1))
    attributes = pd.DataFrame() if network.attributes is None else network.attributes
    if by not in attributes:
        raise unknown_name(
            "attribute for society.status.by:", by, [RANDOM, BY_TIES, *attributes.columns]
        )
    given = attributes[by].astype(object)
    amounts = pd.Series(pd.to_numeric(given, errors="coerce"), dtype=float)
    if len(words := given[amounts.isna() & given.notna()]):
        raise InputError(
            f"society.status.by names `{by}`, which holds {str(words.iloc[0])[:60]!r}, so its "
            "order is unknown. Give numbers, the highest for the most powerful."
        )
    return amounts
