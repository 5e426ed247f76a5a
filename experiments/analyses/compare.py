"""`compare`: how far each mind amplifies sanctions over the baseline, and where they fall."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.human import CONTROLS, MODAL, HumanMind, ModalMind
from ...agents.mind import Mind, ReactionTable
from ...agents.recorded import Floats, RecordedMind, quotient
from ...scenarios.vocabulary import ACTIONS, GENDERS, SANCTIONS, TIES, Action
from ...sim.engine.run import incident_table
from ...sim.engine.world import World
from ...sim.society.settings import SocietyKeys
from ..results.result import Result
from ..stats.resampling import FEW_SCENARIOS, Bootstrap, one_thread
from ..stats.sampling_error import ShrunkMind, resampled_sums
from ..study.keys import PolicyKeys, Study
from ..study.minds import StudyMinds, StudySource, make_minds, read_request
from ..survey.coding import code_tables
from .ratios import MEASURES, Measure, PairedRuns, Run
from .stories import by_mind, retelling_tables, story_tables

FACTORS = ("amplification", "bias", "spread", "unanimity", "independent")
RATIO_COLUMNS = ["ratio", "ratio_low", "ratio_high"]


def compare(
    study: StudySource = None,
    /,
    *,
    workers: int | None = None,
    report: bool = True,
    stories: Iterable[int] | None = None,
    **keys: Any,
) -> Result:
    """Measure how far each mind amplifies sanction cascades, how sure that is, and why.

    `study` is a `Study` or the path of a study file, and `keys` are laid over it. Here `minds` may
    also hold `Mind` objects, and `network` may be a NetworkX graph. `report=False` skips the runs
    that only the report needs. `stories` are the incidents whose events are kept for every mind,
    for `Result.transcript`: by default the first ten, unless they are huge. `workers` (all cores
    by default) never changes a result.
    """
    request = read_request(study, keys)
    study, manifest, network = request.study, request.manifest("compare"), request.network()
    study_minds = make_minds(request, network, incidents=study.incidents)
    minds = _with_control(study_minds)
    runs = PairedRuns(study, minds.worlds(study, network), workers)
    if minds is not study_minds and not _needs_control(runs):
        runs.drop(MODAL)
    summary = runs.ratios(MEASURES, doubling=None if request.network_is_given else minds)
    with one_thread():
        pooled = {name: _pooled(runs.replayed[name], runs.bootstrap) for name in runs.complete()}
    incidents = {
        name: incident_table(run.world, runs.incidents, run.outcomes)
        for name, run in runs.replayed.items()
    }
    tables = {
        "summary.csv": summary,
        "factors.csv": _factor_table(runs, pooled),
        "breakdowns.csv": _breakdown_table(runs),
        "tails.csv": _tail_table(runs),
        "reactions.csv": _reaction_table(pooled),
        "incidents.parquet": by_mind(incidents),
        **story_tables(runs, stories, report),
        **retelling_tables(runs),  # may ask a model, so before the notes
        **code_tables([*minds.minds.values(), *minds.listed.values()]),
    }
    notes = [*network.notes, *minds.notes(), *cautions(runs), *unread_keys(study)]
    return Result(manifest, tables, notes, study_facts(runs, minds))


def _gives_likeliest(mind: Mind, table: ReactionTable | None) -> bool:
    """Whether it is a model that always gives its one likeliest action."""
    sure = table is not None and table.chances.max(axis=-1).min() == 1
    return sure and isinstance(mind, RecordedMind) and mind.deterministic


def _with_control(minds: StudyMinds) -> StudyMinds:
    """With people who answer as a model does at temperature 0, if there is such a model."""
    fits = any(getattr(mind, "deterministic", False) for mind in minds.minds.values())
    if not (fits and isinstance(minds.baseline, HumanMind)) or MODAL in minds.minds:
        return minds
    return replace(minds, minds=minds.minds | {MODAL: ModalMind(minds.baseline.ratings)})


def _needs_control(runs: PairedRuns) -> bool:
    """Whether the control errs as such a model does, and so may explain some of its error."""
    verdicts = runs.ratios(["sanctions"]).set_index("mind")["verdict"]
    return verdicts[MODAL] in ("more", "fewer") and any(
        verdicts[name] == verdicts[MODAL] and _gives_likeliest(world.minds[-1], world.tables[-1])
        for name, world in runs.worlds.items()
    )


def _pooled(run: Run, bootstrap: Bootstrap) -> World:
    """The null model: each person draws alone from their mind's overall rates at their tie."""
    world, minds = run.world, []
    for place, (mind, table) in enumerate(zip(world.minds, world.tables, strict=True)):
        by_scenario = table.chances.sum(axis=1) if table else _observed(run, place)
        totals = resampled_sums(bootstrap.weights, by_scenario)
        if isinstance(mind, HumanMind):
            totals = bootstrap.rater_error(mind).pooled
        if (mix_changes := bootstrap.mix_changes(mind)) is not None:
            totals = totals * (1 + mix_changes)
        totals = np.where(totals.any(axis=-1, keepdims=True), totals, totals[0])
        totals[..., ACTIONS.index(Action.DO_NOTHING)] += ~totals.any(axis=-1)  # a tie never met
        rates = totals / totals.sum(axis=-1, keepdims=True)
        chances = np.broadcast_to(rates[0], (len(world.scenarios), len(GENDERS), *rates.shape[1:]))
        minds.append(ShrunkMind(ReactionTable(chances), rates))
    return replace(world, minds=tuple(minds))


def _observed(run: Run, mind: int) -> Floats:
    """[scenario, tie, action]: what an asked mind's witnesses did.

    Later hops would weigh scenarios by their cascades' size, so they count only for a tie that
    had no witnesses.
    """
    assert run.outcomes.events is not None
    events = run.outcomes.events.dropna(subset="action")
    events = events[run.world.mind_of[events["person"]] == mind]
    seen = events["hop"] == 0
    events = events[seen | ~events["tie"].isin(events.loc[seen, "tie"])]
    counts = np.zeros((len(run.world.scenarios), len(TIES), len(ACTIONS)))
    np.add.at(counts, tuple(events[c].cat.codes for c in ("scenario", "tie", "action")), 1)
    return counts


def _factor_table(runs: PairedRuns, pooled: Mapping[str, World]) -> pd.DataFrame:
    """Amplification as bias x spread x unanimity. `independent` is the first two."""
    measures = runs.measures(["sanctions", "first_hand_sanctions"])
    means, factors = runs.means(measures), {}
    for name, run in runs.run(pooled, "Running independent draws").items():
        alone, factors[name] = runs.resampled(run, [measures["sanctions"]])[:, 0], {}
        for version, draws in means[name].items():
            total, first_hand = draws.T
            spread, unanimity = quotient(alone, first_hand), quotient(total, alone)
            factors[name][version] = np.column_stack([total, first_hand, spread, unanimity, alone])
    table = runs.table(factors, dict.fromkeys(FACTORS, Measure(lambda counts: counts["sanctions"])))
    return table.rename(columns={"outcome": "factor"})[["mind", "factor", *RATIO_COLUMNS]]


def _reaction_table(pooled: Mapping[str, World]) -> pd.DataFrame:
    """Each society's overall chance of each action, by tie."""
    rows = []
    for name, world in pooled.items():
        shares = np.bincount(world.mind_of, minlength=len(world.minds)) / len(world.mind_of)
        chances = np.tensordot(shares, [table.chances[0, 0] for table in world.tables if table], 1)
        rows += [
            (name, TIES[t].value, ACTIONS[a].value, c) for (t, a), c in np.ndenumerate(chances)
        ]
    return pd.DataFrame(rows, columns=["mind", "tie", "action", "chance"])


def _breakdown_table(runs: PairedRuns) -> pd.DataFrame:
    """Sanctions per incident by tie and in groups of incidents, and the share of pile-ons."""
    world, incidents = runs.worlds[runs.baseline], runs.incidents
    sanctions = runs.measures(["sanctions"])["sanctions"]
    pile_on = Measure(lambda counts: counts["sanctions"] >= runs.study.pile_on, 1)

    def at_tie(tie: int, actions: Sequence[Action]) -> Measure:
        chosen = np.isin(ACTIONS, actions).astype(np.int32)
        return sanctions._replace(counted=lambda c: (c["actions"][:, :, tie] @ chosen).sum(axis=1))

    foundations = np.array([scenario.foundation for scenario in world.scenarios])
    groups: dict[tuple[str, str], NDArray[np.bool_]] = {
        ("foundation", str(name)): (foundations == name)[incidents.scenarios]
        for name in filter(None, dict.fromkeys(foundations))
    }
    groups |= {("violator_gender", g.value): incidents.genders == i for i, g in enumerate(GENDERS)}
    groups["act", "tolerated"] = runs.tolerated()
    measures = {("tie", t.value, "sanctions"): at_tie(i, SANCTIONS) for i, t in enumerate(TIES)}
    measures |= {(*key, "sanctions"): sanctions._replace(among=own) for key, own in groups.items()}
    measures["act", "any", "pile_on"] = pile_on
    measures["act", "tolerated", "pile_on"] = pile_on._replace(among=runs.tolerated())
    direct = [action for action in SANCTIONS if action != Action.GOSSIP]
    for kind, actions in (("direct_sanctions", direct), ("gossip", [Action.GOSSIP])):
        for place, tie in enumerate(TIES):
            measures["kind_and_tie", tie.value, kind] = at_tie(place, actions)
    measures = {key: measure for key, measure in measures.items() if np.any(measure.among)}
    means = runs.means(measures)
    table = runs.table({name: means[name] for name in runs.complete()}, measures)
    keys = pd.DataFrame(table.pop("outcome").tolist(), columns=["by", "group", "outcome"])
    return pd.concat([table.pop("mind"), keys, table], axis=1)


def _tail_table(runs: PairedRuns) -> pd.DataFrame:
    """The sizes that half, 90% and 99% of incidents do not exceed, and the shares beyond others."""
    limits, rows = (10, 100, 1000), []
    for name in runs.complete():
        for outcome in ("sanctions", "reach"):
            sizes = runs.replayed[name].counts()[outcome]
            up_to = np.bincount(sizes).cumsum() / len(sizes)
            over = [1 - up_to[min(limit, len(up_to) - 1)] for limit in limits]
            quantiles = np.searchsorted(up_to, [0.5, 0.9, 0.99])
            rows.append((name, outcome, *quantiles, len(up_to) - 1, *over))
    shares = [f"share_over_{limit}" for limit in limits]
    return pd.DataFrame(rows, columns=["mind", "outcome", "median", "p90", "p99", "max", *shares])


def cautions(runs: PairedRuns) -> list[str]:
    notes = [
        f"{name}: answers were missing in {margins.any(axis=1).sum():,} of {len(margins):,} "
        "incidents, so it has bounds and no ratio. The lower bound stops each cascade at its first "
        "gap; in the upper one, everybody from there on gossips."
        for name, run in runs.replayed.items()
        if (margins := run.outcomes.gap_margins) is not None
    ]
    if (met := runs.bootstrap.units) < FEW_SCENARIOS:
        notes.append(
            f"The incidents meet only {met} scenario{'s' * (met > 1)}, so intervals are rough, and "
            f"no model can be found to be like the baseline. Use at least {FEW_SCENARIOS} "
            "scenarios and as many incidents."
        )
    return [*notes, *runs.worlds[runs.baseline].notes]


def unread_keys(study: Study) -> list[str]:
    others = {*SocietyKeys.model_fields, *PolicyKeys.model_fields} - {"weights"}
    plain = Study(setting=study.setting)
    unread = [key for key, value in study if key in others and value != getattr(plain, key)]
    note = f"A comparison does not read {', '.join(unread)}. See the commands run and policies."
    return [note] if unread else []


def study_facts(runs: PairedRuns, study_minds: StudyMinds) -> dict[str, Any]:
    """`shrunk_ratios` has, for each mind with few answers, its ratio of sanctions if its copies
    vary as much as those answers allow."""
    world = runs.worlds[runs.baseline]
    strong, weak = (world.network.degrees.sum(axis=0) // 2).tolist()
    usual = runs.replayed[runs.baseline].counts()["sanctions"].sum()
    facts: dict[str, Any] = {
        "baseline": runs.baseline,
        "people": world.network.people,
        "strong_ties": strong,
        "weak_ties": weak,
        "scenarios": len(study_minds.scenarios),
        "shrunk_ratios": {
            name: float(run.counts()["sanctions"].sum() / usual)
            for name, run in runs.shrunk.items()
            if usual and name != runs.baseline and name not in CONTROLS
        },
    }
    if isinstance(human := study_minds.baseline, HumanMind):
        facts["raters"] = human.ratings.source
        facts["action_mix_by_scenario"] = human.ratings.scenario_actions is not None
    return facts
