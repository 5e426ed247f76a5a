"""From stored points to a sweep's tables. The large ones go to disk a batch at a time."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ...scenarios.tables import write_csv
from .sweep_plan import SweepPlan
from .sweep_store import Tables

ROWS_PER_BATCH = 4000
SMALL = ("verdicts", "network", "notes")
PARQUET_ONLY = ("scenario_reproduction", *SMALL)


def point_values(plan: SweepPlan) -> pd.DataFrame:
    """A row for each point, and a column of one type for each key."""
    columns = zip(*plan.points, strict=True)
    return pd.DataFrame(
        dict(zip(plan.keys, map(_uniform, columns), strict=True)), pd.RangeIndex(len(plan.points))
    )


def _uniform(values: Sequence[Any]) -> list[Any]:
    kinds = set(map(type, values))
    if kinds <= {int, float} or kinds == {bool}:
        return list(values)
    return [",".join(map(str, v)) if isinstance(v, list | tuple) else str(v) for v in values]


class _Stream:
    """One table, growing as Parquet and, unless it is huge, as CSV."""

    def __init__(self, stem: Path, closing: ExitStack) -> None:
        self.parquet = stem.with_suffix(".parquet")
        self.csv = None if stem.name in PARQUET_ONLY else stem.with_suffix(".csv")
        self._closing, self._writer = closing, None
        self._batch: list[pa.Table] = []
        self._rows = 0

    def add(self, table: pa.Table) -> None:
        self._batch.append(table)
        self._rows += len(table)
        if self._rows >= ROWS_PER_BATCH:
            self.flush()

    def flush(self) -> None:
        if not self._batch:
            return
        table = pa.concat_tables(self._batch).combine_chunks()
        self._batch, self._rows, is_first = [], 0, self._writer is None
        if self._writer is None:
            writer = pq.ParquetWriter(self.parquet, table.schema, compression="snappy")
            self._writer = self._closing.enter_context(writer)
        self._writer.write_table(table)
        if self.csv:
            part = self.csv.with_suffix(".batch")
            write_csv(table.to_pandas(), part)
            with part.open("rb") as source, self.csv.open("ab") as whole:
                if not is_first:
                    source.readline()
                shutil.copyfileobj(source, whole)


def assemble(
    values: pd.DataFrame, points: Iterable[tuple[int, Tables]], folder: Path
) -> tuple[dict[str, Path], dict[str, pd.DataFrame]]:
    """The large tables as files in `folder`, by name, and the small ones as frames.

    Each row starts with its point's values, and ends with its number.
    """
    keys = pa.Table.from_pandas(values.assign(point=values.index), preserve_index=False)
    streams: dict[str, _Stream] = {}
    with ExitStack() as closing:
        for number, tables in points:
            for name, table in tables.items():
                repeated = pa.repeat(number, len(table))
                *own, point = keys.take(repeated).columns
                columns, names = [*own, *table.columns], [*values, *table.column_names]
                if name == "sweep":
                    columns += tables["network"].take(pa.repeat(0, len(table))).columns
                    names += tables["network"].column_names
                table = pa.table([*columns, point], [*names, "point"])
                if name not in streams:
                    streams[name] = _Stream(folder / name, closing)
                streams[name].add(table)
        for stream in streams.values():
            stream.flush()
    frames = {name: pd.read_parquet(streams.pop(name).parquet) for name in SMALL if name in streams}
    files = [file for stream in streams.values() for file in (stream.csv, stream.parquet) if file]
    return {file.name: file for file in files}, frames
