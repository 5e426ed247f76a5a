"""Each mind's society against the baseline's: outcomes, and who bears the sanctions."""

from collections import defaultdict

import numpy as np
import pandas as pd

from ...agents.recorded import Floats, quotient
from ...sim.society.history import History, burden
from ..stats.jackknife import Sample
from .policies_measured import MINDS, Measured
from .policies_trials import Trial, by_group

MOST_GROUPS = 30
THIRDS = ("lowest third", "middle third", "highest third")
PERCENTILES = np.linspace(0, 1, 101)


def summary_table(measured: Measured) -> pd.DataFrame:
    """summary.csv."""
    mean, difference, ratio, _ = measured.contrast(MINDS)
    rows = pd.MultiIndex.from_product(
        [measured.minds, measured.measures], names=["mind", "outcome"]
    )
    columns = ratio.columns("ratio") | mean.columns("mean") | difference.columns("difference")
    return rows.to_frame(index=False).assign(**{"mean": columns["mean"]} | columns)


def _burden_and_mean(counts: Floats) -> tuple[Floats, Floats]:
    people, received = counts[..., 0], counts[..., 2]
    overall = received.sum(axis=1, keepdims=True) / people.sum(axis=1, keepdims=True)
    return quotient(received, people), overall


class Burdens:
    """Gathers who bore the sanctions, society by society. Gaps void a mind's figures."""

    def __init__(self) -> None:
        self._groups: dict[tuple[str, str], list[pd.DataFrame]] = defaultdict(list)
        self._regrouped: dict[tuple[str, str], list[pd.DataFrame]] = defaultdict(list)
        """The same, from the runs for the raters' error."""
        self._curves: dict[str, list[np.ndarray]] = defaultdict(list)
        self._with_gaps: set[str] = set()
        self.ungrouped: dict[str, None] = {}
        """The attributes that have too many values to make groups of."""

    def add(self, trial: Trial, history: History) -> None:
        tables = self._groups if trial.group is None else self._regrouped
        if history.gaps:
            self._with_gaps.add(trial.mind)
        people, attributes = history.people, trial.world.network.attributes
        own = [] if attributes is None else people.columns[people.shape[1] - attributes.shape[1] :]
        mixed = ["mind"] if len(trial.world.minds) > 1 else []
        ranked = ["status_half"] if "status" in trial.plan.study.society.active else []
        for name in ["violator_gender", "connectedness", *ranked, *mixed, *own]:
            if name in own and people[name].nunique() > MOST_GROUPS:
                amounts = pd.to_numeric(people[name].astype(object), errors="coerce")
                if amounts.nunique() <= MOST_GROUPS:
                    self.ungrouped[name] = None
                    continue
                thirds = np.ceil(amounts.rank() * len(THIRDS) / amounts.count())
                labels = {
                    third: f"{THIRDS[int(third) - 1]}, {part.min():g} to {part.max():g}"
                    for third in sorted(thirds.dropna().unique())
                    for part in [amounts[thirds == third]]
                }
                groups = pd.Categorical(thirds.map(labels), list(labels.values()))
                people = people.assign(**{name: groups})
            table = burden(people, name)
            table["ostracised"] *= table["people"]
            table["escaped"] *= table["violations"]
            table["group"] = table["group"].astype(object).fillna("not stated").astype(str)
            tables[trial.mind, name].append(table.groupby("group", sort=False).sum())
        if trial.group is not None:
            return
        received = np.cumsum([0, *np.sort(people["sanctions_received"])[::-1]])
        self._curves[trial.mind].append(
            np.interp(PERCENTILES, np.linspace(0, 1, len(received)), received)
        )

    def group_table(self, scenario_groups: int) -> pd.DataFrame:
        """burden.csv. `relative` is a group's sanctions per person over its whole society's."""
        frames = []
        for (mind, attribute), tables in self._groups.items():
            groups = list(dict.fromkeys(group for table in tables for group in table.index))
            counted = ["people", "violations", "sanctions_received", "ostracised", "escaped"]
            counts, again = (
                np.array([t.reindex(groups, fill_value=0)[counted] for t in own], float)
                for own in (tables, self._regrouped[mind, attribute] or tables)
            )
            if mind in self._with_gaps:
                counts[..., 1:] = np.nan
            people, violations, received, ostracised, escaped = counts.mean(axis=0).T
            sample = Sample(counts, by_group(again, scenario_groups))
            columns = {
                "people": people,
                "sanctions_per_person": received / people,
                "sanctions_per_violation": quotient(received, violations),
                "ostracised": ostracised / people,
                **sample.ratio(_burden_and_mean, people.sum() / people).columns("relative"),
                "escaped": quotient(escaped, violations),
            }
            names = {"mind": mind, "attribute": attribute, "group": groups}
            frames.append(pd.DataFrame(names | columns))
        return pd.concat(frames, ignore_index=True)

    def concentration_table(self) -> pd.DataFrame:
        """concentration.csv: the share of sanctions that the most sanctioned `people` bear."""
        frames = []
        for mind, curves in self._curves.items():
            total = np.sum(curves, axis=0) * (np.nan if mind in self._with_gaps else 1)
            shares = {"people": PERCENTILES.round(2), "sanctions": quotient(total, total[-1])}
            frames.append(pd.DataFrame({"mind": mind} | shares))
        return pd.concat(frames, ignore_index=True)
