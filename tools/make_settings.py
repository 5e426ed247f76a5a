"""Remake the three settings, and show how well each matches its data.

    python tools/make_settings.py FOLDER [SETTING...]

FOLDER holds village_ties.csv (village, a, b, layers) and online_cascades.csv (label, size, depth,
hop1 to hop5plus), which docs/settings.md describes. Without it only the workplace is remade.
"""

import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import tomli_w
from scipy.optimize import differential_evolution
from setting_match import (
    generated_statistics,
    human_events,
    online_match,
    village_match,
    village_statistics,
    workplace_match,
)

from normcascade.experiments import fit
from normcascade.experiments.study.setting import FOLDER, setting_parameters
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.sim import Witnesses

WORKPLACE = Path(__file__).parents[1] / "examples" / "workplace_gossip.csv"
TELLING = {"gossip.strong": "0..1", "gossip.weak": "0..1"}
# Colleagues who reported any gossip were told this many times as often as all colleagues.
RECALL = 0.138 / 0.090
TITLES = {
    "workplace": "A workplace: small units in which everybody knows everybody. From gossip in six "
    "Hungarian work units (Estévez and Takács 2022).",
    "village": "A village of households. From the ties in 43 Indian villages (Banerjee, "
    "Chandrasekhar, Duflo and Jackson 2013). Who tells whom was not observed there.",
    "online": "An online audience: one post seen by many strangers. From 1,560 rumour threads of "
    "55 users or more on Twitter (Ma, Gao and Wong 2017). Only those who spoke are counted.",
}


class Mark(NamedTuple):
    value: Any
    status: str
    ends: tuple[float, float] | None
    source: str


UNOBSERVED = {
    "witnesses.strong": Mark(1, "assumed", (0, 2), "Not observed."),
    "witnesses.weak": Mark(2, "assumed", (1, 3), "Not observed."),
    "gossip.credence": Mark(0.8, "assumed", (0.57, 0.92), "Not observed."),
}


def spread(values: pd.Series, source: str, kind: Callable[[Any], Any] = float) -> Mark:
    """The mean, between the 10th and 90th percentiles."""
    low, high = values.quantile([0.1, 0.9])
    return Mark(kind(values.mean()), "measured", (kind(low), kind(high)), source)


def telling(rows: pd.DataFrame) -> dict[str, Mark]:
    found = fit(rows, vary=TELLING, workers=1, **FORMER_RULES).fit.set_index("key")
    source = (
        "Who recalled being told, allowing for gossip that nobody heard. From the low end of its "
        "95% interval to the plain share among colleagues who reported any gossip."
    )
    return {
        f"gossip.{tie}": Mark(row.value, "fitted", (row.value_low, share * RECALL), source)
        for tie in ("strong", "weak")
        for row in [found.loc[f"gossip.{tie}"]]
        for share in [rows[f"told_{tie}"].sum() / rows[f"contacts_{tie}"].sum()]
    }


def workplace(rows: pd.DataFrame) -> dict[str, Mark]:
    # Colleagues who are no friends still know each other, and are told: their ties count as weak.
    for count in ("told", "contacts"):
        weak = rows[f"{count}_weak"] + rows[f"{count}_none"]
        rows = rows.assign(**{f"{count}_weak": weak, f"{count}_none": 0})
    unit = round((rows["contacts_strong"] + rows["contacts_weak"]).mean()) + 2

    def degree(column: str, source: str) -> Mark:
        mean = rows[column].mean()
        error = np.linalg.norm((rows[column] - mean).groupby(rows["sender"]).sum()) / len(rows)
        ends = mean - 1.96 * error, min(mean + 1.96 * error, (unit - 1) / 2)
        return Mark(
            mean, "measured", ends, f"{source} Its 95% interval, as far as a unit has room."
        )

    return {
        "network.kind": Mark("communities", "assumed", None, "Each community is a work unit."),
        "network.people": Mark(10 * unit, "assumed", (6 * unit, 14 * unit), "Ten units."),
        "network.community_size": Mark(unit, "measured", None, "The mean unit, of 16 to 29."),
        "network.strong_degree": degree("contacts_strong", "Mutual friends."),
        "network.weak_degree": degree("contacts_weak", "All other colleagues."),
        "network.bridges": Mark(0, "assumed", (0, 0.2), "Ties between units were not asked for."),
        "witnesses.stranger": Mark(0, "assumed", (0, 1), "All in a unit know each other."),
        "gossip.outsiders": Mark(
            0, "assumed", (0, 1), "Every hearer knew the target, but nobody else was asked."
        ),
        **UNOBSERVED,
        **telling(rows),
    }


def village(ties: pd.DataFrame, at_work: pd.DataFrame) -> dict[str, Mark]:
    villages, over = village_statistics(ties), "The 10th to 90th percentile of the villages."
    found = {
        "network.kind": Mark(
            "scale_free", "assumed", None, "The family whose degrees vary enough."
        ),
        "network.people": spread(villages["people"], f"Households with a tie. {over}", round),
        "network.strong_degree": spread(
            villages["mean_strong_degree"], f"Joined by 4 or more of 12 kinds of relation. {over}"
        ),
        "network.weak_degree": spread(villages["mean_weak_degree"], f"Joined by fewer. {over}"),
    }
    keys = {key: mark.value for key, mark in found.items()}

    def shape(statistics: Any) -> np.ndarray:
        degree = statistics["mean_strong_degree"] + statistics["mean_weak_degree"]
        return np.array([statistics["transitivity"], statistics["degree_sd"] / degree])

    def fitted(target: np.ndarray) -> np.ndarray:
        def gap(values: np.ndarray) -> float:
            own = {"network.clustering": values[0], "network.exponent": values[1]}
            return float(np.square(shape(generated_statistics(**keys, **own)) / target - 1).sum())

        bounds = [(0, 1), (2.5, 6)]
        return differential_evolution(gap, bounds, maxiter=10, popsize=8, polish=False, seed=0).x

    # Hubs add triangles, so each key's range is found with the other target at its mean.
    mean, ends = shape(villages).mean(axis=1), np.quantile(shape(villages), [0.1, 0.9], axis=1)
    best = fitted(mean)
    for place, (key, target) in enumerate(
        {"clustering": "transitivity", "exponent": "spread of degrees"}.items()
    ):
        others = [fitted(np.where(np.arange(2) == place, end, mean))[place] for end in ends]
        low, *_, high = sorted([best[place], *others])
        source = f"To the {target}. {over}"
        found[f"network.{key}"] = Mark(best[place], "fitted", (low, high), source)
    source = "Fitted to colleagues with a tie. From that fit's low end to the base rules' value."
    for key, mark in telling(at_work).items():
        found[key] = Mark(mark.value, "borrowed", (mark.ends[0], FORMER_RULES[key]), source)
    steps = "News went two steps among students (Mobius, Phan and Szeidl 2015, abstract)."
    return found | {
        "witnesses.stranger": Mark(2, "assumed", (1, 3), "Not observed."),
        "gossip.outsiders": Mark(1, "assumed", (0, 1), "Not observed."),
        "gossip.max_hops": Mark(2, "borrowed", (1, 6), steps),
        **UNOBSERVED,
    }


def audience_spread(audiences: pd.Series) -> float:
    """By least squares on the logarithms of the deciles, over the median."""
    deciles = np.arange(1, 10) / 10
    observed = np.log(audiences.quantile(deciles) / audiences.median())
    unit = np.log(Witnesses(stranger=1, spread=1).strangers_at(deciles))
    return float(unit @ observed / (unit @ unit))


def online(threads: pd.DataFrame) -> dict[str, Mark]:
    low, middle, high = (round(count) - 3 for count in threads["hop1"].quantile([0.25, 0.5, 0.75]))
    by_label = [audience_spread(own["hop1"] - 3) for _, own in threads.groupby("label")]
    varied = "To the deciles of that number. From the least to the most among kinds of rumour."
    first = "Who answered the first post, less the other witnesses: the median and quartiles."
    usual, most = (int(depth) - 1 for depth in threads["depth"].quantile([0.9, 1]))
    deepest = "The deepest thread. Nine in ten end by the low end."
    family = "The witnesses stand for the broadcast. With hubs besides, hop 2 is too large."
    strong, weak = 6, 14
    found = UNOBSERVED | {
        "network.kind": Mark("layered", "assumed", None, family),
        "network.people": Mark(2000, "assumed", (1000, 3000), "More than 49 threads in 50 hold."),
        "network.strong_degree": Mark(strong, "assumed", (3, 9), "Not observed."),
        "network.weak_degree": Mark(weak, "assumed", (7, 21), "Not observed."),
        "witnesses.stranger": Mark(middle, "measured", (low, high), first),
        "witnesses.spread": Mark(
            audience_spread(threads["hop1"] - 3), "fitted", (min(by_label), max(by_label)), varied
        ),
        "gossip.outsiders": Mark(1, "assumed", (0.5, 1), "Threads go on among strangers."),
        "gossip.max_hops": Mark(most, "measured", (usual, most), deepest),
    }
    keys = FORMER_RULES | {key: mark.value for key, mark in found.items()}

    def fitted(rows: pd.DataFrame, **vary: str) -> pd.DataFrame:
        """Threads show no ties, so what is fitted along weak ones is shared among all contacts."""
        vary |= {"gossip.weak": "0..0.4"}
        table = fit(rows, vary=vary, match="hops", **keys | {"gossip.strong": 0}).fit.set_index(
            "key"
        )
        table.loc["gossip.weak", "value"] *= weak / (strong + weak)
        return table

    best = fitted(threads, **{"gossip.credence": "0..1"})
    keys["gossip.credence"], *ends = best.loc[
        "gossip.credence", ["value", "value_low", "value_high"]
    ]
    source = "To the shares by hop, with its 95% interval."
    found["gossip.credence"] = Mark(keys["gossip.credence"], "fitted", tuple(ends), source)
    direct = threads["hop1"] / threads["size"] > (threads["hop1"] / threads["size"]).median()
    ends = tuple(fitted(half)["value"].item() for half in (threads[direct], threads[~direct]))
    source = (
        "To the shares by hop, alike for all ties. From the threads' flatter half to the other."
    )
    for key in TELLING:
        found[key] = Mark(best.loc["gossip.weak", "value"], "fitted", ends, source)
    sanctions = human_events(**FORMER_RULES | {key: own.value for key, own in found.items()})[1]
    pile_on = "A convention: the sanctions that one in twenty human incidents reach."
    return found | {
        "pile_on": Mark(int(np.quantile(sanctions, 0.95)), "assumed", None, pile_on),
        "incidents": Mark(1768, "assumed", None, "With so many witnesses, fewer suffice."),
    }


def fragment(name: str, found: dict[str, Mark]) -> str:
    def rounded(value: Any) -> Any:
        return value if isinstance(value, str | int) else tomllib.loads(f"v = {value:.2g}")["v"]

    order, tables = ("network", "witnesses", "gossip", "pile_on", "incidents"), {}
    for key in sorted(found, key=lambda key: order.index(key.partition(".")[0])):
        value, status, ends, source = found[key]
        span = {"low": rounded(ends[0]), "high": rounded(ends[1])} if ends else {}
        tables[key] = {"value": rounded(value), "status": status, **span, "source": source}
    title = f"{TITLES[name]} Made by tools/make_settings.py."
    title = fill(title, 100, initial_indent="# ", subsequent_indent="# ")
    return f"{title}\n\n{tomli_w.dumps(tables)}"


def main(folder: Path | None, names: list[str]) -> None:
    at_work = pd.read_csv(WORKPLACE)
    steps = {"workplace": (lambda: workplace(at_work), lambda: workplace_match(at_work))}
    if folder:
        ties = pd.read_csv(folder / "village_ties.csv")
        threads = pd.read_csv(folder / "online_cascades.csv").query("label != 'non-rumor'")
        steps["village"] = lambda: village(ties, at_work), lambda: village_match(ties)
        steps["online"] = lambda: online(threads), lambda: online_match(threads)
    for name in names or steps:
        make, match = steps[name]
        (FOLDER / f"{name}.toml").write_text(fragment(name, make()), encoding="utf-8")
        setting_parameters.cache_clear()
        print(f"\n{name}\n{match().round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None, sys.argv[2:])
