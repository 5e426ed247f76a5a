"""A seeded study keeps the numbers that a release gave it."""

from pathlib import Path

import pandas as pd
import pytest

from .pinned import STUDIES, assert_holds, tables_of

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "folder", sorted(HERE.glob("released/*/*")), ids=lambda folder: folder.name
)
def test_released_numbers_hold(folder):
    now = tables_of(STUDIES[folder.name]())
    for file in folder.iterdir():
        assert_holds(pd.read_parquet(file), now[file.stem], file.stem)
