"""A study's ratings and scenarios, read from their files."""

from ...scenarios.normreact import human_ratings
from ...scenarios.rating_files import read_ratings
from ...scenarios.ratings import Ratings
from ...scenarios.scenario_sets import load_scenarios
from ...scenarios.vocabulary import Scenario
from .keys import SourceKeys


def study_ratings(keys: SourceKeys) -> Ratings:
    return read_ratings(keys.ratings, keys.mapping) if keys.ratings else human_ratings()


def study_scenarios(keys: SourceKeys) -> tuple[Scenario, ...]:
    return load_scenarios(keys.scenarios, keys.mapping) if keys.scenarios else ()
