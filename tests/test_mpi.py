"""joinbench-mpi on 1 to 4 ranks of this machine, over shared memory."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from browser import read
from conftest import BINARY, ROOT, Joinbench

MPI_BINARY = BINARY.with_name("joinbench-mpi")
MPIRUN = [
    *"mpirun --allow-run-as-root --oversubscribe --quiet --bind-to none".split(),
    *"--mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none".split(),
    *"--mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1".split(),
    *"--mca odls_base_sigkill_timeout 0".split(),
]
# The limit keeps the measuring of ceilings short.
LIMIT = ("--memory-limit", "64M")
SMALL = ("--left-rows", 700, "--right-rows", 300)
LARGER = ("--left-rows", "96K", "--right-rows", "12K")
ENDLESS = ("--seed", "1..65536*2", "--type", "all", "--strategy", "shuffle-hash,sort-merge")

pytestmark = pytest.mark.usefixtures("no_opencl")


class Ranks(Joinbench):
    """With `last`, the last rank gets further arguments."""

    def __init__(self, folder, count, last=()):
        super().__init__(folder)
        self.count, self.last = count, last

    def command(self, *arguments):
        program = (MPI_BINARY, *arguments)
        others = ("-n", self.count - 1, *program, ":") if self.count > 1 else ()
        return [str(word) for word in (*MPIRUN, *others, "-n", 1, *program, *self.last)]

    def call(self, *arguments, **options):
        options = {"capture_output": True, "stdin": subprocess.DEVNULL, "timeout": 300, **options}
        return subprocess.run(self.command(*arguments), cwd=self.folder, **options)

    def timed(self, *arguments, **options):
        limit = () if "--memory-limit" in arguments else LIMIT
        return self.results(*arguments, *limit, "--repetitions", 1, **options)["benchmarks"]


def variable(**values):
    return {"env": {**os.environ, **values}}


def same_as_one_process(jb, count, *axes, **options):
    """The plain binary makes whole tables, and shares no slicing or merging with the ranks."""
    rows = Ranks(jb.folder, count).timed(*axes, **options)
    plain = jb.timed(*axes, *LIMIT)
    assert all(row["validated"] and row["case"]["ranks"] == count for row in rows)
    assert [(row["name"], row["rows"], row["sums"]) for row in rows] == [
        (f"{row['name']}/ranks:{count}", row["rows"], row["sums"]) for row in plain
    ]
    return rows


@pytest.mark.parametrize("count", [2, 3, 4])
def test_every_type_and_strategy_with_either_side_built(jb, count):
    skew = ("--zipf", 1.5, "--right-zipf", 1.5, "--match", 0.6, "--nulls", 0.05 * (count % 2))
    methods = ("--type", "all", "--strategy", "all", "--build", "left,right")
    output = ("--output", ("rows", "pairs", "sum")[count % 3])
    shapes = ("--keys", "dense", "--condition", "equal,equal+residual,band")
    rows = same_as_one_process(jb, count, *SMALL, *skew, *methods, *output, *shapes)
    assert len({row["case"]["type"] for row in rows}) == 8
    assert len({row["case"]["strategy"] for row in rows}) == 8
    assert all(row["sent_bytes"] > 0 for row in rows if row["rows"])


def test_one_rank_sends_nothing(jb):
    rows = same_as_one_process(jb, 1, *SMALL, "--type", "all", "--strategy", "all")
    assert {row["sent_bytes"] for row in rows} == {0}


def test_key_types_and_filters_in_short_messages(jb):
    keys = ("--key-type", "all", "--key-columns", "1,3", "--nulls", 0.1, "--match", 0.5)
    methods = ("--strategy", "broadcast-hash,sort-merge", "--filter", "none,bloom,semi-join")
    queries = ("--type", "full,anti", "--right-keep", 0.7, "--output", "rows,pairs")
    short = variable(JOINBENCH_MESSAGE_BYTES="251")
    assert len(same_as_one_process(jb, 3, *SMALL, *keys, *methods, *queries, **short)) == 144


def test_empty_slices_and_a_null_on_one_rank_only(jb):
    sizes = ("--left-rows", "0,2,50", "--right-rows", "0,1,20", "--nulls", 0.15, "--match", 0.5)
    keys_alone = ("--key-type", "string", "--keys", "dense", "--payloads", 0)
    methods = ("--strategy", "broadcast-hash,shuffle-hash", "--build", "left,right")
    rows = same_as_one_process(jb, 4, *sizes, *keys_alone, "--type", "full,not_in", *methods)
    not_in = {
        row["case"]["right-rows"]: row["rows"]
        for row in rows
        if (row["case"]["type"], row["case"]["left-rows"]) == ("not_in", 50)
    }
    assert (not_in[0], not_in[20]) == (50, 0)
    assert 0 < not_in[1] < 50


def test_sorted_slices_are_those_of_the_whole_tables(jb):
    shapes = ("--keys", "sparse,dense", "--key-type", "int64,int32", "--order", "sorted")
    skews = (("--zipf", "0,2"), ("--right-zipf", "0,2", "--match", 0.25))
    for skew in skews:
        same_as_one_process(jb, 3, *LARGER, *shapes, *skew, "--output", "pairs")


def test_more_ranks_than_a_vector_pass_serves(jb):
    axes = ("--type", "full", "--zipf", 1, "--match", 0.5, "--strategy", "shuffle-hash")
    same_as_one_process(jb, 10, *LARGER, *axes, "--filter", "none,bloom")


def test_the_local_join_runs_on_opencl(jb, monkeypatch):
    monkeypatch.delenv("OCL_ICD_VENDORS")
    axes = ("--backend", "opencl", "--type", "full", "--zipf", 1.5, "--match", 0.5)
    (row,) = Ranks(jb.folder, 2).timed(*SMALL, *axes, "--strategy", "shuffle-hash")
    assert row["validated"]
    assert row["transfers_timed"]
    assert row["kernels"]


def test_the_bytes_sent_are_those_of_the_rows(jb):
    methods = ("--strategy", "broadcast-hash,shuffle-hash", "--filter", "none,bloom,semi-join")
    rows = Ranks(jb.folder, 4).timed(*LARGER, "--match", 0.1, *methods)
    left, right = 96 * 1024, 12 * 1024
    broadcast, _, _, shuffle, bloom, exact = rows
    assert broadcast["sent_bytes"] == 3 * 16 * right
    assert shuffle["sent_bytes"] == pytest.approx(0.75 * 16 * (left + right), rel=0.02)
    assert exact["pruned_rows"] == left - exact["rows"]
    assert 0 < bloom["false_positive_rate"] < 0.05
    passed = 0.75 * 16 * (left - bloom["pruned_rows"] + right)
    assert bloom["sent_bytes"] == pytest.approx(passed + 2 * 3 * 2 * right, rel=0.02)
    assert all(row["phases"]["exchange"] > 0 for row in rows)
    assert broadcast["input_bytes"] == 16 * (left + right)
    assert broadcast["output_bytes"] == 16 * broadcast["rows"]


def test_auto_sends_what_is_least(jb):
    axes = ("--left-rows", "96K", "--right-rows", "20K,64K", "--match", "1,0.1")
    rows = Ranks(jb.folder, 3).timed(*axes, "--type", "inner,right")
    assert [f"{row['chosen']['strategy']} {row['chosen']['filter']}" for row in rows] == [
        *("broadcast-hash none", "shuffle-hash none", "broadcast-hash none", "shuffle-hash bloom"),
        *["shuffle-hash none"] * 4,
    ]


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_hot_key_is_spread_over_the_ranks(jb, side):
    sizes = ("--left-rows", "12K", "--right-rows", "96K") if side == "right" else LARGER
    skew = ("--zipf" if side == "left" else "--right-zipf", 2)
    # Spark leaves so small a partition whole.
    methods = ("--strategy", "shuffle-hash,spark", "--hint", "MERGE(r)")
    spread, whole = Ranks(jb.folder, 4).timed(*sizes, *skew, *methods)
    assert spread["imbalance"] < 0.15
    assert whole["imbalance"] > 1


def test_spark_measures_the_rows_of_all_the_ranks(jb):
    settings = (
        "spark.sql.autoBroadcastJoinThreshold=100KB",
        "spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold=1KB",
    )
    axes = (*LARGER, "--right-keep", "0.1,0.9", "--strategy", "spark", "--conf", ",".join(settings))
    plans = [row["spark"] for row in Ranks(jb.folder, 3).timed(*axes)]
    assert plans == [row["spark"] for row in jb.timed(*axes, *LIMIT)]
    assert [plan["final"]["strategy"] for plan in plans] == ["broadcast-hash", "sort-merge"]
    assert plans[0]["first"]["filter"] == "bloom"


def test_wrong_rows_are_found(jb):
    plugin = ("--plugin", ROOT / "build/tests/libpairs.so")
    done = Ranks(jb.folder, 2).call("run", *SMALL, *LIMIT, *plugin, **variable(FAULT="missing"))
    assert done.returncode == 1
    assert done.stderr.decode().count("WRONG RESULT") == 1
    assert "the ranks have 698 rows, and the reference 700" in done.stderr.decode()
    assert "to repeat it: mpirun -n 2 joinbench-mpi run --left-rows 700" in done.stderr.decode()


@pytest.mark.parametrize(
    ("arguments", "last", "message"),
    [
        (("run", "--type", "nonsense"), (), "joinbench: --type"),
        (("run", "--left", "l.csv", "--right", "r.csv"), (), "your own tables need `joinbench`"),
        (("info",), (), "joinbench-mpi has only `run`"),
        (("run", *LIMIT, "--out", "no/such/folder.json"), (), "no/such/folder.json"),
        (("run", *LIMIT), ("--plugin", "absent.so"), "joinbench: rank 2: "),
    ],
)
def test_a_failure_ends_the_job_with_one_line(jb, arguments, last, message):
    assert message in Ranks(jb.folder, 3, last).refusal(*arguments)


def test_one_rank_without_memory_costs_only_that_case(jb):
    ranks = Ranks(jb.folder, 2, last=("--memory-limit", "32M"))
    sizes = ("--left-rows", "1M,1K", "--right-rows", "256K", "--strategy", "shuffle-hash")
    results = ranks.results(*sizes, "--repetitions", 1)
    (skipped,), (row,) = results["skipped"], results["benchmarks"]
    assert skipped["reason"].startswith("rank 1: out of memory")
    assert row["case"]["left-rows"] == 1024


def test_a_killed_rank_ends_the_job_which_can_be_resumed(jb):
    ranks, saved = Ranks(jb.folder, 2), jb.folder / "out.json"
    command = ranks.command("run", *SMALL, *LIMIT, *ENDLESS, "--repetitions", 1000, "--out", saved)
    command.remove("--quiet")
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as job:
        while not saved.exists() and job.poll() is None:
            time.sleep(0.01)
        children = Path(f"/proc/{job.pid}/task").glob("*/children")
        pids = [int(pid) for listed in children for pid in listed.read_text().split()]
        os.kill(max(pids), signal.SIGKILL)
        assert "exited on signal 9" in job.communicate(timeout=300)[1]
    assert job.returncode != 0
    done = {row["run_name"] for row in json.loads(saved.read_text())["benchmarks"]}
    again = ("run", *SMALL, *LIMIT, *ENDLESS, "--repetitions", 1, "--out", saved, "--resume")
    shown = ranks(*again)
    assert f"resuming: {len(done)} of 272 cases are done" in shown
    assert "238 validated, 0 wrong, 34 skipped" in shown
    assert "rank count" in Ranks(jb.folder, 3).refusal(*again)


def test_ranks_divide_the_cores_that_they_share(jb):
    cores = jb.results(*SMALL, *LIMIT, "--repetitions", 1)["context"]["topology"]["cores"]
    context = Ranks(jb.folder, 2).results(*SMALL, *LIMIT, "--repetitions", 1)["context"]
    assert context["topology"]["cores"] in {max(cores // 2, 1), (cores + 1) // 2}
    assert (context["mpi"]["ranks"], context["mpi"]["machines"]) == (2, 1)


def test_the_report_shows_the_exchange_and_scaling_by_ranks(jb):
    for count in (1, 2):
        Ranks(jb.folder, count).timed(*LARGER, "--strategy", "broadcast-hash", "--threads", 1)
        (jb.folder / "out.json").rename(jb.folder / f"{count}.json")
    jb("report", "1.json", "2.json", "-o", "page.html")
    seen = read(
        jb.folder / "page.html",
        scaling="rows('#scaling .card > .scroll')[0].slice(2, 4)",
        phases="(all('#phases select')[0].selectedIndex = 1, choose('#phases select',"
        " all('#phases select')[0].value), texts('#phases th'))",
    )
    assert seen["scaling"] == ["1 → 2 ranks", "192 KiB"]
    assert "exchange" in seen["phases"]


def test_only_this_binary_needs_mpi():
    def needs_mpi(path):
        return b"libmpi" in subprocess.run(["ldd", path], check=True, capture_output=True).stdout

    files = (MPI_BINARY, BINARY, BINARY.with_name("libjoinbench.so"))
    assert [needs_mpi(path) for path in files] == [True, False, False]


def test_the_manual_has_the_model_of_the_saved_run():
    command = (sys.executable, "scripts/mpi_model.py", "results/epyc-zen5-2-cores/mpi.json")
    shown = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    assert shown.split("\n\n")[1] in (ROOT / "docs/mpi.md").read_text()
