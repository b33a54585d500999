"""`run`, its suites and result files, and the other commands' output."""

import json
import os
import pty
import shlex
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT

SMALL = ("--left-rows", 3000, "--right-rows", 1000)
AXES = """left-rows right-rows key-type key-columns keys order zipf right-zipf match dups nulls
payloads seed condition right-keep type output backend placement threads pin strategy filter
build"""


def listed(jb, axis, *arguments):
    flags = [line.split() for line in jb("run", "--list", *arguments).splitlines()]
    return [
        line[line.index(f"--{axis}") + 1] if f"--{axis}" in line else "default" for line in flags
    ]


@pytest.mark.parametrize(
    ("axis", "given", "expected"),
    [
        ("left-rows", "1K..64M*16", "1K 16K 256K 4M 64M"),
        ("left-rows", "1e3, 1.5k,1000,2..8", "1000 1536 2 4 8"),
        ("match", "0.1..0.4+0.1,1%", "0.1 0.2 0.3 0.4 0.01"),
        ("type", "all", "inner cross left right full semi anti not_in"),
        ("backend", "all", "scalar avx2 avx512 neon opencl"),
    ],
)
def test_axis_values(jb, axis, given, expected):
    assert listed(jb, axis, f"--{axis}", given) == expected.split()


def test_suites_and_the_flags_that_override_them(jb):
    suite = {
        "left-rows": "2K",
        "cases": [{"type": ["semi", "anti"]}, {"left-rows": 5, "dups": "1,2"}],
    }
    (jb.folder / "mine.json").write_text("\ufeff" + json.dumps(suite))
    assert listed(jb, "left-rows", "mine.json") == ["2K", "2K", "5", "5"]
    assert listed(jb, "type", "mine.json", "--type", "full", "--dups", 3) == ["full", "full"]
    assert jb("run", "--list") == jb("run", "quick", "--list")
    for path in (ROOT / "workloads" / "suites").iterdir():
        assert jb("run", path.stem, "--list") == jb("run", path, "--list")


def test_result_file(jb):
    results = jb.results(
        *SMALL, "--strategy", "auto,cartesian", "--type", "semi", "--repetitions", 3
    )
    context = results["context"]
    assert context["format"] == 1
    assert context["ceilings"]["copy_bytes_per_second"] > 0
    assert {
        "commit",
        "compiler",
        "flags",
        "topology",
        "pinning",
        "huge_pages",
        "devices",
        "date",
    } <= set(context)
    name = "left-rows:3000/right-rows:1000/type:semi/backend:cpu/strategy:auto"
    aggregates = [f"{name}_{statistic}" for statistic in ("mean", "median", "stddev", "cv")]
    assert [row["name"] for row in results["benchmarks"]] == [name] * 3 + aggregates
    for row in results["benchmarks"][:3]:
        assert list(row["case"]) == AXES.split()
        assert (row["run_type"], row["validated"], row["rows"]) == ("iteration", True, 3000)
        assert (row["chosen"]["strategy"], row["chosen"]["build"]) == ("broadcast-hash", "right")
        assert (row["input_bytes"], row["output_bytes"]) == (3000 * 16 + 1000 * 8, 3000 * 8)
        assert row["peak_bytes"] > row["output_bytes"]
        assert 0 < sum(row["phases"].values()) <= row["real_time"]
    (skipped,) = results["skipped"]
    assert "only inner and cross" in skipped["reason"]


def test_the_table(jb):
    lines = jb(
        "run", *SMALL, "--strategy", "shuffle-hash,sort-merge,cartesian", "--type", "left"
    ).splitlines()
    assert lines[2] == "left join, 3000 x 1000 -> 3,000 rows"
    assert (
        lines[3].split()
        == "strategy backend median spread cold rows/s floor vs best validated".split()
    )
    assert all(line.endswith("yes") for line in lines[4:6])
    assert any(" 1.00x " in line for line in lines[4:6])
    assert "skipped: cartesian runs only" in lines[6]
    assert lines[-1] == "2 validated, 0 wrong, 1 skipped"


def test_progress_shows_on_a_terminal(jb):
    ours, theirs = pty.openpty()
    assert jb.call("run", *SMALL, "--type", "semi,anti", stderr=theirs).returncode == 0
    assert b"[##########..........] 2/2" in os.read(ours, 4096)


def test_every_workload_axis_validates(jb):
    shapes = "--key-type all --key-columns 1,2 --condition all --keys dense"
    shapes += " --nulls 0.1 --dups 2 --payloads 2"
    rows = jb.timed(
        "--left-rows", 700, "--right-rows", 300, *shapes.split(), "--backend", "cpu,opencl"
    )
    assert len(rows) == 2 * 2 * (3 * 4 - 1)
    assert all(row["validated"] and row["rows"] > 0 for row in rows)
    on_device = [row for row in rows if row["case"]["backend"] == "opencl"]
    assert all(row["text_on_host"] == (row["case"]["key-type"] == "string") for row in on_device)


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_filters_report_what_they_prune(jb, backend):
    axes = (
        "--match",
        0.1,
        "--strategy",
        "shuffle-hash",
        "--filter",
        "bloom,semi-join",
        "--backend",
        backend,
    )
    bloom, exact = jb.timed(*axes)
    assert (exact["pruned_rows"], exact["false_positive_rate"]) == (2**20 - exact["rows"], 0)
    assert 0.005 < bloom["false_positive_rate"] < 0.02
    assert bloom["false_positive_rate"] == pytest.approx(
        1 - bloom["pruned_rows"] / exact["pruned_rows"]
    )


def test_a_row_is_pruned_once_however_many_pieces_it_meets(jb):
    workload = ("--left-rows", 50_000, "--right-rows", 40_000, "--match", 0, "--build", "right")
    method = ("--strategy", "broadcast-hash", "--filter", "semi-join", "--backend", "opencl")
    (row,) = jb.timed(*workload, *method, "--device-memory", "4M", "--bare")
    assert row["pieces"] > 1
    assert row["pruned_rows"] == 50_000


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_auto_filters_only_when_few_rows_match(jb, backend):
    small_caches = {**os.environ, "HWLOC_SYNTHETIC": "l3:1(size=1MiB) l2:1(size=64KiB) core:1 pu:1"}
    axes = ("--match", "0.01,1", "--filter", "auto,none", "--backend", backend, "--repetitions", 1)
    rows = jb.results(*axes, env=small_caches)["benchmarks"]
    assert [row["chosen"]["filter"] for row in rows] == ["bloom", "none", "none", "none"]


def test_opencl_placements_threads_and_kernel_times(jb):
    device, host = jb.timed(*SMALL, "--backend", "opencl", "--placement", "all", "--threads", 1)
    assert (device["transfers_timed"], host["transfers_timed"]) == (False, True)
    assert {"upload", "download"} & set(host["phases"]) - set(device["phases"]) == {
        "upload",
        "download",
    }
    assert 0 < sum(device["kernels"].values()) <= device["real_time"]


@pytest.mark.usefixtures("no_opencl")
def test_without_an_opencl_platform(jb):
    assert "pocl-opencl-icd" in jb.refusal("run", "--backend", "opencl")
    results = jb.results("quick", *SMALL, "--repetitions", 1)
    assert {row["case"]["backend"] for row in results["skipped"]} == {"opencl"}
    assert results["benchmarks"]


def test_own_tables_and_the_flags_that_repeat_a_case(jb):
    jb.write(**{"it's": "k,v\n1,a\n2,b\n", "r": "k,w\n2,c\n2,d\n"})
    given = (
        "--left",
        jb.folder / "it's.csv",
        "--right",
        "r.csv",
        "--on",
        "l.k = r.k and r.w <> 'c'",
        "--type",
        "left",
    )
    (row,) = jb.timed(*given)
    assert (row["rows"], row["case"]["left"], row["case"]["left-rows"]) == (2, "it's.csv", 2)
    assert (
        jb.timed(*shlex.split(jb("run", *given, "--list").split("\t")[1]))[0]["name"] == row["name"]
    )


def test_a_result_file_is_not_overwritten_unasked(jb):
    (jb.folder / "out.json").write_text("earlier")
    assert "--overwrite" in jb.refusal("run", *SMALL, "--out", "out.json")
    assert (jb.folder / "out.json").read_text() == "earlier"


def test_an_interrupted_run_keeps_what_it_has_shown(jb):
    command = [BINARY, "run", "--left-rows", "1K,1M..64M", "--out", jb.folder / "out.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        next(line for line in run.stdout if line.endswith(b"yes\n"))
        run.kill()
    assert json.loads((jb.folder / "out.json").read_text())["benchmarks"][0]["rows"] == 1024


def test_info_and_help(jb):
    info = jb("info")
    assert all(
        word in info
        for word in ("L2", "pinned to", "scalar", "huge pages", "opencl:0", "copy", "random reads")
    )
    assert all(f"--{axis}=" in jb("run", "--help") for axis in AXES.split())


@pytest.mark.parametrize("tuning", ["cpu", "gpu"])
def test_verify(jb, tuning):
    axes = (
        "--type",
        "full,semi",
        "--filter",
        "none",
        "--output",
        "rows",
        "--backend",
        "cpu,opencl",
    )
    lines = jb("verify", *axes, "--device-tuning", tuning).splitlines()
    assert [line.split()[-2:] for line in lines[2:10]] == [["LR", "LR"]] * 8
    assert lines[-1].endswith(" right, 0 wrong")


REFUSALS = {
    "": "name a command",
    "fly": "unknown command 'fly'",
    "run --colour": "--colour: unknown option",
    "run --type": "--type: missing argument",
    "run --type sideways": "'sideways' is not one of inner, cross",
    "run --left-rows many": "neither a number nor a range",
    "run --left-rows 100,000": "commas separate values",
    "run --left-rows 1.5": "not a whole number",
    "run --left-rows 4G": "from 0 to 2147483647",
    "run --left-rows 0..8": "does not climb",
    "run --zipf 2.5": "from 0 to 2",
    "run --match nan": "neither a number",
    "run --threads 0": "from 1 to",
    "run --repetitions 0": "--repetitions: 0 is not",
    "run --backend opencl:99": "no such OpenCL device",
    "run --device-tuning tpu": "not one of cpu, gpu",
    "run --seed 1..1000+1 --dups 1..1000+1": "at most 65536 cases",
    "run nowhere": "neither a file nor one of the suites",
    "run l.csv": "l.csv line 1",
    "run newer.json": "newer joinbench",
    "run typo.json": '"left_rows" is not an axis',
    "run --condition band --strategy sort-merge": "need an equality",
    "run --left-rows 1G --payloads 64": "out of memory: this needs about",
    "run --right-rows 1M --strategy nested-loop": "raise --max-pairs",
    "run --type cross": "--output sum",
    "run --out no/such/folder.json": "cannot write",
    "run --left l.csv --on k": "both --left and --right",
    "run --left l.csv --right r.csv --on k --zipf 1": "shapes generated tables",
    "run --left l.csv --right r.csv --on z": "no column 'z'",
    "generate": "-o DIR",
    "generate -o d --zipf 0,1": "one value for --zipf",
    "join l.csv": "usage: joinbench join",
    "join l.csv gone.csv --on k": "cannot read gone.csv",
    "join l.csv r.csv": "give a condition",
    "join l.csv r.csv --on k --on k": "given twice",
    "join l.csv r.csv --on k --text z": "neither table has a column 'z'",
    "join l.csv r.csv --on k --delimiter ab": "one character",
    "join l.csv r.csv --on z": "l.csv has no column 'z'; it has k, s",
    "join l.csv r.csv --on 'l.k ='": "expected a column or a constant at the end",
    "join l.csv r.csv --on 'k = 1'": "write l.k or r.k",
    "join l.csv r.csv --on 'l.s = \"Oslo\"'": "a text goes in single quotes",
    "join l.csv r.csv --on 'l.s > 2024-02-01'": "a date goes in single quotes",
    "join l.csv r.csv --on k --memory-limit 8GB": "such as 500, 64K or 8G",
    "join l.csv r.csv --on 'a.k = b.k'": "called l and r",
    "join l.csv r.csv --on 'l.k = r.k or l.k = 1'": "expected 'and' at 'or",
    "join l.csv r.csv --on 'l.k = r.k + r.k'": "expected a number",
    "join l.csv r.csv --on 'l.s = r.k'": "l.csv line 2: s has 'a' in row 1",
    "join l.csv r.csv --on 'l.k = null'": "write `is null`",
    "join l.csv r.csv --on 'l.s + 1 = r.s'": "no number can be added",
    'join l.csv r.csv --on "l.s = \'open"': "a closing quote",
    "join l.csv r.csv --on k,s --type not_in": "not_in takes one equality",
    "join l.csv r.csv --on k --type semi --where 'r.k > 0'": "only left columns",
    "join l.csv r.csv --on 'l.k < r.k' --strategy shuffle-hash": "need an equality",
    "join l.csv r.csv --on k --strategy nested-loop --filter bloom": "a runtime filter needs",
}


@pytest.mark.parametrize("command", REFUSALS)
def test_refusal(jb, command):
    jb.write(l="k,s\n1,a\n", r="k,s\n1,a\n")
    (jb.folder / "newer.json").write_text('{"format": 2}')
    (jb.folder / "typo.json").write_text('{"left_rows": 2}')
    assert REFUSALS[command] in jb.refusal(*shlex.split(command))


def test_peers_agree_and_write_result_files(jb):
    suite = {
        **{"left-rows": 500, "right-rows": 2000, "match": 0.5, "nulls": 0.1},
        "cases": [{"type": "right"}, {"type": "anti", "condition": "equal+residual"}],
    }
    (jb.folder / "mine.json").write_text(json.dumps(suite))
    script = ROOT / "scripts" / "peers.py"
    subprocess.run([sys.executable, script, "mine.json", "--out", "p"], check=True, cwd=jb.folder)

    def rows(engine):
        results = json.loads((jb.folder / "p" / f"{engine}.json").read_text())
        return {row["run_name"]: row["rows"] for row in results["benchmarks"] if "rows" in row}

    assert len(rows("joinbench")) == 2
    assert rows("duckdb") == rows("acero") == rows("joinbench")
    (right_join,) = rows("polars").items()  # it has no anti join with a residual
    assert right_join in rows("joinbench").items()
    assert "DuckDB" in jb("compare", "p/duckdb.json", "p/joinbench.json")


def test_auto_is_judged_against_every_fixed_choice():
    script = ROOT / "scripts" / "judge_auto.py"
    command = [sys.executable, script, "--count", "2", "--most-rows", "5000"]
    _, *judged, summary = subprocess.check_output(command, text=True).splitlines()
    assert [len(line.split("\t")) for line in judged] == [5, 5]
    assert summary.endswith("over 2 workloads")
