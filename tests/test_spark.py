"""`--strategy spark` does what a real Spark did, as scripts/record_spark.py wrote it down."""

import json
from collections import Counter

import numpy as np
import pytest
from conftest import ROOT, Joinbench
from spark_tables import TABLES

RECORD = [json.loads(line) for line in (ROOT / "tests/spark_record.jsonl").read_text().splitlines()]
NO_ADAPTING = ("--conf", "spark.sql.adaptive.enabled=false")


def recorded(section):
    return [case for case in RECORD if case["is"] == section]


@pytest.fixture(scope="module")
def jb(tmp_path_factory):
    """In a folder that holds the record's tables."""
    folder = tmp_path_factory.mktemp("tables")
    types = {"bigint": "i8", "int": "i4", "double": "f8", "string": "S"}
    for name, table in TABLES.items():
        (folder / name).mkdir()
        for column, (kind, cells) in table.items():
            values = [
                (c or "").encode() if kind == "string" else 0 if c is None else c for c in cells
            ]
            np.save(folder / name / f"{column}.npy", np.array(values, types[kind]))
            if None in cells:
                np.save(folder / name / f"{column}.valid.npy", [c is not None for c in cells])
    return Joinbench(folder)


def flags(case):
    conf = [f"spark.sql.{key}={value}" for key, value in case.get("conf", {}).items()]
    named = [f"--{key}={case[key]}" for key in ("type", "on", "where", "hint") if key in case]
    return named + [f"--conf={setting}" for setting in conf]


def explained(jb, case, *more):
    sides = [case["left"], case["right"]]
    if isinstance(case["left"], int):
        sides = ["--left-bytes", sides[0], "--right-bytes", sides[1]]
    return json.loads(jb("explain", *sides, *flags(case), *more, "--json"))["spark"]


def test_the_record_covers_every_strategy_and_revision():
    plans, adapted = recorded("plan"), recorded("adaptive")
    assert len(plans) >= 300
    assert len({tuple(case["first"]) for case in plans}) == 8
    assert {case.get("pruned") for case in plans} == {None, "left", "right"}
    assert {(case["first"][0], case["final"][0], case["skew"]) for case in adapted} >= {
        ("sort-merge", "broadcast-hash", False),
        ("sort-merge", "shuffle-hash", False),
        ("sort-merge", "sort-merge", True),
        ("shuffle-hash", "shuffle-hash", True),
    }


def test_first_plans(jb):
    def agrees(case):
        ours = explained(jb, case, *NO_ADAPTING)
        pruned = [side for side in ("left", "right") if f"prunes the {side}" in ours["why"]]
        expected = ("bloom", [case["pruned"]]) if "pruned" in case else ("none", [])
        return [ours["strategy"], ours["build"]] == case["first"] and (
            ours["filter"],
            pruned,
        ) == expected

    assert [case for case in recorded("plan") + recorded("adaptive") if not agrees(case)] == []


def test_adapted_plans(jb):
    def agrees(case):
        ours = explained(jb, case)
        split = "splits the skewed" in ours["why"]
        return ([ours["strategy"], ours["build"]], split) == (case["final"], case["skew"])

    assert [case for case in recorded("adaptive") if not agrees(case)] == []


def test_sizes_and_histograms(jb):
    """Each figure of Spark's is a limit: our plan changes as a setting passes it."""

    def broadcasts(case, side, conf):
        conf = {"adaptive.nonEmptyPartitionRatioForBroadcastJoin": 0} | case["conf"] | conf
        ours = explained(jb, case | {"conf": conf})
        return (ours["strategy"], ours["build"]) == ("broadcast-hash", ("left", "right")[side])

    only = {"right": 0, "left": 1, "semi": 1, "anti": 1}  # the side that a type can broadcast
    checked = 0
    for case in recorded("adaptive"):
        plain = len(case["conf"]) == 2 and "hint" not in case
        if not plain or "measured" not in case or case["type"] == "full":
            continue
        checked += 1
        kind = "inner" if case["type"] == "right" and "where" in case else case["type"]
        for sizes, key in [
            (case["bytes"], "autoBroadcastJoinThreshold"),
            (case["measured"], "adaptive.autoBroadcastJoinThreshold"),
        ]:
            side = only.get(kind, int(sizes[1] <= sizes[0]))
            off = {"adaptive.enabled": "adaptive" in key}
            limits = [broadcasts(case, side, off | {key: sizes[side] - less}) for less in (0, 1)]
            assert limits == [True, False], (case, key)
        if kind == "inner":
            ratio = "adaptive.nonEmptyPartitionRatioForBroadcastJoin"
            limits = [
                broadcasts(
                    case, side, {key: sizes[side], ratio: (case["filled"][side] + more) / 31}
                )
                for more in (-0.5, 0.5)
            ]
            assert limits == [True, False], case
    assert checked == 9 + 2 * 6  # kinds of key, and two filters for each type


def test_rows(jb):
    plans = [(), ("--hint", "MERGE(l)"), ("--hint", "SHUFFLE_HASH(l), SHUFFLE_REPLICATE_NL(r)")]

    def agrees(case, plan):
        query = (case["left"], case["right"], *flags(case), "--output", "pairs")
        rows = jb("join", *query, "--strategy", "spark", *plan).split()[1:]
        return Counter(rows) == Counter(case["rows"].split())

    assert {case["type"] for case in recorded("rows")} == {
        case["type"] for case in recorded("plan")
    }
    assert [(c, plan) for c in recorded("rows") for plan in plans if not agrees(c, plan)] == []


def test_spellings_of_values(jb):
    def accepted(case):
        sizes = ("--left-bytes", 1, "--right-bytes", 1, "--on", "id")
        done = jb.call("explain", *sizes, "--conf", f"spark.sql.{case['key']}={case['value']}")
        return {0: True, 2: False}[done.returncode]

    assert {case["accepted"] for case in recorded("spelling")} == {True, False}
    assert [case for case in recorded("spelling") if accepted(case) != case["accepted"]] == []
