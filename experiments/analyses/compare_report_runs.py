"""The runs that only the comparison's report needs: other hearsay, and one incident in full."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten

import numpy as np
import pandas as pd

from ...agents.human import CONTROLS
from ...scenarios.vocabulary import Scenario
from ...sim.engine.run import run_incidents
from ...sim.measures import SIZES
from ..study.keys import Study
from ..study.minds import is_live
from .compare_paired_runs import PairedRuns, summary_table
from .compare_sample_error import endless_samples, with_sample_error

WEAKER, STRONGER = 0.6, 0.9
# A drawing of more people than this shows nothing.
MOST_DRAWN = 400


def gist_table(scenarios: Sequence[Scenario]) -> pd.DataFrame:
    """gists.csv: what each scenario is about. One without a gist is known by its opening words."""
    rows = [(s.id, s.gist or shorten(s.male_text, 80, placeholder="…")) for s in scenarios]
    return pd.DataFrame(rows, columns=["scenario", "gist"])


def hearsay_table(runs: PairedRuns, summary: pd.DataFrame, study: Study) -> pd.DataFrame:
    """hearsay.csv: the amplification of sanctions at other credences."""
    frames = {study.gossip.credence: summary}
    # Asking a model again would cost calls that the user did not order.
    worlds = {name: w for name, w in runs.worlds.items() if not any(map(is_live, w.minds))}
    if next(iter(runs.worlds)) in worlds:
        for credence in {WEAKER, STRONGER} - frames.keys():
            gossip = study.gossip.model_copy(update={"credence": credence})
            changed = {name: replace(world, gossip=gossip) for name, world in worlds.items()}
            other = PairedRuns(changed, study.incidents, study.seed, runs.workers)
            means = other.means()
            limits = endless_samples(other, means, study.seed)
            frames[credence] = with_sample_error(summary_table, means, limits)
    table = pd.concat([frames[c].assign(credence=c) for c in sorted(frames)], ignore_index=True)
    table = table[table["outcome"] == "sanctions"].reset_index(drop=True)
    return table[["credence", *table.columns.drop("credence")]]


def example_tables(runs: PairedRuns) -> dict[str, pd.DataFrame]:
    """One incident under the baseline and under the mind that differs most, with the ties around.

    It is the incident whose reach under both is nearest their means: typical, not the most vivid.
    """
    if len(complete := runs.complete()) < 2:
        return {}
    baseline, *others = complete
    reach = {n: runs.outcomes[n].tallies.sizes[:, SIZES.index("reach")] + 1.0 for n in complete}
    others = [name for name in others if name not in CONTROLS] or others
    other = max(others, key=lambda name: abs(np.log(reach[name].mean() / reach[baseline].mean())))
    pair = [baseline, other]
    distance = sum(np.log(reach[n] / min(reach[n].mean(), MOST_DRAWN)) ** 2 for n in pair)
    row = int(np.argmin(distance))
    logs = []
    for name in pair:
        events = runs.outcomes[name].events
        if events is None:
            events = run_incidents(
                runs.worlds[name], runs.incidents.take([row]), events=True
            ).events
        assert events is not None
        logs.append(events[events["incident"] == row].assign(mind=name))
    example = pd.concat(logs, ignore_index=True)
    network = runs.worlds[baseline].network
    people = np.union1d(example["person"], example["violator"])
    if not 0 < len(people) <= 2 * MOST_DRAWN:
        return {}
    ties = [
        (person, contact, "strong" if place < network.bounds[person, 1] else "weak")
        for person in people.tolist()
        for place in range(network.bounds[person, 0], network.bounds[person, 2])
        if person < (contact := int(network.contacts[place])) and contact in people
    ]
    return {
        "example.parquet": example,
        "example_ties.parquet": pd.DataFrame(ties, columns=["source", "target", "tie"]),
    }
