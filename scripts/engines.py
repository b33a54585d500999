"""Time one engine on a generated workload, for peers.py: engines.py FOLDER TYPE THREADS ENGINE.

Tables are resident in the engine's own format before the clock starts. Polars and Acero materialise
the payloads; DuckDB only sums them, which is its faster form. Where an engine can run the join in
several ways, the fastest counts.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import acero

# Each way is timed at least this often after a warm-up, and for at least this long.
FEWEST_RUNS = 3
SHORTEST_SECONDS = 0.3

MIRRORED = {"left": "right", "right": "left"}


@dataclass
class Join:
    left: pa.Table
    right: pa.Table
    type: str
    threads: int

    @property
    def keys(self) -> list[str]:
        return [name for name in self.left.column_names if name.startswith("key")]

    @property
    def outputs(self) -> list[str]:
        tables = [self.left] if self.type in ("semi", "anti") else [self.left, self.right]
        return [name for table in tables for name in table.column_names if name not in self.keys]

    @property
    def worth_mirroring(self) -> bool:
        """Engines that always build the right side should get the smaller table there."""
        return self.left.num_rows < self.right.num_rows and self.type not in ("semi", "anti")


Ways = Iterator[tuple[str, Callable[[], Any]]]


def read_table(folder: Path, suffix: str) -> pa.Table:
    columns = {}
    for path in sorted(folder.glob("*.npy")):
        flags = path.with_suffix(".valid.npy")
        if not path.stem.endswith(".valid"):
            values = pa.array(np.load(path), mask=~np.load(flags) if flags.exists() else None)
            name = path.stem + ("" if path.stem.startswith("key") else suffix)
            columns[name] = values.cast(pa.string()) if values.type == pa.binary() else values
    return pa.table(columns)


def duckdb_ways(join: Join) -> Ways:
    connection = duckdb.connect(
        config={
            "threads": join.threads,
            "preserve_insertion_order": False,
            "allocator_flush_threshold": "1TB",
            "allocator_bulk_deallocation_flush_threshold": "1TB",
        }
    )
    connection.execute("set enable_progress_bar = false")
    connection.from_arrow(join.left).create("l")
    connection.from_arrow(join.right).create("r")
    sums = ", ".join(f"sum({name})" for name in join.outputs)
    query = f"select count(*), {sums} from l {join.type} join r using ({', '.join(join.keys)})"
    yield "sums", lambda: connection.execute(query).fetchone()


def polars_ways(join: Join) -> Ways:
    left, right = (pl.DataFrame(table).lazy() for table in (join.left, join.right))
    orders: list[tuple[str, pl.LazyFrame, pl.LazyFrame, Any]] = [("", left, right, join.type)]
    if join.worth_mirroring:
        orders.append((", mirrored", right, left, MIRRORED.get(join.type, join.type)))
    for order, first, second, how in orders:
        plan = first.join(second, on=join.keys, how=how).select(join.outputs)
        yield "in-memory" + order, partial(plan.collect, engine="in-memory")
        yield "streaming" + order, partial(plan.collect, engine="streaming")


def acero_ways(join: Join) -> Ways:
    pa.set_cpu_count(join.threads)
    names = {"inner": "inner", "semi": "left semi", "anti": "left anti"}

    def run(first: pa.Table, second: pa.Table, how: str) -> pa.Table:
        outputs = [[n for n in t.column_names if n in join.outputs] for t in (first, second)]
        options = acero.HashJoinNodeOptions(
            names.get(how, f"{how} outer"), join.keys, join.keys, *outputs
        )
        sources = [
            acero.Declaration("table_source", acero.TableSourceNodeOptions(table))
            for table in (first, second)
        ]
        return acero.Declaration("hashjoin", options, sources).to_table()

    yield "hash join", partial(run, join.left, join.right, join.type)
    if join.worth_mirroring:
        yield "mirrored", partial(run, join.right, join.left, MIRRORED.get(join.type, join.type))


def totals(result: Any, outputs: list[str]) -> dict[str, Any]:
    """The row count, and each column's sum as a signed 64-bit number."""
    if isinstance(result, tuple):
        rows, *sums = result
    else:
        table = result.to_arrow() if isinstance(result, pl.DataFrame) else result
        rows = table.num_rows
        sums = [int(table[name].drop_null().to_numpy().sum(dtype=np.int64)) for name in outputs]
    signed = (((total or 0) + 2**63) % 2**64 - 2**63 for total in sums)
    return {"rows": rows, "sums": dict(zip(outputs, map(str, signed), strict=True))}


def measure(way: str, run: Callable[[], Any], outputs: list[str]) -> dict[str, Any]:
    checked = totals(run(), outputs)
    times: list[float] = []
    while len(times) < FEWEST_RUNS or sum(times) < SHORTEST_SECONDS:
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
        del result
    return {"way": way, "real_time": 1e3 * statistics.median(times), **checked}


def main(folder: str, join_type: str, threads: str, engine: str) -> None:
    if join_type in ("cross", "not_in"):
        sys.exit(f"peers: not every engine has a {join_type} join")
    tables = read_table(Path(folder, "left"), ""), read_table(Path(folder, "right"), "_right")
    join = Join(*tables, join_type, int(threads))
    version, ways = {
        "duckdb": (duckdb.__version__, duckdb_ways),
        "polars": (pl.__version__, polars_ways),
        "acero": (pa.__version__, acero_ways),
    }[engine]
    results = [measure(way, run, join.outputs) for way, run in ways(join)]
    print(json.dumps({"version": version, **min(results, key=lambda result: result["real_time"])}))


if __name__ == "__main__":
    main(*sys.argv[1:])
