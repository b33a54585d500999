"""Records what a local Spark plans and returns, for tests/test_spark.py to replay.

    python -m venv VENV && VENV/bin/pip install pyspark
    VENV/bin/python scripts/record_spark.py > tests/spark_record.jsonl

It needs Java 17 or later. Each line is a question and Spark's answer.
"""

import json
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

from pyspark.sql import SparkSession
from spark_tables import TABLES

Case = dict[str, Any]

TYPES = ["inner", "cross", "left", "right", "full", "semi", "anti"]
HINTS = ["BROADCAST", "MERGE", "SHUFFLE_HASH", "SHUFFLE_REPLICATE_NL"]
OPERATORS = {
    "BroadcastHashJoin": "broadcast-hash",
    "ShuffledHashJoin": "shuffle-hash",
    "SortMergeJoin": "sort-merge",
    "BroadcastNestedLoopJoin": "nested-loop",
    "CartesianProduct": "cartesian",
}
MB, GB = 2**20, 2**30
EQUAL, LESS = "l.id = r.id", "l.id < r.id"

# Settings, without their leading "spark.sql.".
BROADCAST = "autoBroadcastJoinThreshold"
PARTITIONS = "shuffle.partitions"
PREFER_MERGE = "join.preferSortMergeJoin"
LATE_BROADCAST = "adaptive.autoBroadcastJoinThreshold"
RATIO = "adaptive.nonEmptyPartitionRatioForBroadcastJoin"
LOCAL_MAP = "adaptive.maxShuffledHashJoinLocalMapThreshold"
ADVISORY = "adaptive.advisoryPartitionSizeInBytes"
SKEW = "adaptive.skewJoin."
BLOOM = "optimizer.runtime.bloomFilter."

SESSION = {
    # Keeps the tables as tables: this rule would run their filters while planning.
    "spark.sql.optimizer.excludedRules": (
        "org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation"
    ),
    "spark.shuffle.compress": "false",
    "spark.sql.leafNodeDefaultParallelism": "2",  # Spark splits a partition between its writers
    # The rest only saves time.
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.driver.host": "127.0.0.1",
}


def literal(value: object) -> str:
    return "null" if value is None else f"'{value}'"


def descend(node: Any, name: str) -> Any:
    while not re.search(name, node.nodeName()):
        node = node.children().head()
    return node


def plan_of(node: Any) -> list[str | None]:
    """The strategy and the build side."""
    join = descend(node, "Join|Cartesian")
    line = join.simpleString(100)
    side = re.search("Build(Left|Right)", line)
    return [OPERATORS[join.nodeName().split("(")[0]], side[1].lower() if side else None]


class Spark:
    def __init__(self) -> None:
        self.session = SparkSession.builder.master("local[1]").config(map=SESSION).getOrCreate()
        self.session.sparkContext.setLogLevel("OFF")
        self.java = self.session._jsparkSession
        for name, table in TABLES.items():
            rows = zip(*(values for _, values in table.values()), strict=True)
            values = ",".join(f"({','.join(map(literal, row))})" for row in rows)
            casts = [f"cast({column} as {kind}) {column}" for column, (kind, _) in table.items()]
            source = "values " + (values or f"({','.join(['null'] * len(table))})")
            typed = self.java.sql(
                f"select {','.join(casts)} from {source} t({','.join(table)}) where {bool(values)}"
            )
            nullable = typed.schema().asNullable()
            self.java.createDataFrame(typed.collectAsList(), nullable).createTempView(name)

    @contextmanager
    def query(self, case: Case, columns: str = "*") -> Iterator[Any]:
        def source(side: int | str) -> str:
            if isinstance(side, str):
                return side
            # A range has 8 bytes a row. NOT IN is a plain anti join unless a key can be NULL.
            key = "nullif(id, -1) id" if case["type"] == "not_in" else "id"
            return f"(select {key} from range({side // 8}))"

        left, right, on = source(case["left"]), source(case["right"]), case.get("on")
        hint = f"/*+ {case['hint']} */" if "hint" in case else ""
        sql = f"select {hint} {columns} from {left} l "
        if case["type"] == "not_in":
            sql += "where {} not in (select {} from {} r)".format(*case["on"].split(" = "), right)
        else:
            sql += f"{case['type']} join {right} r" + (f" on {on}" if on else "")
            sql += f" where {case['where']}" if "where" in case else ""
        try:
            for key, value in case.get("conf", {}).items():
                self.session.conf.set(f"spark.sql.{key}", str(value).lower())
            yield self.java.sql(sql)
        finally:
            for key in case.get("conf", {}):
                self.session.conf.unset(f"spark.sql.{key}")

    def plan(self, case: Case) -> Case:
        with self.query(case) as frame:
            execution = frame.queryExecution()
            join = descend(execution.optimizedPlan(), "Join")
            sides = {"left": join.left(), "right": join.right()}
            answer: Case = {"first": plan_of(execution.sparkPlan())}
            for name, side in sides.items():
                if "might_contain" in side.toString():
                    answer["pruned"] = name
            if isinstance(case["left"], str):
                answer["bytes"] = [int(str(side.stats().sizeInBytes())) for side in sides.values()]
        return case | answer

    def adapt(self, case: Case) -> Case:
        """Also runs the shuffles, and tells the plan that Spark then settles on."""
        with self.query(case) as frame:
            adaptive = frame.queryExecution().executedPlan()
            adaptive.execute()
            final = adaptive.executedPlan()
            final = final.plan() if final.nodeName() == "ResultQueryStage" else final
            answer: Case = {"final": plan_of(final), "skew": "skew=true" in final.toString()}
            if answer["final"][0] == "sort-merge":
                join = descend(final, "Join")
                stages = [descend(side, "QueryStage") for side in (join.left(), join.right())]
                sizes = [stage.getRuntimeStatistics().sizeInBytes() for stage in stages]
                answer["measured"] = [int(str(size)) for size in sizes]
                answer["filled"] = [
                    sum(size > 0 for size in stage.mapStats().get().bytesByPartitionId())
                    for stage in stages
                ]
        return self.plan(case) | answer

    def rows(self, case: Case) -> Case:
        columns = "l.id" if case["type"] in ("semi", "anti", "not_in") else "l.id, r.id"
        with self.query(case | {"conf": {PARTITIONS: 1}}, columns) as frame:
            found = [row.toString()[1:-1].replace("null", "") for row in frame.collectAsList()]
        return case | {"rows": " ".join(sorted(found))}

    def spelling(self, key: str, value: str) -> Case:
        try:
            self.session.conf.set(f"spark.sql.{key}", value)
        except Exception as refusal:
            if "INVALID_CONF_VALUE" not in str(refusal) and "Illegal" not in repr(refusal):
                raise
            return {"key": key, "value": value, "accepted": False}
        self.session.conf.unset(f"spark.sql.{key}")
        return {"key": key, "value": value, "accepted": True}


def join(kind: str, left: int | str, right: int | str, on: str | None, **rest: Any) -> Case:
    case = {"type": kind, "left": left, "right": right, "on": on, **rest}
    return {key: value for key, value in case.items() if value}


def boundaries() -> Iterator[Case]:
    """Each size rule at its limit and one step past it, on each side, for each type."""
    for kind, on in product([*TYPES, "not_in"], [EQUAL, LESS]):
        if (kind, on) != ("not_in", LESS):
            for sizes in [(10 * MB, GB), (10 * MB + 8, GB), (MB, 2 * MB), (MB, MB), (GB, GB)]:
                yield from (join(kind, a, b, on) for a, b in sorted({sizes, sizes[::-1]}))
    for kind in TYPES:
        limit = 2000 * MB
        for a, b in [(GB, 3 * GB), (GB, 3 * GB - 8), (limit - 8, 99 * GB), (limit, 99 * GB)]:
            yield join(kind, a, b, EQUAL, conf={PREFER_MERGE: False})
            yield join(kind, b, a, EQUAL, conf={PREFER_MERGE: False})
    for size in ["-1", "0", "1048576", "1048575b", "1024k", "1023KB", "1m", "1g", "1t", "1p"]:
        yield join("inner", 4 * GB, MB, EQUAL, conf={BROADCAST: size})
    for a, b in [(MB, GB), (GB, MB), (GB, GB)]:
        yield join("cross", a, b, None)
        yield join("not_in", a, b, EQUAL, conf={"optimizeNullAwareAntiJoin": False})
    for kind, a, b in product(TYPES, [10 * GB - 8, 10 * GB], [10 * MB, 10 * MB + 8]):
        yield join(kind, a, b, f"{EQUAL} and r.id > 5", conf={BROADCAST: -1})
        yield join(kind, b, a, f"{EQUAL} and l.id > 5", conf={BROADCAST: -1})


def hinted() -> Iterator[Case]:
    for kind, on, hint, side in product(TYPES, [EQUAL, LESS], HINTS, "lr"):
        yield join(kind, GB, 2 * GB, on, hint=f"{hint}({side})")
    for on, a, b in product([EQUAL, LESS], HINTS, HINTS):
        yield join("inner", MB, 2 * MB, on, hint=f"{a}(l), {b}(r)")
    for a, b in product(HINTS, HINTS):
        yield join("inner", GB, GB, EQUAL, hint=f"{a}(r), {b}(r)")
    for alias in ["BROADCASTJOIN", "MAPJOIN", "mergejoin", "SHUFFLE_MERGE"]:
        yield join("inner", MB, GB, EQUAL, hint=f"{alias}(r)")


def at_random(count: int) -> Iterator[Case]:
    pick = random.Random(1).choice
    sizes = [8, 4096, MB, 10 * MB, 11 * MB, 40 * MB, GB, 5 * GB, 20 * GB]
    conditions = [EQUAL, EQUAL, "l.id <=> r.id", "l.id = r.id + 1", LESS, "l.id <> r.id"]
    for _ in range(count):
        kind = pick(TYPES)
        conf = {
            BROADCAST: pick([None, None, -1, "1m", "64MB"]),
            PREFER_MERGE: pick([None, False]),
            PARTITIONS: pick([None, None, 4, 2000]),
            "shuffledHashJoinFactor": pick([None, None, 1, 8]),
        }
        hints = [f"{pick(HINTS)}({pick(['l', 'r', 'l, r'])})" for _ in range(pick([0, 0, 1, 2]))]
        where = pick([None, None, "l.id > 5", "r.id > 5", "l.id = r.id - 2"])
        yield join(
            kind,
            pick(sizes),
            pick(sizes),
            pick(conditions),
            where=None if kind in ("semi", "anti") else where,
            hint=", ".join(hints),
            conf={key: value for key, value in conf.items() if value is not None},
        )


def filtered() -> Iterator[Case]:
    """The sizes of tables, and which predicates bring a Bloom filter."""
    conf = {BROADCAST: -1, f"{BLOOM}applicationSideScanSizeThreshold": 0}
    terms = ["l.v < 9", "r.v <> 9", "r.v is null", "r.s is not null", "l.i < 9", "r.i < 9"]
    for kind, term in product(TYPES, [*terms, "l.v < r.v"]):
        yield join(kind, "fact", "dim", f"l.i = r.i and {term}", conf=conf)
        if kind not in ("semi", "anti") or "r." not in term:
            yield join(kind, "fact", "dim", "l.i = r.i", where=term, conf=conf)
    on = "l.k = r.k and r.v < 9"
    for hint in HINTS:
        yield join("inner", "fact", "dim", on, hint=f"{hint}(l)", conf=conf)
    yield join("inner", "fact", "dim", on, conf=conf | {f"{BLOOM}enabled": False})
    yield join("right", "fact", "dim", "l.k = r.k", where="r.v < 9", conf=conf | {BROADCAST: "64k"})


def adaptive(spark: Spark) -> Iterator[Case]:
    """No case lets both sides be broadcast: Spark would take whichever shuffle ended first."""

    def adapt(kind: str, tables: str, on: str, conf: Case, **rest: Any) -> Case:
        left, right = tables.split()
        conf = {BROADCAST: -1, PARTITIONS: 31} | conf
        return spark.adapt(join(kind, left, right, on, conf=conf, **rest))

    # Measured sizes and histograms, for each kind of key and each place of a filter.
    keys = ["l.k = r.k", "l.i = r.i", "l.x = r.x", "l.s = r.s", "l.i = r.k", "l.k <=> r.k"]
    keys += ["l.i = r.i + 1", "l.i = r.x", "l.s <=> r.s and l.i = r.i"]
    for key in keys:
        yield adapt("inner", "fact dim", f"{key} and l.v = 1 and r.v between 10 and 13", {})
    for kind in TYPES:
        yield adapt(kind, "fact dim", "l.k = r.k and l.v < 50 and r.v < 20", {})
        yield adapt(kind, "fact dim", "l.i = r.i and l.x < r.x", {}, where="l.i < 300")
    # Broadcasting, at its limit.
    for kind, (tables, small) in product(TYPES, [("fact dim", 1), ("dim fact", 0)]):
        probe = adapt(kind, tables, "l.k = r.k", {})
        yield adapt(kind, tables, "l.k = r.k", {LATE_BROADCAST: probe["measured"][small]})
        if kind in ("inner", "semi"):
            yield adapt(kind, tables, "l.k = r.k", {LATE_BROADCAST: probe["measured"][small] - 1})
    on = "l.k = r.k and r.v < 20"
    changes: list[Case] = [{}, {LATE_BROADCAST: -1}, {PREFER_MERGE: False}]
    for conf in changes:
        yield adapt("inner", "fact dim", on, {BROADCAST: "16k"} | conf)
    for hint in ["MERGE(l)", "SHUFFLE_HASH(r)"]:
        yield adapt("inner", "fact dim", on, {BROADCAST: "16k"}, hint=hint)
    yield adapt("inner", "dim dim", on, {BROADCAST: "4k", PREFER_MERGE: False})
    yield adapt("inner", "dim dim", on, {}, hint="SHUFFLE_HASH(l, r)")
    # The veto: "few" fills 3 partitions of 30.
    for kind, ratio in product(["inner", "left", "semi", "anti"], [0.1, 0.11]):
        conf = {LATE_BROADCAST: "100k", PARTITIONS: 30, RATIO: ratio}
        yield adapt(kind, "fact few", "l.i = r.i", conf)
    # The left side can veto only if its shuffle ends first, which is a matter of chance.
    for kind in ["left", "anti", "semi"]:
        tries = [adapt(kind, "few dim", on, {LATE_BROADCAST: "16k"}) for _ in range(5)]
        yield max(tries, key=lambda case: "measured" in case)
    # Spark rounds a partition's size up by as much as a tenth, so these limits are not tight.
    for kind, (most, advisory) in product(
        ["inner", "left", "full", "semi"], [("4k", "4k"), ("4k", 4097), (300, 300), ("1m", "1k")]
    ):
        yield adapt(kind, "fact dim", "l.k = r.k", {LOCAL_MAP: most, ADVISORY: advisory})
    skew = {f"{SKEW}skewedPartitionThresholdInBytes": "16k", ADVISORY: "4k"}
    for kind, tables in product(TYPES, ["hot dim", "dim hot"]):
        yield adapt(kind, tables, "l.k = r.k", skew)
    for kind in ["inner", "left"]:
        yield adapt(kind, "holes dim", "l.k = r.k", skew)
    changes = [
        {f"{SKEW}enabled": False},
        {f"{SKEW}skewedPartitionFactor": 25},
        {f"{SKEW}skewedPartitionFactor": 40},
        {f"{SKEW}skewedPartitionThresholdInBytes": "80k"},
        {f"{SKEW}skewedPartitionThresholdInBytes": "120k"},
        {ADVISORY: "1m"},
    ]
    for change in changes:
        yield adapt("inner", "hot dim", "l.k = r.k", skew | change)
    yield adapt("inner", "hot dim", "l.k = r.k", skew, hint="SHUFFLE_HASH(r)")
    # A Bloom filter runs before the shuffle, so it can make its side small enough to broadcast.
    bloom = {f"{BLOOM}applicationSideScanSizeThreshold": 0, LATE_BROADCAST: "64k"}
    for enabled in [True, False]:
        conf = bloom | {f"{BLOOM}enabled": enabled}
        yield adapt("right", "fact dim", "l.k = r.k", conf, where="r.v < 20")


def queries() -> Iterator[Case]:
    conditions = [f"l.{key} {op} r.{key}" for key in "kxs" for op in ("=", "<=>")]
    conditions += ["l.k = r.k and l.x < r.x", "l.k = r.x", "l.x >= r.x", "l.k <> r.k"]
    conditions += ["l.k <=> r.k and l.id > 1 and r.x is not null"]
    for kind in TYPES:
        yield from (join(kind, "a", "b", on) for on in conditions)
        yield join(kind, "a", "empty", "l.k = r.k")
        yield join(kind, "a", "b", "l.k = r.k", where="l.x > 0")
    for kind, where in product(["left", "full"], ["r.k is null", "r.x > 0", "l.s = r.s"]):
        yield join(kind, "a", "b", "l.k <= r.k", where=where)
    yield join("cross", "a", "b", None)
    for right, key in product(["b", "whole", "empty"], "kxs"):
        yield join("not_in", "a", right, f"l.{key} = r.{key}")


def spellings() -> Iterator[tuple[str, str]]:
    sizes = "10 10b 10K 10kb 10Mb 1GB 1tb 1pb -1 -1b 10MiB 1.5g 1e6 10x m +5 99999999p".split()
    yield from ((BROADCAST, size) for size in [*sizes, " 5m ", "5 m", ""])
    yield from ((PREFER_MERGE, flag) for flag in ["TRUE", "false", "1", "yes"])
    yield from ((PARTITIONS, count) for count in ["1", "0", "-3", "2k", "2.0"])
    yield from ((RATIO, ratio) for ratio in ["0", "0.5", "1e-1", "-0.1", "half"])


def main() -> None:
    spark = Spark()

    def write(section: str, cases: Iterator[Case]) -> None:
        for case in cases:
            print(json.dumps({"is": section} | case, separators=(",", ":")), flush=True)

    write("version", iter([{"spark": spark.session.version}]))
    write("spelling", (spark.spelling(*setting) for setting in spellings()))
    write("rows", map(spark.rows, queries()))
    for cases in (at_random(100), filtered(), boundaries(), hinted()):
        write("plan", map(spark.plan, cases))
    write("adaptive", adaptive(spark))


if __name__ == "__main__":
    main()
