"""`audit`: which plain claims about a mind survive the settings and their plausible ranges."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...agents.answer_arrays import Floats
from ...agents.human import CONTROLS, HUMAN
from ...scenarios.errors import InputError
from ...scenarios.vocabulary import ACTIONS, SANCTION_CODES, TIES
from ..results.audit_words import GENDER
from ..results.result import Result
from ..study.key_kinds import key_value
from ..study.minds import StudySource, make_minds
from ..survey.coding import code_tables
from . import compare_fragility as fragility
from .audit_claims import CLAIMS, FEWER, MORE, Reading, sides
from .audit_correction import correction_tables, mind_chances
from .audit_plan import AuditPlan, read_plan
from .audit_side_runs import side_run_table
from .audit_trial import Trial, written
from .audit_verdicts import verdict_tables
from .compare import cautions, study_facts, unread_keys
from .compare_report_runs import gist_table

FIGURES = ["ratio", "ratio_low", "ratio_high", "mean"]


def audit(
    study: StudySource = None, /, *, workers: int | None = None, report: bool = True, **keys: Any
) -> Result:
    """Test whether each mind can be trusted as a society, and correct it.

    The arguments are those of `compare`. The three bundled settings are covered, unless `setting`,
    a network of your own, or a `study` with network, witness or gossip keys names one society.
    `report=False` skips the bundled models' side runs.
    """
    return run_audit(read_plan(study, keys), workers, report)


def run_audit(plan: AuditPlan, workers: int | None, report: bool) -> Result:
    networks = {setting: request.network() for setting, request in plan.requests.items()}
    request, network = next(zip(plan.requests.values(), networks.values(), strict=True))
    minds = make_minds(request, network, modal=True)
    names = _audited(list(minds.worlds(request.study, network)), request.study.minds)
    trials: dict[str, Trial] = {}
    for setting, own in plan.requests.items():
        trials[setting] = Trial(own, networks[setting], minds, workers)
        trials[setting].vary(names, setting)
    first = next(iter(trials.values()))
    held = {mind for world in first.runs.worlds.values() for mind in world.minds}
    chances = {
        name: mind_chances(trials.values(), mind)
        for name, mind in minds.minds.items()
        if name in names and mind in held
    }
    notes = [*network.notes, *minds.notes(), *unread_keys(request.study)]
    for setting, trial in trials.items():
        notes += cautions(trial.runs) + [f"{setting}: {note}" for note in trial.notes]
    notes += [
        f"{mind.label} was asked only at each setting's own values. Over the ranges a table of "
        "those reactions stood in for it, which ignores what others have done."
        for mind in first.stand_ins
    ]
    if first.gauge.sampled:
        notes.append(
            "Chances taken from a few samples of a model are more extreme than its own. Their "
            "intervals reach to an extrapolation to endless samples; more samples narrow them."
        )
    tables = {
        "audit.csv": _figure_table(trials),
        **verdict_tables(trials, names),
        **correction_tables(trials, chances, notes),
        "ranges.csv": _range_table(trials, names),
        "assumptions.csv": _assumption_table(trials),
        "fragility.csv": _fragility_table(trials, names),
        "strays.csv": _stray_table(trials.values(), chances),
        **code_tables(minds.minds.values()),
    }
    if report:
        tables["side_runs.csv"] = side_run_table(trials, names)
    facts = study_facts(first.runs, minds) | {
        "settings": {
            setting: {
                "people": trial.network.people,
                "incidents": trial.study.incidents,
                "range_incidents": trial.range_incidents,
                "pile_on": trial.study.pile_on,
            }
            for setting, trial in trials.items()
        }
    }
    return Result(plan.manifest, tables, notes, facts)


def _audited(societies: list[str], asked: Collection[str]) -> list[str]:
    """The baseline and the controls get verdicts only if they were asked for."""
    named = {name.lower() for name in asked}
    baseline, *others = societies
    names = [baseline] if baseline == HUMAN and HUMAN in named else []
    names += [name for name in others if name not in CONTROLS or name in named]
    if not names:
        raise InputError(
            f"{baseline} is the baseline, so there is nothing to audit it against. Give `ratings` "
            f"for these scenarios, or another `baseline`, such as corrected:{baseline}."
        )
    return names


def _figures(reading: Reading) -> list[float]:
    return [getattr(reading, name) for name in FIGURES]


def _figure_table(trials: Mapping[str, Trial]) -> pd.DataFrame:
    """audit.csv: the baseline, the controls and the minds at each setting's own values."""
    first = next(iter(trials.values()))
    rows = [
        (name, setting, outcome, *_figures(trial.own[name, outcome]))
        for name in first.runs.worlds
        for setting, trial in trials.items()
        for outcome in CLAIMS
        if (name, outcome) in trial.own
    ]
    return pd.DataFrame(rows, columns=["mind", "setting", "outcome", *FIGURES])


def _range_table(trials: Mapping[str, Trial], names: Collection[str]) -> pd.DataFrame:
    """ranges.csv: every other run."""
    rows = [
        (name, setting, outcome, written(changes), *_figures(reading))
        for name in names
        for setting, trial in trials.items()
        for outcome in CLAIMS
        for changes, reading in trial.readings(name, outcome).items()
    ]
    return pd.DataFrame(rows, columns=["mind", "setting", "outcome", "changes", *FIGURES])


def _assumption_table(trials: Mapping[str, Trial]) -> pd.DataFrame:
    rows = [
        (setting, key, own.words, key_value(trial.study, key), own.low, own.high, own.status)
        for setting, trial in trials.items()
        for key, own in trial.assumptions.items()
    ]
    columns = ["setting", "key", "words", "value", "low", "high", "standing"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[3:6], float))


def _fragility_table(trials: Mapping[str, Trial], names: Collection[str]) -> pd.DataFrame:
    """fragility.csv: for each clear difference at a setting's own values."""
    rows = []
    for setting, trial in trials.items():
        runs, complete = trial.runs, trial.runs.complete()
        for name in (name for name in names if name in complete):
            tops, bottoms = sides(*(trial.gauge.values(runs, n)[0] for n in (name, trial.baseline)))
            for outcome, top, bottom in zip(CLAIMS, tops.T, bottoms.T, strict=True):
                reading = trial.own.get((name, outcome))
                if reading and (reading.shows(MORE) or reading.shows(FEWER)):
                    found = fragility.fragility(runs, name, top, bottom, outcome != GENDER)
                    rows.append((name, setting, outcome, reading.ratio, *found.values()))
    return pd.DataFrame(rows, columns=["mind", "setting", "outcome", "ratio", *fragility.COLUMNS])


def _stray_table(trials: Collection[Trial], chances: Mapping[str, Floats]) -> pd.DataFrame:
    """strays.csv: each scenario's chance of a sanction, over ties and genders, under the mind and
    the baseline, with the mind's likeliest action at each tie. The widest gaps come first."""
    minds, rows = next(iter(trials)).minds, []
    gists = gist_table(minds.scenarios).to_numpy()
    usual = mind_chances(trials, minds.baseline)[..., SANCTION_CODES].sum(axis=-1).mean(axis=(1, 2))
    for name, own in chances.items():
        rates = own[..., SANCTION_CODES].sum(axis=-1).mean(axis=(1, 2))
        likeliest = np.array([action.value for action in ACTIONS])[own.sum(axis=1).argmax(axis=-1)]
        gaps = np.abs(rates - usual)
        rows += [
            (name, *gists[at], rates[at], usual[at], *likeliest[at])
            for at in np.argsort(-gaps, kind="stable")
            if gaps[at] > 0
        ]
    ties = [tie.value for tie in TIES]
    return pd.DataFrame(rows, columns=["mind", "scenario", "gist", "chance", "baseline", *ties])
