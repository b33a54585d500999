"""Time libjoinbench beside Polars and Acero, on tables that the generator does not make.

They have texts of mixed lengths, doubles and NULL payloads, and the key is in the output. The
library's time is that of a call from Python, from record batches to an Arrow table. Polars starts
from its own frames and ends in one.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

from peers import ALLOCATOR_SETTINGS

ROOT = Path(__file__).resolve().parent.parent
os.environ.update(ALLOCATOR_SETTINGS)  # before the engines load
sys.path.append(str(ROOT / "docs" / "examples"))

import numpy as np  # noqa: E402
import polars as pl  # noqa: E402
import pyarrow as pa  # noqa: E402
from arrow_join import Session  # noqa: E402

LEFT_ROWS, RIGHT_ROWS, REPETITIONS = 4_000_000, (2_000, 400_000), 7
ACERO_TYPES = {"inner": "inner", "left": "left outer", "semi": "left semi"}

Columns = dict[str, Any]
Kind = Literal["inner", "left", "semi"]
dice = np.random.default_rng(1)


def integers(rows: int, nulls: float = 0) -> Any:
    return pa.array(dice.integers(0, 1 << 40, rows), mask=dice.random(rows) < nulls)


def texts(rows: int, shortest: int, longest: int) -> Any:
    ends = np.cumsum(dice.integers(shortest, longest + 1, rows))
    letters = dice.integers(ord("a"), ord("z") + 1, ends[-1], dtype=np.uint8)
    offsets = np.append(0, ends).astype(np.int32)
    return pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer(letters))


def tables(keys: Any, left_rows: int, nulls: float = 0) -> tuple[Columns, Columns]:
    keys = keys.unique()
    references = keys.take(dice.integers(0, len(keys), left_rows))
    left = {"key": references, "a": integers(left_rows, nulls)}
    return left, {"key": keys, "b": integers(len(keys), nulls)}


def cases(left_rows: int, rows: int) -> Iterator[tuple[str, Kind, Columns, Columns]]:
    yield "integer keys", "inner", *tables(integers(rows), left_rows)
    yield "double keys", "inner", *tables(pa.array(dice.random(rows)), left_rows)
    yield "NULL payloads, left", "left", *tables(integers(rows), left_rows, nulls=0.1)
    left, right = tables(integers(rows), left_rows)
    yield "text payload", "inner", left, {**right, "text": texts(len(right["key"]), 4, 20)}
    half = {"key": right["key"][: rows // 2]}
    yield "text payload, semi", "semi", {**left, "text": texts(left_rows, 3, 12)}, half
    for shortest, longest in ((5, 14), (10, 30), (36, 36)):
        keys = texts(rows, shortest, longest)
        yield f"text keys of {shortest} to {longest} bytes", "inner", *tables(keys, left_rows)


def checksum(result: Any) -> tuple[int, int]:
    frame = pl.DataFrame(result)
    return frame.height, int(frame.select(sorted(frame.columns)).hash_rows().sum())


def median_times(engines: list[Callable[[], Any]]) -> list[float]:
    """Milliseconds. The engines take turns, after a run that shows their rows to be the same."""
    if len({checksum(engine()) for engine in engines}) != 1:
        raise SystemExit("the engines' results differ")
    times: list[list[float]] = [[] for _ in engines]
    for _ in range(REPETITIONS):
        for engine, own in zip(engines, times, strict=True):
            start = time.perf_counter()
            result = engine()
            own.append((time.perf_counter() - start) * 1e3)
            del result
    return [statistics.median(own) for own in times]


def main() -> None:
    session = Session(str(ROOT / "build" / "libjoinbench.so"))
    print("case\tleft rows\tright rows\tjoinbench\tPolars\tAcero\tratio")
    for rows in RIGHT_ROWS:
        for name, kind, *columns in cases(LEFT_ROWS, rows):
            batches = [pa.record_batch(side) for side in columns]
            frames = [pl.DataFrame(batch).lazy() for batch in batches]
            query = frames[0].join(frames[1], on="key", how=kind)
            ours, in_memory, streaming, acero = median_times(
                [
                    partial(session.join, *batches, on="key", type=kind),
                    partial(query.collect, engine="in-memory"),
                    partial(query.collect, engine="streaming"),
                    partial(pa.Table.join, *map(pa.table, batches), "key", None, ACERO_TYPES[kind]),
                ]
            )
            polars = min(in_memory, streaming)
            figures = (f"{x:.1f}" for x in (ours, polars, acero, min(polars, acero) / ours))
            print(name, *(len(batch) for batch in batches), *figures, sep="\t", flush=True)


if __name__ == "__main__":
    main()
