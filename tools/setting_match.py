"""How a setting's human society compares with the observed data."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from normcascade.experiments import load_study
from normcascade.experiments.study.minds import StudyRequest, make_minds
from normcascade.sim.engine.incidents import draw_incidents
from normcascade.sim.engine.run import run_incidents
from normcascade.sim.network import Network
from normcascade.sim.networks.statistics import network_statistics


def village_statistics(ties: pd.DataFrame) -> pd.DataFrame:
    """A row for each village, over its households that have a tie."""
    rows = []
    for _, own in ties.groupby("village"):
        names, ends = np.unique(own[["a", "b"]].to_numpy().ravel(), return_inverse=True)
        network = Network.from_ties(len(names), ends[::2], ends[1::2], own["layers"] >= 4)
        rows.append(network_statistics(network))
    return pd.DataFrame(rows)


def generated_statistics(networks: int = 4, **keys: Any) -> pd.Series:
    request = StudyRequest(load_study(**keys))
    return pd.DataFrame(
        network_statistics(request.network(seed)) for seed in range(networks)
    ).mean()


def human_events(**keys: Any) -> tuple[pd.DataFrame, np.ndarray]:
    """The event log of the human society, and each incident's sanctions."""
    request = StudyRequest(load_study(minds="human", **keys))
    world = make_minds(request).worlds(request.study, request.network())["human"]
    incidents = draw_incidents(0, 8840, len(world.scenarios), world.network.people)
    outcomes = run_incidents(world, incidents, events=True)
    return outcomes.events, outcomes.tallies.sizes[:, 0]


def _beside(observed: Any, simulate: Callable[..., Any], setting: str) -> pd.DataFrame:
    return pd.DataFrame({"observed": observed, "setting": simulate(setting=setting)})


def workplace_match(rows: pd.DataFrame) -> pd.DataFrame:
    def figures(hearers: pd.Series, friends: float, knowing: float) -> dict[str, float]:
        return {
            "hearers of one who is heard": hearers.mean(),
            "share with one hearer": hearers.eq(1).mean(),
            "share with four or more": hearers.ge(4).mean(),
            "friends a person has": friends,
            "share of hearers who know the violator": knowing,
        }

    def simulate(**keys: Any) -> dict[str, float]:
        told = human_events(**keys)[0].query("hop > 0")
        friends = load_study(**keys).network.strong_degree
        knowing = told["tie"].ne("stranger").mean()
        return figures(told.groupby(["incident", "told_by"]).size(), friends, knowing)

    observed = figures(rows.filter(like="told").sum(axis=1), rows["contacts_strong"].mean(), 1)
    return _beside(observed, simulate, "workplace")


def village_match(ties: pd.DataFrame) -> pd.DataFrame:
    shown = ["mean_strong_degree", "mean_weak_degree", "degree_sd", "transitivity", "local_bridges"]
    observed = village_statistics(ties).mean()
    return _beside(observed, lambda **keys: generated_statistics(20, **keys), "village").loc[shown]


def online_match(threads: pd.DataFrame) -> pd.DataFrame:
    def figures(by_hop: np.ndarray, depth: pd.Series) -> dict[str, float]:
        reach = by_hop.sum(axis=1)
        shares = (by_hop / reach[:, None]).mean(axis=0)
        return {
            "median reach": float(np.median(reach)),
            "90th percentile of reach": float(np.quantile(reach, 0.9)),
            "median depth": depth.median(),
            **{f"mean share at hop {hop}": share for hop, share in enumerate(shares[:3])},
            "mean share beyond": shares[3:].sum(),
        }

    def simulate(**keys: Any) -> dict[str, float]:
        events = human_events(**keys)[0]
        by_hop = events.groupby(["incident", "hop"]).size().unstack(fill_value=0)
        return figures(by_hop.to_numpy(), events.groupby("incident")["hop"].max())

    observed = figures(threads.filter(like="hop").to_numpy(), threads["depth"] - 1)
    return _beside(observed, simulate, "online")
