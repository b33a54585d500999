"""Time one engine on a generated workload, for peers.py: engines.py ENGINE FOLDER CASE_AS_JSON.

Tables are resident in the engine's own format before the clock starts. Where an engine can run the
join in several ways, the fastest counts; where it cannot, it yields none.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import acero, compute, parquet

# After a warm-up, each way is timed for about this long, within these counts.
SHORTEST_MS = 300
FEWEST_RUNS, MOST_RUNS = 4, 21

MIRRORED = {"inner": "inner", "left": "right", "right": "left", "full": "full"}
COMPARISONS = {
    "equal": [],
    "equal+residual": ["payload < payload_right"],
    "band": ["key >= key_right - 2", "key <= key_right + 2"],
    "less": ["key < key_right"],
}


@dataclass
class Join:
    left: pa.Table
    right: pa.Table
    type: str
    condition: str
    threads: int
    folder: Path

    @property
    def keys(self) -> list[str]:
        names = self.left.column_names if self.condition.startswith("equal") else []
        return [name for name in names if name.startswith("key")]

    @property
    def right_keys(self) -> list[str]:
        return [f"{name}_right" for name in self.keys]

    @property
    def outputs(self) -> list[str]:
        tables = [self.left] if self.type in ("semi", "anti") else [self.left, self.right]
        keys = self.keys + self.right_keys
        return [name for table in tables for name in table.column_names if name not in keys]

    @property
    def worth_mirroring(self) -> bool:
        """Engines that always build the right side should get the smaller table there."""
        return bool(self.left.num_rows < self.right.num_rows)

    @property
    def sql(self) -> str:
        """What follows SELECT, to get the count and the sums."""
        terms = [f"{name} = {name}_right" for name in self.keys] + COMPARISONS[self.condition]
        sums = ", ".join(f"sum({name})" for name in self.outputs)
        return f"count(*), {sums} from l {self.type} join r on {' and '.join(terms)}"


Ways = Iterator[tuple[str, Callable[[], Any]]]


def read_table(folder: Path, suffix: str) -> pa.Table:
    columns = {}
    for path in sorted(folder.glob("*.npy")):
        flags = path.with_suffix(".valid.npy")
        if not path.stem.endswith(".valid"):
            values = pa.array(np.load(path), mask=~np.load(flags) if flags.exists() else None)
            name = path.stem + suffix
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
    yield "sums", lambda: connection.execute(f"select {join.sql}").fetchone()


def polars_ways(join: Join) -> Ways:
    left, right = (pl.DataFrame(table).lazy() for table in (join.left, join.right))
    comparisons = [pl.sql_expr(term) for term in COMPARISONS[join.condition]]
    if comparisons and join.type != "inner":
        return
    how: Any = join.type
    if not join.keys:
        plans = {"": left.join_where(right, *comparisons)}
    else:
        plans = {"": left.join(right, left_on=join.keys, right_on=join.right_keys, how=how)}
        if join.worth_mirroring and join.type in MIRRORED:
            how = MIRRORED[join.type]
            plans[", mirrored"] = right.join(
                left, left_on=join.right_keys, right_on=join.keys, how=how
            )
        plans = {order: plan.filter(*comparisons, True) for order, plan in plans.items()}
    for order, plan in plans.items():
        yield "in-memory" + order, partial(plan.select(join.outputs).collect, engine="in-memory")
        yield "streaming" + order, partial(plan.select(join.outputs).collect, engine="streaming")


def acero_ways(join: Join) -> Ways:
    pa.set_cpu_count(join.threads)
    residual = compute.field("payload") < compute.field("payload_right")

    def run(tables: list[pa.Table], keys: list[list[str]], how: str) -> pa.Table:
        outputs = [[name for name in t.column_names if name in join.outputs] for t in tables]
        options = acero.HashJoinNodeOptions(
            how, *keys, *outputs, filter_expression=None if join.condition == "equal" else residual
        )
        sources = [
            acero.Declaration("table_source", acero.TableSourceNodeOptions(t)) for t in tables
        ]
        return acero.Declaration("hashjoin", options, sources).to_table()

    def spell(how: str, kept: str) -> str:
        return {"inner": how, "semi": f"{kept} semi", "anti": f"{kept} anti"}.get(
            how, f"{how} outer"
        )

    tables, keys = [join.left, join.right], [join.keys, join.right_keys]
    if join.keys:
        yield "hash join", partial(run, tables, keys, spell(join.type, "left"))
    if join.keys and join.worth_mirroring:
        how = spell(MIRRORED.get(join.type, join.type), "right")
        yield "mirrored", partial(run, tables[::-1], keys[::-1], how)


def spark_ways(join: Join) -> Ways:
    from pyspark.sql import SparkSession

    builder = SparkSession.Builder().master(f"local[{join.threads}]")
    settings = {
        "spark.driver.memory": "12g",
        "spark.local.dir": str(join.folder),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.sql.ansi.enabled": "false",  # sums wrap
        "spark.sql.shuffle.partitions": str(8 * join.threads),
        "spark.shuffle.compress": "false",
        "spark.sql.inMemoryColumnarStorage.compressed": "false",
    }
    spark = builder.config(map=dict(settings)).getOrCreate()
    for name, table in (("l", join.left), ("r", join.right)):
        path = join.folder / f"{name}.parquet"
        parquet.write_table(table, path)
        frame = spark.read.parquet(str(path)).repartition(4 * join.threads).cache()
        frame.createTempView(name)
        frame.count()

    def run(hint: str) -> tuple[Any, ...]:
        return tuple(spark.sql(f"select {hint} {join.sql}").collect()[0])

    smaller = "l" if join.worth_mirroring else "r"
    hints = ["SHUFFLE_HASH"] if join.keys else []
    if min(join.left.nbytes, join.right.nbytes) < 2**28 and join.type != "full":
        hints.append("BROADCAST")
    for hint in hints:
        yield f"{hint}({smaller})", partial(run, f"/*+ {hint}({smaller}) */")


# Each engine's name, package, ways and settings.
ENGINES = {
    "duckdb": (
        *("DuckDB", "duckdb", duckdb_ways),
        "sums the payloads without storing them; no insertion order; memory kept",
    ),
    "polars": (
        *("Polars", "polars", polars_ways),
        "the better of its in-memory and streaming engines and table orders; memory kept",
    ),
    "acero": ("Acero", "pyarrow", acero_ways, "the better table order; memory kept"),
    "spark": (
        *("Spark", "pyspark", spark_ways),
        "local mode, tables cached, no compression; sums the payloads; the better of the "
        "SHUFFLE_HASH and BROADCAST hints",
    ),
}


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
    """`times` has each run's wall and processor milliseconds."""
    checked = totals(run(), outputs)
    times: list[tuple[float, float]] = []
    while len(times) < FEWEST_RUNS or (
        len(times) < MOST_RUNS and sum(wall for wall, _ in times) < SHORTEST_MS
    ):
        start, processor = time.perf_counter(), time.process_time()
        result = run()
        times.append((1e3 * (time.perf_counter() - start), 1e3 * (time.process_time() - processor)))
        del result
    return {"way": way, "times": times, **checked}


def main(engine: str, folder: str, case_text: str) -> None:
    case = json.loads(case_text)
    tables = read_table(Path(folder, "left"), ""), read_table(Path(folder, "right"), "_right")
    join = Join(*tables, case["type"], case["condition"], case["threads"], Path(folder))
    name, package, ways, settings = ENGINES[engine]
    possible = () if join.type in ("cross", "not_in") else ways(join)
    results = [measure(way, run, join.outputs) for way, run in possible]
    best = min(
        results,
        key=lambda result: statistics.median(wall for wall, _ in result["times"]),
        default={},
    )
    about = {"name": name, "version": version(package), "settings": settings}
    print(json.dumps({"engine": about, **best}))


if __name__ == "__main__":
    main(*sys.argv[1:])
