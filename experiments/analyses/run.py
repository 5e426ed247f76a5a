"""`run`: a society over time under each mind, its outcomes, and who bears the sanctions."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...agents.recorded import Floats, RecordedMind, quotient
from ...scenarios.errors import InputError
from ...sim.engine.world import World
from ...sim.society.events import EventFile
from ...sim.society.history import History, burden
from ..results.result import Result, StoredTable
from ..stats.estimate import Sample
from ..stats.sampling_error import TableMind, answer_error
from ..study.minds import StudySource
from .society_plan import Experiment, NetworkOf, Plan
from .society_runs import (
    MINDS,
    Followed,
    Follower,
    MeanTimelines,
    Measured,
    Trial,
    by_group,
    follow,
)
from .stories import act_table

# In our tables `mind` names the society, so a person's own mind needs another column.
PEOPLE_COLUMNS = {"mind": "holds", "holds": "node_holds", "replicate": "node_replicate"}
MOST_VALUES = 30
THIRDS = ("lowest third", "middle third", "highest third")
PERCENTILES = np.linspace(0, 1, 101)


def run(
    study: StudySource = None,
    /,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    events: bool = True,
    **keys: Any,
) -> Result:
    """Follow a society over time under each mind, with the same opportunities and random numbers.

    The arguments are those of `compare`, and `with_policy` may also be a `Policy` object and
    `outcomes` may hold `Outcome` objects. The timeline and the tables of people and events stay
    in temporary files until they are used or saved. `events=False` skips the event log, which one
    core writes; a run can then use all cores or a cluster, and resumes if it is stopped.
    """
    if scheduler and events:
        raise InputError("A cluster cannot write the event log on this computer. Add --no-events.")
    experiment = Experiment("run", study, keys)
    plan, execution = experiment.plan, {"workers": workers, "scheduler": scheduler}
    identity = None if events else experiment.identity
    observe, burdens = partial(_observe, "status" in plan.study.society.active), Burdens()
    means = MeanTimelines(plan)
    files = {name: StoredTable() for name in ("timeline", "people", "events")}

    def gather(trial: Trial, found: Followed) -> None:
        own, names = found.observed[0], {"mind": trial.mind, "replicate": trial.replicate}
        timeline.writer(**names)(own.timeline)
        people.writer(**names)(own.people.rename(columns=PEOPLE_COLUMNS))
        means.add(trial, found)
        burdens.add(trial.mind, found)

    with (
        EventFile(files["timeline"].file) as timeline,
        EventFile(files["people"].file) as people,
        EventFile(files["events"].file) as log,
    ):
        follower = Follower(plan, experiment.network_of, observe, log if events else None)
        measured = follow(follower, gather, identity=identity, **execution)
    tables = {
        "summary.csv": summary_table(measured, plan, experiment.network_of, **execution),
        "timeline.csv": files["timeline"],
        **means.tables(False),
        "societies.csv": measured.table(),
        "burden.csv": burdens.group_table(plan.groups),
        "concentration.csv": burdens.concentration_table(),
        "acts.csv": act_table(plan.study_minds.scenarios, plan.study_minds.minds.values()),
        "people.parquet": files["people"],
        **({"events.parquet": files["events"]} if events else {}),
    }
    notes = [*experiment.network.notes, *plan.notes(), *measured.notes]
    notes += [
        f"The attribute {name!r} has over {MOST_VALUES} values, so burden.csv leaves it out."
        for name in burdens.ungrouped
    ]
    facts = experiment.facts(measured.minds, measured.absent)
    return Result(experiment.manifest, tables, notes, facts)


def summary_table(
    measured: Measured, plan: Plan, network_of: NetworkOf, **execution: Any
) -> pd.DataFrame:
    """summary.csv. As in `compare`, a sampled model's intervals also take in a run with its few
    answers shrunk toward its overall rates."""
    table, whole, study = _summary(measured), plan.study_minds, plan.study
    shrunk = {}
    for name, mind in list(whole.minds.items())[1:] if plan.groups else ():
        if isinstance(mind, RecordedMind) and (
            other := answer_error(mind, whole.scenarios, study.framing, study.seed).shrunk
        ):
            chances = other.table(whole.scenarios, study.framing)
            shrunk[name] = TableMind(chances, name, mind.emotions(whole.scenarios))
    if shrunk:
        minds = replace(whole, minds={measured.minds[0]: whole.baseline} | shrunk, listed={})
        other = follow(Follower(replace(plan, study_minds=minds), network_of), **execution)
        ends = _summary(other).reindex(table.index)
        for column in table:
            if wider := {"low": np.fmin, "high": np.fmax}.get(str(column).partition("_")[2]):
                table[column] = wider(table[column], ends[column]).where(table[column].notna())
    return table.reset_index()


def _summary(measured: Measured) -> pd.DataFrame:
    mean, difference, ratio, _ = measured.contrast(MINDS)
    rows = pd.MultiIndex.from_product(
        [measured.minds, measured.measures], names=["mind", "outcome"]
    )
    columns = ratio.columns("ratio") | mean.columns("mean") | difference.columns("difference")
    return pd.DataFrame({"mean": columns["mean"]} | columns, rows)


class Observed(NamedTuple):
    """What is kept of one society. Of a run on a group of the scenarios, only `burdens`."""

    burdens: dict[str, pd.DataFrame | None]
    """By attribute; None if it has too many values to make groups of."""
    timeline: Any = None
    people: Any = None


def _observe(
    has_status: bool, trial: Trial, world: World, history: History, is_group: bool
) -> Observed:
    people, attributes = history.people, world.network.attributes
    own = [] if attributes is None else people.columns[people.shape[1] - attributes.shape[1] :]
    usual = ["violator_gender", "connectedness", *["status_half"] * has_status]
    burdens = {name: _burden(people, name) for name in usual + ["mind"] * (len(world.minds) > 1)}
    burdens |= {name: _burden(_in_groups(people, name), name) for name in own}
    return Observed(burdens) if is_group else Observed(burdens, history.timeline, people)


def _in_groups(people: pd.DataFrame, name: str) -> pd.DataFrame | None:
    """With an attribute of many numbers cut into thirds."""
    if people[name].nunique() <= MOST_VALUES:
        return people
    amounts = pd.to_numeric(people[name].astype(object), errors="coerce")
    if amounts.nunique() <= MOST_VALUES:
        return None
    thirds: Any = np.ceil(amounts.rank() * len(THIRDS) / amounts.count())
    labels = {
        third: f"{THIRDS[int(third) - 1]}, {part.min():g} to {part.max():g}"
        for third, part in list[Any](amounts.groupby(thirds))
    }
    return people.assign(**{name: pd.Categorical(thirds.map(labels), list(labels.values()))})


def _burden(people: pd.DataFrame | None, name: str) -> pd.DataFrame | None:
    if people is None:
        return None
    table = burden(people, name)
    table["ostracised"] *= table["people"]
    table["escaped"] *= table["violations"]
    table["group"] = table["group"].astype("string").fillna("not stated").astype(str)
    counted = ["people", "violations", "sanctions_received", "ostracised", "escaped"]
    return table.groupby("group", sort=False)[counted].sum()


class Burdens:
    """Gathers who bore the sanctions, society by society. Gaps void a mind's figures."""

    def __init__(self) -> None:
        self._groups: dict[tuple[str, str], list[list[pd.DataFrame]]] = defaultdict(list)
        """For each society, on the whole survey and on its group."""
        self._curves: dict[str, Any] = defaultdict(float)
        self._with_gaps: set[str] = set()
        self.ungrouped: dict[str, None] = {}

    def add(self, mind: str, found: Followed) -> None:
        first, last = found.observed[0], found.observed[-1]
        if found.gaps:
            self._with_gaps.add(mind)
        for name, table in first.burdens.items():
            if table is None:
                self.ungrouped[name] = None
            else:
                self._groups[mind, name].append([table, last.burdens[name]])
        received = np.cumsum([0, *np.sort(first.people["sanctions_received"])[::-1]])
        self._curves[mind] += np.interp(PERCENTILES, np.linspace(0, 1, len(received)), received)

    def group_table(self, scenario_groups: int) -> pd.DataFrame:
        """burden.csv. `relative` is a group's sanctions per person over its whole society's."""
        frames = []
        for (mind, attribute), pairs in self._groups.items():
            groups = list(dict.fromkeys(group for table, _ in pairs for group in table.index))
            counts, again = (
                np.array([table.reindex(groups, fill_value=0) for table in own], float)
                for own in zip(*pairs, strict=True)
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
        for mind, curve in self._curves.items():
            total = curve * (np.nan if mind in self._with_gaps else 1)
            shares = {"people": PERCENTILES.round(2), "sanctions": quotient(total, total[-1])}
            frames.append(pd.DataFrame({"mind": mind} | shares))
        return pd.concat(frames, ignore_index=True)


def _burden_and_mean(counts: Floats) -> tuple[Floats, Floats]:
    people, received = counts[..., 0], counts[..., 2]
    overall = received.sum(axis=1, keepdims=True) / people.sum(axis=1, keepdims=True)
    return quotient(received, people), overall
