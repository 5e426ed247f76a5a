"""`audit`: how far from people a model is in each kind of society, and what would overturn that."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...agents.corrected import CorrectedMind
from ...agents.human import CONTROLS, HUMAN, HumanMind
from ...agents.mind import Mind
from ...agents.names import CORRECTED, LISTED, is_surveyed
from ...agents.recorded import Floats, RecordedMind
from ...scenarios.errors import InputError
from ...scenarios.settings import flattened, merged, nested
from ...scenarios.vocabulary import ACTIONS, FRAMINGS, SANCTION_CODES, SANCTIONS, TIES, Scenario
from ...sim.network import Network
from ..design.cache import minds_content, network_content, study_identity
from ..design.designs import Point, ends, parameters
from ..design.executor import evaluate
from ..results.result import Result
from ..stats.estimate import Estimate, verdict
from ..stats.resampling import FEW_SCENARIOS
from ..study.file import load_study
from ..study.keys import Study
from ..study.minds import (
    CheckedMinds,
    StudyMinds,
    StudyRequest,
    StudySource,
    is_live,
    make_minds,
    read_request,
    study_costs,
)
from ..study.setting import OWN, SETTINGS, setting_parameters
from ..survey.coding import code_tables
from ..survey.correcting import CHANCE_LABELS, chance_table, correction_skill
from .overturning import (
    NOT_TESTED,
    Predictions,
    least_kind,
    overturned_by,
    written,
)
from .ratios import GENDER, HARM, TAKE_OFF, TOLERATED, PairedRuns
from .surrogate import Surrogate, as_recorded, reaction_counts

SOCIETY_KEYS = {"network", "witnesses", "gossip"}
VARIED = ("sanctions", HARM, "direct_sanctions", "reach")
MEASURES = (*VARIED, TAKE_OFF, TOLERATED, GENDER)
FIGURES = ["ratio", "ratio_low", "ratio_high", "mean", "verdict"]


@dataclass(frozen=True, eq=False)
class AuditPlan:
    requests: dict[str, StudyRequest]
    """By setting. They differ in their societies alone, so one set of minds serves them all."""
    manifest: dict[str, Any]

    @cached_property
    def networks(self) -> dict[str, Network]:
        return {setting: request.network() for setting, request in self.requests.items()}

    def dearest(self) -> tuple[StudyRequest, Network, int]:
        """The largest society, with as many incidents as would stand for those of all."""
        people = {setting: network.people for setting, network in self.networks.items()}
        largest = max(people, key=people.__getitem__)
        decisions = sum(own.study.incidents * people[name] for name, own in self.requests.items())
        return self.requests[largest], self.networks[largest], ceil(decisions / people[largest])


def read_plan(source: StudySource, keys: dict[str, Any]) -> AuditPlan:
    """A setting, a network of one's own, or a study that describes a society is audited alone.
    Any other keys are laid over each of the bundled settings."""
    request = read_request(source, keys)
    study, manifest = request.study, request.manifest("audit")
    if any(map(is_surveyed, study.minds)) and LISTED not in study.minds:  # before any is paid for
        baseline, *others = CheckedMinds(request).names
        if not others:
            raise _nothing_to_audit(baseline)
    if "setting" in study.model_fields_set:
        return AuditPlan({study.setting: request}, manifest)
    # On a rerun, a default written into the manifest would count as the user's choice.
    kept = {key: value for key, value in manifest["study"].items() if key != "setting"}
    is_whole = study.network.model_fields_set == set(type(study.network).model_fields)
    if SOCIETY_KEYS & load_study(source).model_fields_set or request.network_is_given or is_whole:
        return AuditPlan({OWN: request}, manifest | {"study": kept})
    supplied = {key.partition(".")[0] for name in SETTINGS for key in setting_parameters(name)}
    given = dict(flattened(study.model_dump(mode="json", include=supplied, exclude_unset=True)))
    kept = merged({key: kept[key] for key in kept if key not in supplied}, nested(given, Study))
    requests = {name: replace(request, study=load_study(study, setting=name)) for name in SETTINGS}
    return AuditPlan(requests, manifest | {"study": kept})


def _nothing_to_audit(baseline: str) -> InputError:
    return InputError(
        f"{baseline} is the baseline, so there is nothing to audit it against. Give `ratings` "
        f"for these scenarios, or another `baseline`, such as corrected:{baseline}."
    )


def audit_costs(plan: AuditPlan) -> str:
    """What a dry run says. A survey is made once, and a live mind meets each setting once."""
    request, _, incidents = plan.dearest()
    return (
        f"The audit covers: {', '.join(plan.requests)}. Varying the assumptions calls no model.\n"
        + study_costs(request.study, incidents)
    )


class Run(NamedTuple):
    """Some minds in one setting, with some of its keys changed."""

    setting: str
    changes: Point
    names: list[str]
    measures: Sequence[str] = VARIED
    doubles: bool = False
    """Whether the population is also doubled, which tells a runaway."""


class Ran(NamedTuple):
    table: pd.DataFrame
    reactions: list[tuple[str, Floats]]
    """The `reaction_counts` of each mind that had to be asked."""
    notes: list[str]


@dataclass(eq=False)
class Societies:
    """The minds of an audit, and the societies in which they can be put."""

    requests: Mapping[str, StudyRequest]
    networks: Mapping[str, Network]
    minds: StudyMinds

    @staticmethod
    def of(plan: AuditPlan) -> "Societies":
        minds = make_minds(*plan.dearest())
        offered = tuple(minds.registry.scenarios or minds.registry.ratings.scenarios)
        return Societies(plan.requests, plan.networks, replace(minds, scenarios=offered, dropped=0))

    @property
    def study(self) -> Study:
        return next(iter(self.requests.values())).study

    @property
    def names(self) -> list[str]:
        """The baseline's comes first."""
        return [*self.minds.minds, *[LISTED] * bool(self.minds.listed)]

    def members(self, name: str) -> list[Mind]:
        held = self.minds.listed.values() if name == LISTED else [self.minds.minds[name]]
        return [self.minds.baseline, *held]

    def at(self, setting: str, changes: Point) -> tuple[Study, Network]:
        request = self.requests[setting]
        study = load_study(request.study, **changes) if changes else request.study
        if study.network == request.study.network:
            return study, self.networks[setting]
        return study, replace(request, study=study).network()

    def groups(self, names: Iterable[str], study: Study) -> Iterator[StudyMinds]:
        """Each mind meets all the scenarios that it and the baseline can, the most first."""
        groups: dict[tuple[Scenario, ...], list[str]] = defaultdict(list)
        for name in names:
            met = self.minds.scenarios
            for mind in self.members(name):
                met = tuple(own for own in met if mind.covers(own, study.framing))
            groups[met].append(name)
        for met in sorted(filter(None, groups), key=len, reverse=True):
            kept = [name for name in (self.names[0], *groups[met]) if name != LISTED]
            listed = self.minds.listed if LISTED in groups[met] else {}
            minds = {name: self.minds.minds[name] for name in kept}
            yield replace(self.minds, scenarios=met, minds=minds, listed=listed)

    def predictions(self, setting: str) -> Predictions:
        (study, network), pairs = self.at(setting, {}), {}
        for minds in self.groups(self.names, study):
            worlds = minds.worlds(study, network)
            pairs = {name: (own, worlds[self.names[0]]) for name, own in worlds.items()} | pairs
        return Predictions(study, pairs, lambda changes: self.at(setting, changes)[1])

    def with_surrogates(self, surrogates: Mapping[str, Mind], live_only: bool) -> "Societies":
        def swapped(minds: Mapping[str, Mind]) -> dict[str, Mind]:
            return {
                name: surrogates.get(mind.label, mind) if is_live(mind) or not live_only else mind
                for name, mind in minds.items()
            }

        minds = replace(self.minds, minds=swapped(self.minds.minds))
        return replace(self, minds=replace(minds, listed=swapped(self.minds.listed)))

    def simulate(self, run: Run, threads: int | None) -> Ran:
        study, network = self.at(run.setting, run.changes)
        doubles = run.doubles and not self.requests[run.setting].network_is_given
        tables, reactions, notes = [], [], []
        for minds in self.groups(run.names, study):
            runs = PairedRuns(study, minds.worlds(study, network), threads)
            table = runs.ratios(run.measures, doubling=minds if doubles else None)
            met = min(len(minds.scenarios), study.incidents)
            tables.append(table.assign(scenarios=met))
            notes += runs.worlds[runs.baseline].notes
            for own in () if run.changes else runs.replayed.values():
                reactions += reaction_counts(own.world, own.outcomes, self.minds.scenarios)
        empty = pd.DataFrame(columns=["mind", "outcome", *FIGURES, "runaway", "scenarios"])
        table = pd.concat(tables or [empty])
        table = table.assign(setting=run.setting, changes=written(run.changes))
        return Ran(table.drop_duplicates(["mind", "outcome"]), reactions, notes)

    def identities(self) -> Callable[[Run], str | None]:
        """A name for all that a run rests on, so that an interrupted audit resumes."""
        # Recorded answers are hashed whole. Other minds are known only by their tables.
        tabled = {n: m for n, m in self.minds.minds.items() if not isinstance(m, RecordedMind)}
        other = self.study.model_copy(update=_other_question(self.study))
        minds = (
            minds_content(self.study, self.minds),
            minds_content(other, replace(self.minds, minds=tabled)),
        )
        names = {
            setting: study_identity(own.study, *minds, network_content(self.networks[setting]))
            for setting, own in self.requests.items()
        }
        return lambda run: names[run.setting] and f"audit {names[run.setting]} {run!r}"

    def figures(self, ran: Iterable[Ran]) -> pd.DataFrame:
        """The runs' tables in one. A survey that could stop early has its intervals widened."""
        table = pd.concat([own.table for own in ran], ignore_index=True)
        minds = self.minds.minds
        factors = [getattr(minds.get(name), "widening", 1) for name in table["mind"]]
        ratios = Estimate(*table[FIGURES[:3]].to_numpy(float).T).widened(np.array(factors))
        found = [verdict(own, self.study.margin) for own in map(Estimate, *ratios)]
        table = table.assign(**ratios.columns("ratio"))
        table.loc[(table["verdict"] != found) & (table["verdict"] != ""), "verdict"] = "unclear"
        ungendered = [name for name in minds if not getattr(minds[name], "both_genders", True)]
        table = table[~table["mind"].isin(ungendered) | (table["outcome"] != GENDER)].copy()
        # One pile-on against none is an infinite ratio, whose interval says nothing.
        rare = (table["outcome"] == TOLERATED) & (table["ratio"] == np.inf)
        table.loc[rare, "verdict"] = "unclear"
        return table.replace({"outcome": {GENDER: "male_to_female"}}).reset_index(drop=True)


def sanction_ratios(plan: AuditPlan, mind: Mind) -> dict[str, Estimate]:
    """By setting, what audit.csv would say of a mind's sanctions."""
    alone = {"minds": (mind.label,)}
    requests = {
        setting: replace(
            own, study=own.study.model_copy(update=alone), own_minds={mind.label: mind}
        )
        for setting, own in plan.requests.items()
    }
    societies = Societies.of(replace(plan, requests=requests))
    runs = (Run(setting, {}, [mind.label], ["sanctions"]) for setting in requests)
    table = societies.figures(societies.simulate(run, None) for run in runs)
    rows = table[table["mind"] == mind.label].to_dict("records")
    return {row["setting"]: Estimate.from_columns(row, "ratio") for row in rows}


def run_audit(plan: AuditPlan, workers: int | None = None, scheduler: str | None = None) -> Result:
    societies = Societies.of(plan)
    study, minds, (baseline, *names) = societies.study, societies.minds, societies.names
    is_placebo = baseline == HUMAN and HUMAN in map(str.lower, study.minds)
    if not (names or is_placebo):
        raise _nothing_to_audit(baseline)
    identity, threads = societies.identities(), 1 if scheduler else workers

    def run(of: Societies, runs: list[Run], label: str) -> list[Ran]:
        # These few runs share their resamples, so threads serve them better than processes would.
        options = {"label": label, "identity": identity, "workers": 1, "scheduler": scheduler}
        return evaluate(lambda own, _: of.simulate(own, threads), runs, **options)

    own = [Run(setting, {}, societies.names, MEASURES, True) for setting in plan.requests]
    ran = run(societies, own, "Simulating each setting")
    figures = societies.figures(ran)
    if is_placebo:  # people are the same as people, wherever there is an interval to say so
        figures.loc[figures["mind"] == HUMAN, "verdict"] = "unclear"
        figures.loc[figures.eval("mind == 'human' and ratio_low == 1"), "verdict"] = "same"

    surrogates = Surrogate.each([pair for one in ran for pair in one.reactions], minds.scenarios)
    free, tabled = (societies.with_surrogates(surrogates, live_only) for live_only in (True, False))
    live = [name for name in names if any(map(is_live, societies.members(name)))]
    sanctions = figures[(figures["outcome"] == "sanctions") & (figures["mind"] != baseline)]
    design, causes, assumptions = [], {}, []
    for setting, request in plan.requests.items():
        formula, rows = tabled.predictions(setting), sanctions[sanctions["setting"] == setting]
        assumed = parameters(request.study, "compare", generated=request.graph is None)
        design += _design(setting, study, rows, ends(assumed), formula, live)
        causes[setting] = formula.causes(rows).assign(setting=setting)
        assumptions += [{"setting": setting, **vars(own)} for own in assumed.values()]
    ranges = free.figures(run(free, design, "Trying other assumptions"))
    figures, ranges = _judged(figures, ranges[ranges["mind"] != baseline], societies.names)

    notes = [*next(iter(societies.networks.values())).notes, *minds.notes()]
    notes += [note for one in ran for note in one.notes]
    notes += [
        f"{name} was asked only at each setting's own values, and under one question. For other "
        "assumptions a table of those reactions was used, which ignores what others have done."
        for name in live
    ]
    if (fewest := figures["scenarios"].min()) < FEW_SCENARIOS:
        notes.append(
            f"A verdict of `same` needs {FEW_SCENARIOS} scenarios and as many incidents, and here "
            f"there were only {fewest}."
        )
    tables = {
        "audit.csv": figures,
        "ranges.csv": ranges,
        "causes.csv": pd.concat(causes.values()).set_index(["mind", "setting"]).reset_index(),
        "assumptions.csv": pd.DataFrame(assumptions)
        .drop(columns="levels")
        .astype(dict.fromkeys(["value", "low", "high"], float)),
        "strays.csv": _stray_table(tabled, names),
        **_correction_tables(tabled, notes),
        **code_tables([*minds.minds.values(), *minds.listed.values()]),
    }
    facts = {
        "baseline": baseline,
        "scenarios": int(figures["scenarios"].max()),
        "weights": {action.value: getattr(study.weights, action) for action in SANCTIONS},
        "settings": {
            setting: {
                "people": societies.networks[setting].people,
                "incidents": own.study.incidents,
                "doubled": not own.network_is_given,
            }
            for setting, own in plan.requests.items()
        },
    }
    if isinstance(minds.baseline, HumanMind):
        facts["raters"] = minds.baseline.ratings.source
    return Result(plan.manifest, tables, notes, facts)


def _other_question(study: Study) -> Point:
    return {"framing": next(own for own in FRAMINGS if own != study.framing)}


def _design(
    setting: str,
    study: Study,
    sanctions: pd.DataFrame,
    ends: Sequence[Point],
    formula: Predictions,
    live: Sequence[str],
) -> list[Run]:
    """The other question for every mind, and for each verdict its least kind points."""
    free = [name for name in sanctions["mind"] if name not in live]
    runs = {"framing": Run(setting, _other_question(study), free)}
    for row in sanctions[sanctions["verdict"] != "unclear"].to_dict("records"):
        ratio, name = Estimate.from_columns(row, "ratio"), row["mind"]
        for point in least_kind(ratio, study.margin, ends, partial(formula.ratio, name)):
            runs.setdefault(written(point), Run(setting, point, [])).names.append(name)
    return [*runs.values(), *[Run(setting, {}, list(live), doubles=True)] * bool(live)]


def _judged(
    figures: pd.DataFrame, ranges: pd.DataFrame, names: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """audit.csv and ranges.csv. A run without changes is a live mind's surrogate, which speaks
    only where it earns the mind's own verdict."""
    keys = ["mind", "setting", "outcome"]
    control = figures[keys].merge(ranges[ranges["changes"] == ""], "left", on=keys)
    differs = control["verdict"].notna() & (control["verdict"] != figures["verdict"])
    ranges = ranges[ranges["changes"] != ""].merge(figures.loc[~differs, keys])
    figures = figures.assign(overturned_by=overturned_by(figures, ranges))
    figures["runaway"] = figures["runaway"].eq(True) | (control["runaway"].eq(True) & ~differs)
    figures.loc[differs & (figures["verdict"] != "unclear"), "overturned_by"] = NOT_TESTED
    figures, ranges = (
        table.sort_values("mind", key=lambda minds: minds.map(names.index), kind="stable")
        .astype(dict.fromkeys(FIGURES[:-1], float))
        .reset_index(drop=True)
        for table in (figures, ranges)
    )
    return (
        figures[[*keys, *FIGURES, "runaway", "overturned_by", "scenarios"]],
        ranges[[*keys, "changes", *FIGURES]],
    )


def _stray_table(societies: Societies, names: Sequence[str]) -> pd.DataFrame:
    """strays.csv: each scenario's chance of a sanction, over ties and genders, under the mind and
    the baseline, with the mind's likeliest action at each tie. The widest gaps come first."""
    rows, framing = [], societies.study.framing
    for minds in societies.groups(names, societies.study):
        gists = [
            (s.id, s.gist or shorten(s.male_text, 80, placeholder="…")) for s in minds.scenarios
        ]
        tables = {name: mind.table(minds.scenarios, framing) for name, mind in minds.minds.items()}
        chances = {name: table.chances.mean(axis=1) for name, table in tables.items() if table}
        rates = {name: own[..., SANCTION_CODES].sum(-1).mean(1) for name, own in chances.items()}
        for name, own in rates.items():
            usual, likeliest = (
                rates[societies.names[0]],
                np.array(ACTIONS)[chances[name].argmax(-1)],
            )
            gaps = np.abs(own - usual)
            order = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
            rows += [(name, *gists[at], own[at], usual[at], *likeliest[at]) for at in order]
    return pd.DataFrame(
        rows, columns=["mind", "scenario", "gist", "chance", "baseline", *map(str, TIES)]
    )


def _correction_tables(societies: Societies, notes: list[str]) -> dict[str, pd.DataFrame]:
    """chances.csv, and corrections.csv with the skill of those fitted here. Adds to `notes`."""
    minds, study, chances, skills = societies.minds, societies.study, {}, []
    for name, mind in minds.minds.items():
        is_corrected = isinstance(mind, CorrectedMind)
        if not is_corrected and (name in (HUMAN, *CONTROLS) or CORRECTED + name in minds.minds):
            continue
        try:
            if not isinstance(mind, CorrectedMind):
                recorded = as_recorded(mind, minds.scenarios, study.framing)
                mind = CorrectedMind(recorded, minds.registry.ratings)
                skill = correction_skill(mind, study.framing, study.seed)
                skills.append({"mind": name, **skill.columns()})
            covered = [own for own in minds.scenarios if mind.covers(own, study.framing)]
            chances[name] = chance_table(mind, covered, study.framing)
        except InputError as error:
            if not any(note.endswith(str(error).split("'. ")[-1]) for note in notes):
                notes.append(str(error))  # once for each cause
    none = pd.DataFrame(columns=[*CHANCE_LABELS, "chance"])
    return {
        "chances.csv": pd.concat(chances.values(), ignore_index=True) if chances else none,
        "corrections.csv": pd.DataFrame(skills or {"mind": [], "skill": [], "helps": []}),
    }
