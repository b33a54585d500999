"""Too little memory, too little disk, signals, and unusual machines."""

import json
import os
import resource
import signal
import subprocess
import sys
import time

import pytest
from conftest import BINARY, ROOT

LEAN = ("--memory-limit", "64M")


pytestmark = pytest.mark.usefixtures("no_opencl")


def partial_files(jb):
    return list(jb.folder.rglob("*.partial"))


def test_a_sweep_skips_what_does_not_fit_and_goes_on(jb, monkeypatch):
    monkeypatch.undo()  # this one uses OpenCL
    cases = [
        {"name": "plainly", "left-rows": "1G"},
        {"name": "output", "left-rows": "64K", "dups": 80},
        {
            "name": "part-way",
            "left-rows": "1600K",
            "right-rows": "256K",
            "strategy": "shuffle-hash",
        },
        {"name": "device", "left-rows": "2M", "right-rows": "1K", "backend": "opencl"},
        {"name": "fits", "left-rows": "512K", "backend": ["cpu", "opencl"]},
    ]
    (jb.folder / "suite.json").write_text(json.dumps({"repetitions": 1, "cases": cases}))
    results = jb.results("suite.json", *LEAN)
    reasons = {row["label"]: row["reason"] for row in results["skipped"]}
    assert list(reasons) == ["plainly", "output", "part-way", "device"]
    assert all("and 67.1 MB is available" in reason for reason in reasons.values())
    assert ["needs about" in reason for reason in reasons.values()] == [True, False, False, False]
    assert [row["label"] for row in results["benchmarks"]] == ["fits", "fits"]
    assert results["context"]["memory_limit_bytes"] == 64 << 20


def test_memory_that_is_kept_for_reuse_counts_too(jb):
    """Tables that keep growing never fit in what the last ones freed."""
    sweep = "run --left-rows 1M..5M+512K --repetitions 1 --memory-limit 200M".split()
    # A child's peak starts at its parent's size, so its parent must be small.
    script = "import os, sys; print(os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0)[2][2])"
    shown = subprocess.check_output([sys.executable, "-c", script, BINARY, *sweep], text=True)
    *_, totals, peak_kilobytes = shown.splitlines()
    assert totals == "9 validated, 0 wrong, 0 skipped"
    assert int(peak_kilobytes) < (200 + 30) << 10


def test_a_result_file_that_would_not_fit_is_refused_before_it_is_parsed(jb):
    env = jb.preloading("""#include <stdio.h>
        #include <string.h>
        FILE *fopen64(const char *path, const char *mode);
        FILE *fopen(const char *path, const char *mode) {
            return fopen64(strcmp(path, "/proc/meminfo") ? path : "meminfo", mode);
        }""")
    results = (ROOT / "tests/released/0.1.0/results.json").read_text()
    (jb.folder / "pieces").mkdir()
    (jb.folder / "pieces/big.json").write_text(results.ljust(10_000_000))
    (jb.folder / "meminfo").write_text("MemAvailable: 62500 kB\n")
    for command in (
        "export pieces -o page",
        "report pieces/big.json -o page",
        "compare pieces pieces --markdown page",
        "run --left-rows 1 --bare --resume -o pieces/big.json",
    ):
        line = jb.refusal(*command.split(), env=env)
        assert "reading pieces/big.json needs about 70.0 MB, and 64.0 MB is available" in line
    assert not (jb.folder / "page").exists()
    assert (jb.folder / "pieces/big.json").stat().st_size == 10_000_000
    (jb.folder / "meminfo").write_text("MemAvailable: 70000 kB\n")
    assert jb("export", "pieces", env=env).count("| validated |") == 5


def files_of_at_most(size):
    """To a program, this is a disk that fills up."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_join_and_generate_refuse_what_does_not_fit(jb):
    assert "needs at least 68" in jb.refusal("generate", "--left-rows", "4M", "-o", "big", *LEAN)
    assert not (jb.folder / "big").exists()
    jb("generate", "--left-rows", "1M", "--right-rows", "1M", "--dups", "1M", "-o", "d", *LEAN)
    (jb.folder / "out.csv").write_text("earlier")
    join = ("join", "d/left", "d/right", "--on", "key", "-o", "out.csv")
    small_disk = {"preexec_fn": files_of_at_most(30_000_000)}
    assert "--memory-limit" in jb.refusal(*join, "--memory-limit", "16M", **small_disk)
    for strategy in "broadcast-hash shuffle-hash sort-merge nested-loop cartesian".split():
        # With 2^40 rows to come, a join that went on after the failure would never end.
        assert "cannot write out.csv" in jb.refusal(*join, "--strategy", strategy, **small_disk)
    less = ("join", "d/left", "d/right", "--on", "l.payload < r.payload", "--strategy", "range")
    assert "cannot write out.csv" in jb.refusal(*less, "-o", "out.csv", **small_disk)
    assert (jb.folder / "out.csv").read_text() == "earlier"


@pytest.mark.parametrize("size", [200_000, 1_500_000])
def test_a_full_disk_leaves_the_last_whole_results(jb, size):
    sweep = ("--left-rows", "1..90+1", "--right-rows", 9, "--repetitions", 40, "-o", "out.json")
    assert "cannot write out.json" in jb.refusal(
        "run", *sweep, *LEAN, preexec_fn=files_of_at_most(size)
    )
    text = (jb.folder / "out.json").read_text()
    assert len(json.loads(text)["benchmarks"]) % 44 == 0
    assert size - 70_000 < len(text) <= size
    assert not partial_files(jb)


def test_a_full_disk_or_a_signal_leaves_an_earlier_output(jb):
    jb.write(l="a\n" + "1\n" * 4000, r="b\n" + "2\n" * 4000, out="earlier")
    join = ("join", "l.csv", "r.csv", "--type", "cross", "-o", "out.csv")
    assert "cannot write out.csv" in jb.refusal(*join, preexec_fn=files_of_at_most(9999))
    assert (jb.folder / "out.csv").read_text() == "earlier"
    assert not partial_files(jb)
    with subprocess.Popen([BINARY, *join], cwd=jb.folder) as process:
        while process.poll() is None and not partial_files(jb):
            time.sleep(0.001)
        process.terminate()
    assert not partial_files(jb)
    # On a busy machine the signal may come after the last row.
    size = (jb.folder / "out.csv").stat().st_size
    assert size == 4 + 4 * 4000**2 or (size, process.returncode) == (7, -signal.SIGTERM)


def test_a_closed_pipe_ends_a_sweep_with_its_results_whole(jb):
    sweep = "run --left-rows 1..1000+1 --right-rows 9 --repetitions 20 -o out.json".split()
    with subprocess.Popen([BINARY, *sweep, *LEAN], cwd=jb.folder, stdout=subprocess.PIPE) as run:
        next(line for line in run.stdout if line.startswith(b"inner join, 40 x"))
        run.stdout.close()
    assert run.returncode == -signal.SIGPIPE
    assert len(json.loads((jb.folder / "out.json").read_text())["benchmarks"]) >= 40 * 24
    assert not partial_files(jb)


EVERY_STRATEGY = (
    *("--left-rows", "100K", "--right-rows", "40K", "--type", "full", "--match", 0.5, "--zipf", 1),
    *("--strategy", "broadcast-hash,shuffle-hash,sort-merge", "--filter", "none,bloom"),
    *("--repetitions", 1, "--memory-limit", "256M"),
)


def test_one_usable_core_and_more_threads_than_cores(jb):
    core = max(os.sched_getaffinity(0))
    for threads, expected in (((), 1), (("--threads", 9), 9)):
        results = jb.results(
            *EVERY_STRATEGY, *threads, preexec_fn=lambda: os.sched_setaffinity(0, {core})
        )
        assert results["context"]["pinning"] == [core]
        assert [(r["case"]["threads"], r["validated"]) for r in results["benchmarks"]] == [
            (expected, True)
        ] * 6


@pytest.mark.parametrize(
    ("cpuinfo", "model"),
    [
        ("CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n", "AArch64 implementer 0x41 part 0xd0c"),
        ("", "unknown CPU"),
    ],
)
def test_a_processor_with_no_name(jb, cpuinfo, model):
    (jb.folder / "cpuinfo").write_text(f"processor\t: 0\n{cpuinfo}")
    env = jb.preloading("""#include <string.h>
        void *fopen64(const char *path, const char *mode);
        void *fopen(const char *path, const char *mode) {
            return fopen64(strcmp(path, "/proc/cpuinfo") ? path : "cpuinfo", mode);
        }""")
    tiny = ("--left-rows", 9, "--right-rows", 3, "--bare")
    results = jb.results(*tiny, env={**env, "HWLOC_SYNTHETIC": "package:1 core:1 pu:1"})
    assert results["context"]["topology"]["model"] == model


@pytest.mark.parametrize(
    ("synthetic", "counts", "pinning"),
    [
        ("package:2 [numa(memory=4GiB)] l3:1 l2:3 core:1 pu:2", (2, 2, 6, 12), [0, 2, 4, 6, 8, 10]),
        (
            "package:4 [numa(memory=4GiB)] l3:2(size=2MiB) core:1 pu:4",
            (4, 4, 8, 32),
            list(range(0, 32, 4)),
        ),
        ("pu:3", (1, 1, 3, 3), [0, 1, 2]),
    ],
)
def test_other_topologies(jb, synthetic, counts, pinning):
    env = {**os.environ, "HWLOC_SYNTHETIC": synthetic}
    results = jb.results(*EVERY_STRATEGY, "--pin", "spread,compact", env=env)
    topology = results["context"]["topology"]
    assert (
        tuple(topology[k] for k in ("packages", "numa_nodes", "cores", "hardware_threads"))
        == counts
    )
    assert results["context"]["pinning"] == pinning
    assert [(r["case"]["threads"], r["validated"]) for r in results["benchmarks"]] == [
        (counts[2], True)
    ] * 12
