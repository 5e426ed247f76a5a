"""Who was told, as evidence. Rule 4 gives its means exactly, so nothing needs simulating."""

from math import inf

import numpy as np
from scipy.stats import binom

from ...agents.recorded import Floats
from ..study.keys import Study
from .fit_evidence import Evidence, Expected, Feature
from .fit_observed import Tellings

MOST_HEARERS = 3


def telling_evidence(observed: Tellings) -> Evidence:
    told = observed.counts[["told_strong", "told_weak"]].to_numpy()
    contacts = observed.counts[["contacts_strong", "contacts_weak"]].to_numpy()
    least = int(told.sum(axis=1).all())
    hearers = range(least, MOST_HEARERS + 1)
    # The two counts say all that the data can say of two chances. The rest checks the rule.
    features = [Feature("hearers by tie", "strong"), Feature("hearers by tie", "weak")]
    features += [
        Feature("hearers", f"{count}{' or more' * (count == MOST_HEARERS)}", fitted=False)
        for count in hearers
    ]
    counted = np.minimum(told.sum(axis=1), MOST_HEARERS)[:, None] == hearers
    values = np.hstack([told, counted]).astype(float)
    # That senders differ in their numbers of contacts is known, and so is no sampling error.
    centred = contacts - contacts.mean(axis=0)
    values -= centred @ np.linalg.lstsq(centred, values - values.mean(axis=0))[0]
    kinds, rows = np.unique(contacts, axis=0, return_counts=True)

    def expect(study: Study) -> Expected | None:
        chances = np.array([study.gossip.strong, study.gossip.weak])
        by_count = _hearer_chances(kinds, chances)[:, least:]
        seen = by_count.sum(axis=1, keepdims=True)
        if seen.min() < 1e-12:
            return None
        return Expected(np.average(np.hstack([kinds * chances, by_count]) / seen, 0, rows), inf)

    selection = {"hearers": least} if least else {}
    return Evidence(features, values, observed.senders, expect, "pieces of gossip", selection)


def _hearer_chances(contacts: np.ndarray, chances: Floats) -> Floats:
    """[row, count]: the chance of no hearer, of one, and so on to MOST_HEARERS or more."""
    strong, weak = binom.pmf(np.arange(MOST_HEARERS), contacts.T[..., None], chances[:, None, None])
    exactly = [(strong[:, : n + 1] * weak[:, n::-1]).sum(axis=1) for n in range(MOST_HEARERS)]
    return np.column_stack([*exactly, 1 - np.sum(exactly, axis=0)])
