"""--plugin, with the example and with a plug-in that can be told to go wrong."""

import json
import os
import shlex
import shutil
import subprocess

import pytest
from conftest import ROOT

CHAINED = ("--plugin", ROOT / "build/tests/libchained.so")
PAIRS = ("--plugin", ROOT / "build/tests/libpairs.so")
SMALL = ("--left-rows", 300, "--right-rows", 100)


def faulty(fault):
    return {"env": {**os.environ, "FAULT": fault}}


@pytest.mark.parametrize(
    ("plugin", "rows"),
    [
        (CHAINED, ["chained none", "chained bloom", "chained semi-join"]),
        (PAIRS, ["pairs none"]),
    ],
)
def test_a_right_plugin_passes_verify(jb, plugin, rows):
    shown = jb("verify", *plugin, "--backend", "cpu", "--output", "rows").splitlines()
    grid = [line.split() for line in shown if line.startswith("cpu ")]
    assert [" ".join(row[1:3]) for row in grid] == rows
    assert all(row[3:10] == ["LR"] * 7 for row in grid)
    assert shown[-1].endswith(" 0 wrong")


def test_plugins_are_swept_beside_the_built_in_strategies(jb):
    axes = ("--key-type", "int32,string", "--output", "all", "--nulls", "0,0.1")
    rows = jb.timed("--strategy", "pairs,chained,sort-merge", *CHAINED, *PAIRS, *SMALL, *axes)
    assert len(rows) == 36
    assert all(row["validated"] for row in rows)
    assert [row["chosen"]["strategy"] for row in rows[:3]] == ["pairs", "chained", "sort-merge"]
    assert rows[1]["working_bytes"] > 0


def test_what_a_plugin_cannot_run_is_skipped_with_the_reason(jb):
    axes = ("--type", "inner,not_in", "--condition", "equal,band", "--backend", "cpu,opencl")
    shown = jb("run", *CHAINED, *PAIRS, *SMALL, *axes, "--repetitions", 1)
    assert "skipped: not_in is not its kind of join" in shown
    assert "skipped: the plug-in needs an equality between the tables" in shown
    assert "skipped: a plug-in runs on the CPU back ends" in shown
    jb.write(l="k\n1\n", r="k\n1\n")
    assert "not its kind" in jb.refusal(
        "join", "l.csv", "r.csv", "--on", "k", "--type", "not_in", *PAIRS
    )


@pytest.mark.parametrize(
    ("fault", "evidence"),
    [
        ("missing", "missing 1 of"),
        ("extra", "extra   1 of"),
        ("beyond", "out of range"),
        ("far", "out of range"),
        ("worker", "a worker that does not exist"),
    ],
)
def test_a_wrong_plugin_is_shown_as_wrong(jb, fault, evidence):
    done = jb.call("run", *PAIRS, *SMALL, "--out", "out.json", **faulty(fault))
    assert done.returncode == 1
    assert b"WRONG RESULT" in done.stdout
    assert evidence in done.stderr.decode()
    (row,) = json.loads((jb.folder / "out.json").read_text())["benchmarks"]
    assert not row["validated"]

    jb.write(l="k,a\n1,x\n2,y\n", r="k,b\n1,p\n2,q\n")
    done = jb.call("join", "l.csv", "r.csv", "--on", "k", *PAIRS, **faulty(fault))
    assert (done.returncode, done.stdout) == (1, b"")
    assert evidence in done.stderr.decode()


@pytest.mark.parametrize("command", [("run", *SMALL), ("verify", "--output", "sum")])
def test_the_command_that_repeats_a_wrong_result_loads_the_plugin(jb, command):
    shutil.copy(PAIRS[1], jb.folder / "it's here.so")
    axes = ("--type", "inner", "--backend", "cpu", "--build", "right")
    done = jb.call(*command, *axes, "--plugin", "it's here.so", **faulty("far"))
    line = done.stderr.decode().split("to repeat it: joinbench ")[1].splitlines()[0]
    assert (done.returncode, jb.call(*shlex.split(line), **faulty("far")).returncode) == (1, 1)


def test_join_writes_what_a_plugin_finds(jb):
    jb.write(l="k,a\n1,x\n2,y\n,z\n", r="k,b\n1,p\n1,q\n3,r\n")
    query = ("--on", "k", "--type", "full")
    assert jb.join(*query, *CHAINED) == jb.join(*query)


def test_a_plugin_that_fails_ends_the_command(jb):
    line = jb.refusal("run", *PAIRS, *SMALL, **faulty("failure"))
    assert "the plug-in pairs failed: it was told to" in line


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-DABI=99", "its abi is 99"),
        ("-DNAME=0", "needs a name"),
        ('-DNAME="My join"', "its name must be"),
        ('-DNAME="sortmerge"', "is taken"),
        ('-DNAME="all"', "is taken"),
        ("-Djb_this_plugin=other", "does not define jb_this_plugin"),
    ],
)
def test_a_malformed_plugin_is_refused(jb, flag, message):
    source = (ROOT / "tests/faulty_plugin.c", f"-I{ROOT}/host/include")
    subprocess.run(["cc", "-shared", "-fPIC", flag, *source, "-o", jb.folder / "p.so"], check=True)
    assert message in jb.refusal("run", "--plugin", "p.so")


def test_a_plugin_must_exist_and_come_once(jb):
    assert "absent.so" in jb.refusal("run", "--plugin", "absent.so")
    assert "is taken" in jb.refusal("run", *PAIRS, *PAIRS)
