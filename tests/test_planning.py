"""Spark's hints and settings in runs and suites, and `explain`."""

import json
import shlex

import pytest

SIZES = ("--left-bytes", "20GB", "--right-bytes", "1m")
THRESHOLD = "spark.sql.autoBroadcastJoinThreshold"
SMALL = ("--left-rows", 3000, "--right-rows", 1000)


def test_a_run_revises_the_plan_and_records_why(jb):
    flags = (*SMALL, "--strategy", "spark", "--backend", "cpu,opencl", "--right-keep", "0.1,1")
    rows = jb.timed(*flags, "--conf", f"{THRESHOLD}=8k")
    assert [row["chosen"]["strategy"] for row in rows] == 2 * ["broadcast-hash"] + 2 * [
        "sort-merge"
    ]
    assert 200 < rows[0]["rows"] < 400
    for row in rows:
        spark = row["spark"]
        assert row["validated"]
        assert row["name"].endswith(f"/strategy:spark/conf:{THRESHOLD}=8KB")
        assert row["case"]["conf"] == f"{THRESHOLD}=8KB"
        assert spark["first"]["strategy"] == "sort-merge"
        assert spark["final"]["strategy"] == row["chosen"]["strategy"]
        assert spark["right"]["estimated_bytes"] == 1000 * 24
        assert (spark["right"]["measured_bytes"] <= 8192) == ("changes sort-merge" in spark["why"])


def test_the_adaptive_suite_has_each_revision(jb):
    cases = [line.split("\t")[:2] for line in jb("run", "adaptive", "--list").splitlines()]
    assert len(cases) == 2 * len({label for label, _ in cases}) == 8
    smaller = {
        THRESHOLD: "8k",
        "spark.sql.adaptive.advisoryPartitionSizeInBytes": "1k",
        "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "16k",
    }
    conf = ",".join(f"{key}={value}" for key, value in smaller.items())
    rows = jb.timed("adaptive", "--left-rows", 30000, "--right-rows", 20000, "--conf", conf)
    finals = {}
    for row in rows:
        final = (row["chosen"]["strategy"], row["spark"]["final"]["splits_skew"])
        finals.setdefault(row["label"], []).append(final)
    merge = ("sort-merge", False)
    assert finals["to broadcast-hash"] == [merge, ("broadcast-hash", False)]
    assert finals["to shuffle-hash"] == [merge, ("shuffle-hash", False)]
    assert finals["skew split"] == [merge, ("sort-merge", True)]


def test_runtime_filters_run(jb):
    runtime = "spark.sql.optimizer.runtime"
    conf = {THRESHOLD: -1, f"{runtime}.bloomFilter.applicationSideScanSizeThreshold": 0}
    exact = {
        f"{runtime}.bloomFilter.enabled": False,
        f"{runtime}Filter.semiJoinReduction.enabled": True,
    }
    cases = [{}, {"conf": exact}, {"filter": "none"}, {"hint": "SHUFFLE_HASH(l)"}]
    suite = {"strategy": "spark", "right-keep": 0.1, "conf": conf, "cases": cases}
    (jb.folder / "mine.json").write_text(json.dumps(suite))
    rows = jb.timed("mine.json", *SMALL)
    assert [row["chosen"]["filter"] for row in rows] == ["bloom", "semi-join", "none", "none"]
    assert all(row["pruned_rows"] > 2000 for row in rows[:2])


def test_settings_belong_to_the_spark_cases(jb):
    suite = {
        "strategy": "spark,sort-merge",
        "hint": "mapjoin(R)",
        "conf": {THRESHOLD: "1024k"},
        "cases": [{}, {"hint": ["MERGE(l)"], "conf": "spark.sql.shuffle.partitions=8"}],
    }
    (jb.folder / "mine.json").write_text(json.dumps(suite))
    listed = [line.split("\t")[1] for line in jb("run", "mine.json", "--list").splitlines()]
    assert [line.partition("--strategy ")[2] for line in listed] == [
        f"spark --hint 'BROADCAST(r)' --conf {THRESHOLD}=1MB",
        "sort-merge",
        f"spark --hint 'MERGE(l)' --conf {THRESHOLD}=1MB,spark.sql.shuffle.partitions=8",
    ]
    for line in listed:
        assert jb("run", "--list", *shlex.split(line)).split("\t")[1] == line
    replaced = jb("run", "mine.json", "--list", "--hint", "MERGE(r)", "--conf", f"{THRESHOLD}=-1")
    assert f"--hint 'MERGE(r)' --conf {THRESHOLD}=-1,spark.sql.shuffle.partitions=8" in replaced
    assert len(jb("run", "--list", "--strategy", "all", "--hint", "MERGE(r)").splitlines()) == 8


def test_verify_follows_spark(jb):
    flags = ("--strategy", "spark", "--output", "pairs")
    conf = f"{THRESHOLD}=-1,spark.sql.adaptive.autoBroadcastJoinThreshold=2k"
    assert " right, 0 wrong" in jb("verify", *flags, "--backend", "cpu", "--conf", conf)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--conf spark.sql.autoBroadcastThreshold=1", f"the nearest is {THRESHOLD}"),
        ("--conf spark.shuffle.partitions=1", "the nearest is spark.sql.shuffle.partitions"),
        ("--conf adaptive.enabled=false", "the nearest is spark.sql.adaptive.enabled"),
        (f"--conf {THRESHOLD}=1,000", "not '1,000'"),
        (f"--conf {THRESHOLD}", "not KEY=VALUE"),
        ("--hint HASH(r)", "'HASH' is not one of BROADCAST"),
        ("--hint BROADCAST", "l or r"),
        ("--hint BROADCAST(orders)", "l or r"),
        ("--hint BROADCAST(right)", "l or r"),
        ("--hint BROADCAST(r,", "l or r"),
        ("--measure", "needs tables"),
        ("l.csv r.csv", "either two tables or two sizes"),
        ("--where a>1", "write l.a or r.a"),
    ],
)
def test_explain_refuses(jb, arguments, words):
    assert words in jb.refusal("explain", *SIZES, "--on", "id", *arguments.split())


def test_other_refusals(jb):
    for command in (["run"], ["run", *SMALL], ["verify"], ["join", "l.csv", "r.csv"]):
        assert "only to --strategy spark" in jb.refusal(*command, "--hint", "MERGE(l)")
    assert "--right-bytes" in jb.refusal("explain", "--left-bytes", 5, "--on", "id")
    assert "not a size" in jb.refusal("explain", *SIZES[:3], "-1", "--on", "id")


@pytest.mark.parametrize(
    ("size", "strategy", "read"),
    [
        ("10.0 MiB", "broadcast-hash", "at 10 MB"),
        ("10.1 MiB", "sort-merge", "at 1.5 GB and 10.1 MB"),
        ("2.5 TiB", "sort-merge", "at 1.5 GB and 2.5 TB"),
        ("8.0 EiB", "sort-merge", "at 1.5 GB and 8192 PB"),
    ],
)
def test_explain_takes_sizes_as_spark_prints_them(jb, size, strategy, read):
    sizes = ("--left-bytes", "1.5GB", "--right-bytes", size)
    spark = json.loads(jb("explain", *sizes, "--on", "id", "--json"))["spark"]
    assert spark["strategy"] == strategy
    assert read in spark["why"]


def test_explain_says_when_it_scales_the_sizes_down(jb):
    def why(left):
        sizes = ("--left-bytes", left, "--right-bytes", "48MB")
        return json.loads(jb("explain", *sizes, "--on", "id", "--json"))["auto"]["why"]

    assert why("47GB").startswith(f"The right side has about {2 << 20} rows")
    assert "for sides 64 times smaller. The right side has about 32768 rows" in why("3TB")


@pytest.mark.parametrize(
    ("kind", "hints", "followed", "other"),
    [
        ("inner", "MERGE(l), BROADCAST(r)", "BROADCAST(r)", "MERGE(l)"),
        ("inner", "BROADCAST(l, r)", "BROADCAST(r)", "BROADCAST(l)"),
        ("left", "/*+\tBROADCAST(l),\n  SHUFFLE_HASH(\nr)\n*/", "SHUFFLE_HASH(r)", "BROADCAST(l)"),
        ("inner", "MERGE(l, r)", "MERGE(l),MERGE(r)", None),
    ],
)
def test_explain_says_which_hint_was_followed(jb, kind, hints, followed, other):
    query = (*SIZES, "--on", "id", "--type", kind, "--hint", hints, "--json")
    why = json.loads(jb("explain", *query))["spark"]["why"].partition(" Adaptive")[0]
    passed_over = f" The hint {other} is passed over." if other else ""
    assert why == f"The hint {followed} asks for it.{passed_over}"


def test_explain_from_sizes(jb):
    query = (*SIZES, "--on", "l.a = r.b and r.kind = 'sale'", "--conf", "spark.executor.memory=4g")
    both = json.loads(jb("explain", *query, "--json"))
    assert list(both) == ["spark", "auto"]
    for choice in both.values():
        assert list(choice) == ["strategy", "build", "filter", "why"]
        assert (choice["strategy"], choice["build"]) == ("broadcast-hash", "right")
    text = " ".join(jb("explain", *query).split())
    assert all(f"{name}: broadcast-hash, build right" in text for name in both)
    assert both["spark"]["why"] in text
    assert "at 1 MB, is within the broadcast threshold of 10 MB" in text


def test_explain_measures(jb):
    jb("generate", *SMALL, "-o", "t")
    query = ("explain", "t/left", "t/right", "--on", "key", "--type", "left")
    measure = ("--measure", "--repetitions", 1)
    measured = json.loads(jb(*query, *measure, "--json"))["measured"]
    named = measured["strategies"]
    assert len(named) == 8
    rows = [*named, measured["spark"], measured["auto"]]
    assert measured["fastest"]["time"] == min(row["time"] for row in rows)
    for row in rows:
        assert row["ratio"] == pytest.approx(row["time"] / measured["fastest"]["time"], rel=1e-4)
    hinted = [row for row in named if row["hint"]]
    assert len(hinted) == 5  # Spark cannot broadcast the left side, nor loop when it has a key
    assert measured["hint"] in [
        r["hint"] for r in hinted if r["time"] == min(h["time"] for h in hinted)
    ]
    for row in hinted:
        spark = json.loads(jb(*query, "--hint", row["hint"], "--json"))["spark"]
        assert spark["strategy"] == row["strategy"]
        assert spark["build"] in (row["build"], None)
    text = jb(*query, *measure, "--max-pairs", "1M")
    assert text.count("too many pairs") == 2
    assert "not of Spark" in text
    assert "raise --max-pairs" in jb.refusal(*query, *measure, "--max-pairs", 1000)
