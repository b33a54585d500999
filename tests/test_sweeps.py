"""Sweeps: their order, repetitions, saving, resuming, shards and exports."""

import csv
import ctypes
import json
import os
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter
from itertools import groupby

import pytest
from browser import read
from conftest import BINARY, ROOT

# A low limit also shortens the measuring of the ceilings.
LEAN = ("--memory-limit", "64M")
SMALL = ("--left-rows", 3000, "--right-rows", 1000, *LEAN)
COMPARE_PY = "/usr/share/benchmark/compare.py"
UNFINISHED = "unfinished work: {} did not reach its end, so some cases may be absent"


pytestmark = pytest.mark.usefixtures("no_opencl")


def load(path):
    return json.loads(path.read_text())


def names(results):
    return [row["name"] for row in results["benchmarks"] if row.get("repetition_index") == 0]


def listing(jb, *arguments, **options):
    return [line.split("\t") for line in jb("run", *arguments, "--list", **options).splitlines()]


def flags_of(line):
    words = line[1].split()
    return dict(zip(words[::2], words[1::2], strict=True))


def write_suite(jb, *cases, **top):
    (jb.folder / "suite.json").write_text(json.dumps({**top, "cases": cases}))
    return "suite.json"


def test_full_holds_the_other_suites(jb):
    def cases(suite):
        return {flags for _, flags, *_ in listing(jb, suite)}

    full = cases("full")
    for suite in ("sizes", "skew", "selectivity", "types", "threads", "isa"):
        assert set() < cases(suite) < full


def test_selectivity_is_a_whole_grid_on_the_sizes(jb):
    plain = [f for f in map(flags_of, listing(jb, "selectivity")) if "--filter" not in f]
    cells = Counter((f["--right-rows"], f.get("--match")) for f in plain)
    sizes = {f["--right-rows"] for f in map(flags_of, listing(jb, "sizes"))}
    assert (len(cells), set(cells.values())) == (8 * 5, {3})
    assert {size for size, _ in cells} < sizes


def test_every_case_of_full_can_run(jb):
    results = jb.results(
        "full",
        "--left-rows",
        60,
        "--right-rows",
        40,
        "--backend",
        "cpu",
        "--threads",
        1,
        "--repetitions",
        1,
        *LEAN,
    )
    assert len(results["benchmarks"]) > 100
    assert not results["skipped"]


@pytest.mark.parametrize(("cores", "expected"), [(4, [1, 2, 4]), (6, [1, 2, 4, 6])])
def test_the_threads_suite_stops_at_the_machine(jb, cores, expected):
    env = {**os.environ, "HWLOC_SYNTHETIC": f"core:{cores} pu:1"}
    results = jb.results("threads", *SMALL, "--repetitions", 1, env=env)
    assert [r["case"]["threads"] for r in results["benchmarks"] if r["label"] == "band"] == expected
    assert {row["case"]["threads"] for row in results["skipped"]} == {8, 16, 32, 64, 128}


def test_cases_that_share_tables_and_queries_run_together(jb):
    suite = write_suite(
        jb,
        {"name": "a", "seed": [1, 2], "type": ["semi", "anti"], "strategy": "sort-merge"},
        {"name": "b", "seed": [2, 1], "type": "semi", "strategy": "shuffle-hash"},
    )
    rows = jb.timed(suite, *SMALL)
    assert [(row["case"]["seed"], row["case"]["type"], row["label"]) for row in rows] == [
        (seed, *rest) for seed in (1, 2) for rest in (("semi", "a"), ("semi", "b"), ("anti", "a"))
    ]


def test_the_list_estimates_time_and_memory(jb):
    axes = ("--left-rows", "2M,1G", "--right-rows", "512K", "--strategy", "shuffle-hash")
    fitting, huge = listing(jb, *axes, "--memory-limit", "200M")
    (row,) = jb.timed(*fitting[1].split(), "--memory-limit", "200M")
    assert fitting[2].endswith(" s")
    assert float(fitting[3].removesuffix(" MB")) * 1e6 == pytest.approx(
        row["input_bytes"] + row["peak_bytes"], rel=0.3
    )
    assert (huge[2], huge[3][-2:]) == ("skipped", "GB")


def test_the_list_skips_long_loops_and_its_flags_run_the_case(jb):
    loops = ("--strategy", "nested-loop", "--left-rows", "1K,1025", "--right-rows", "1K")
    assert [line[2][-1] for line in listing(jb, *loops, "--max-pairs", "1M")] == ["s", "d"]
    jb.write(l="k\tit's\n1\t2\n", r="k\n1\n")
    own = ("--left", "l.csv", "--right", "r.csv", "--delimiter", "\t", "--text", "it's")
    plugin = ("--plugin", ROOT / "build/tests/libchained.so")
    ((_, flags, _, _),) = listing(jb, *own, *plugin, "--on", "l.k =\nr.k")
    command = ["bash", "-c", f'"$0" run {flags} --bare -o out.json', BINARY]
    subprocess.run(command, cwd=jb.folder, check=True, stdout=subprocess.DEVNULL)
    row = load(jb.folder / "out.json")["benchmarks"][0]
    assert (row["case"]["on"], row["case"]["strategy"], row["rows"]) == ("l.k =\nr.k", "chained", 1)


def test_a_long_suite_takes_little_memory_and_loses_its_repeats(jb):
    cases = [{"seed": seed % 20000, "match": ["0.7%", 0.007]} for seed in range(30000)]
    lines = listing(jb, write_suite(jb, *cases), *LEAN)
    assert [flags_of(line).get("--seed", "1") for line in lines] == list(map(str, range(20000)))


def test_a_long_sweep_is_saved_whole_as_csv(jb):
    jb(
        "run",
        "--left-rows",
        "1..300+1",
        "--right-rows",
        3,
        "--repetitions",
        1,
        "--bare",
        "-o",
        "a.csv",
    )
    records = csv.DictReader((jb.folder / "a.csv").read_text().splitlines())
    assert [int(record["rows"]) for record in records] == list(range(1, 301))


@pytest.mark.parametrize("bare", [False, True])
def test_a_floor_is_shown_only_if_it_was_measured(jb, bare):
    shown = jb("run", *SMALL, "--repetitions", 1, "-o", "out.json", *["--bare"] * bare)
    (floor,) = (line.split()[-3] for line in shown.splitlines() if line.endswith("yes"))
    assert (floor == "-") if bare else floor.endswith("%")
    assert not (bare and "ceilings" in shown)
    jb("export", "out.json", "-o", "out.csv")
    assert ("floor_time" in (jb.folder / "out.csv").read_text()) != bare
    jb("report", "out.json", "-o", "page.html")
    assert ("Floor" in read(jb.folder / "page.html", heads="texts('#cases th')")["heads"]) != bare


def test_google_benchmarks_variables_change_nothing(jb):
    settings = {"OUT": "kept", "LIST_TESTS": "1", "MIN_WARMUP_TIME": "0.01"}
    env = {**os.environ, **{f"BENCHMARK_{name}": value for name, value in settings.items()}}
    (jb.folder / "kept").write_text("mine")
    assert len(jb.results(*SMALL, "--repetitions", 3, env=env)["benchmarks"]) == 3 + 4
    assert (jb.folder / "kept").read_text() == "mine"


def test_a_processor_clock_too_coarse_to_move(jb):
    source = """#include <time.h>
        #include <unistd.h>
        #include <sys/syscall.h>
        int clock_gettime(clockid_t clock, struct timespec *now) {
            *now = (struct timespec){0};
            return clock == CLOCK_PROCESS_CPUTIME_ID ? 0 : syscall(SYS_clock_gettime, clock, now);
        }"""
    results = jb.results(*SMALL, "--repetitions", 3, env=jb.preloading(source))
    assert [row["cpu_time"] for row in results["benchmarks"]] == [0] * (3 + 4)


def test_repetitions_go_on_until_the_spread_is_small(jb):
    tiny = ("--left-rows", "1..8+1", "--right-rows", 3, *LEAN)
    rows = jb.results(*tiny, "--time-budget", 1000)["benchmarks"]
    for _, case in groupby(rows, lambda row: row["run_name"]):
        *repetitions, mean, median, deviation, variation = case
        times = [row["real_time"] for row in repetitions]
        low, middle, high = statistics.quantiles(times, method="inclusive")
        spread = (high - low) / middle
        assert [row["repetition_index"] for row in repetitions] == list(range(len(times)))
        assert {row["repetitions"] for row in repetitions} == {len(times), mean["iterations"]}
        assert [row["real_time"] for row in (mean, median, deviation, variation)] == pytest.approx(
            [m := statistics.mean(times), middle, s := statistics.stdev(times), s / m], rel=1e-4
        )
        if spread != pytest.approx(0.05):
            assert {row["unstable"] for row in repetitions} == {spread > 0.05}
            assert len(times) == 101 or spread < 0.05
    assert max(r["repetitions"] for r in jb.results(*tiny, "--time-budget", 0)["benchmarks"]) <= 51


def test_counters_are_there_if_the_kernel_allows(jb):
    libc, number = ctypes.CDLL(None), {"x86_64": 298, "aarch64": 241}[os.uname().machine]
    # A software event, in user space: type and size, config, three unused words, flags.
    event = (ctypes.c_uint64 * 8)(1 | 64 << 32, 2, 0, 0, 0, 0b1100000)
    descriptor = libc.syscall(number, event, 0, -1, -1, ctypes.c_ulong(0))
    (row,) = jb.timed(*SMALL)
    assert ("page_faults" in row.get("counters", {})) == (descriptor >= 0)
    assert row.get("counters", {}).get("instructions", 3000) >= 3000
    if descriptor >= 0:
        os.close(descriptor)


def test_warnings_of_load_and_huge_pages(jb):
    core = min(os.sched_getaffinity(0))

    def one_core_and_small_pages():
        os.sched_setaffinity(0, {core})
        assert ctypes.CDLL(None).prctl(41, 1, 0, 0, 0) == 0  # PR_SET_THP_DISABLE

    spin = [sys.executable, "-c", "print(flush=True)\nwhile True: pass"]
    with subprocess.Popen(spin, stdout=subprocess.PIPE, preexec_fn=one_core_and_small_pages) as hog:
        try:
            hog.stdout.readline()
            shown = jb(
                "run",
                "--left-rows",
                "1M",
                "--repetitions",
                20,
                "-o",
                "out.json",
                *LEAN,
                preexec_fn=one_core_and_small_pages,
            )
        finally:
            hog.kill()
    context = load(jb.folder / "out.json")["context"]
    assert (context["huge_pages"], context["topology"]["cores"]) == ("never", 1)
    assert {"load", "huge pages"} <= {warning.split(":")[0] for warning in context["warnings"]}
    assert all(f"warning: {warning}\n" in shown for warning in context["warnings"])


def test_google_benchmarks_compare_reads_our_files(jb):
    medians = []
    for name in ("old.json", "new.json"):
        jb("run", *SMALL, "--type", "semi,left", "--repetitions", 9, "--out", name)
        rows = load(jb.folder / name)["benchmarks"]
        medians.append({r["name"]: r["real_time"] for r in rows if r["name"].endswith("_median")})
    command = [
        sys.executable,
        "-B",
        COMPARE_PY,
        "-d",
        "diff.json",
        "benchmarks",
        "old.json",
        "new.json",
    ]
    subprocess.run(command, cwd=jb.folder, check=True, stdout=subprocess.DEVNULL)
    differences = {entry["name"]: entry for entry in load(jb.folder / "diff.json")}
    assert len(medians[0]) == 2
    for name, old in medians[0].items():
        change = differences[name]["measurements"][0]["time"]
        assert change == pytest.approx(medians[1][name] / old - 1)
        assert differences[name.removesuffix("_median")]["utest"]["have_optimal_repetitions"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGSEGV, signal.SIGKILL])
def test_an_ended_sweep_loses_no_case_and_resumes(jb, ending):
    """The last case is too long to finish, and shares its query with the one before."""
    slow = {"left-rows": "64K", "right-rows": "64K", "backend": "scalar"}
    quick = ({"left-rows": 10, "seed": "1..12+1"}, {**slow, "strategy": "sort-merge"})
    options = ("--repetitions", "60", "--out", "out.json", *LEAN)
    command = [BINARY, "run", write_suite(jb, *quick, {**slow, "strategy": "cartesian"}), *options]
    path = jb.folder / "out.json"
    with subprocess.Popen(
        command,
        cwd=jb.folder,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while run.poll() is None and not (path.exists() and b"sort-merge" in path.read_bytes()):
            time.sleep(0.02)
        run.send_signal(ending)
    assert run.returncode == -ending
    assert ending == signal.SIGKILL or not list(jb.folder.glob("*.partial"))
    before = load(path)
    assert len(names(before)) == 13
    assert notes(jb, "export", "out.json") == [f"out.json has {UNFINISHED.format('the run')}"]
    suite = write_suite(jb, *quick, {"left-rows": 7})
    shown = jb("run", suite, *options, "--resume")
    assert "13 of 14 cases are done" in shown
    assert shown.endswith("14 validated, 0 wrong, 0 skipped\n")
    after = load(path)
    assert after["benchmarks"][: len(before["benchmarks"])] == before["benchmarks"]
    assert len(set(names(after))) == len(names(after)) == 14
    assert "unfinished" not in shown
    assert notes(jb, "export", "out.json") == []


def test_resume_retries_skips_and_refuses_other_runs(jb):
    sweep = ("run", *SMALL, "--strategy", "auto,nested-loop", "--resume", "--out", "out.json")
    path = jb.folder / "out.json"
    for _ in range(2):
        jb(*sweep, "--max-pairs", "1M")
        assert (len(names(load(path))), len(load(path)["skipped"])) == (1, 1)
    jb(*sweep)
    results = load(path)
    assert (len(names(results)), results["skipped"]) == (2, [])
    assert "another shard" in jb.refusal(*sweep, "--shard", "1/2")
    results["benchmarks"][0]["validated"] = False
    path.write_text(json.dumps(results))
    assert jb.call(*sweep).returncode == 1
    results["context"]["topology"]["model"] = "abacus"
    path.write_text(json.dumps(results))
    assert "another processor" in jb.refusal(*sweep)
    assert load(path) == results


def test_shards_divide_a_suite_alike_on_any_machine(jb):
    def tables(line):
        return line[1].split(" --type")[0].split(" --condition")[0]

    shards = [listing(jb, "selectivity", "--shard", f"{i}/3") for i in (1, 2, 3)]
    whole = listing(jb, "selectivity")
    assert sorted(line[1] for shard in shards for line in shard) == sorted(x[1] for x in whole)
    assert sum(len(set(map(tables, shard))) for shard in shards) == len(set(map(tables, whole)))
    assert all(len(shard) > len(whole) / 4 for shard in shards)
    other = {**os.environ, "HWLOC_SYNTHETIC": "package:2 core:24 pu:2"}
    elsewhere = listing(jb, "selectivity", "--shard", "2/3", *LEAN, env=other)
    assert [line[1] for line in elsewhere] == [line[1] for line in shards[1]]


def test_the_slurm_script_with_more_shards_than_tables(jb):
    def task(number, **changes):
        array = {"ID": number, "MIN": 1, "MAX": 3, "COUNT": 3, **changes}
        env = {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in array.items()}
        command = [ROOT / "scripts" / "slurm-sweep", "the pieces", *SMALL, "--seed", "1,2"]
        return subprocess.run(
            [*map(str, command), "--type", "semi,anti"],
            cwd=jb.folder,
            env={**os.environ, **env, "JOINBENCH": str(BINARY)},
            capture_output=True,
        ).returncode

    assert [task(number) for number in (1, 2, 3, 1)] == [0] * 4
    assert task(0, MIN=0, MAX=2) == 2
    pieces = [load(path) for path in sorted((jb.folder / "the pieces").iterdir())]
    assert [(p["context"]["shard"], len(names(p))) for p in pieces] == [
        ("1/3", 2),
        ("2/3", 2),
        ("3/3", 0),
    ]
    jb("export", "the pieces", "-o", "whole.json")
    assert names(load(jb.folder / "whole.json")) == names(pieces[0]) + names(pieces[1])


def write_shards(jb, folder, *shards):
    """Each has one case of its own."""
    (jb.folder / folder).mkdir(exist_ok=True)
    for shard in shards:
        row = {"run_name": str(shard), "case": {}, "validated": True, "real_time": 1}
        results = {"context": {"format": 1, "shard": shard}, "benchmarks": [row], "skipped": []}
        (jb.folder / folder / f"{shard}.json".replace("/", "-")).write_text(json.dumps(results))


def notes(jb, *arguments):
    done = jb.call(*arguments)
    assert done.returncode == 0
    return [line.removeprefix("joinbench: note: ") for line in done.stderr.decode().splitlines()]


@pytest.mark.parametrize(
    ("shards", "missing"),
    [
        (["1/2", "2/2"], None),
        ([None, 7, "x", "1/99999999999"], None),
        (["2/3", "3/3"], "1 of 3"),
        (["1/12", "3/12", "10/12"], "2,4-9,11-12 of 12"),
        (["1/2", "1/3", "2/3"], "2 of 2 and 3 of 3"),
        ([f"{i}/80" for i in range(2, 81, 2)], ",".join(map(str, range(1, 64, 2))) + ",... of 80"),
    ],
)
def test_missing_shards_are_named(jb, shards, missing):
    write_shards(jb, "p", *shards)
    said = [f"p has missing shards: {missing}, so some cases may be absent"] if missing else []
    assert notes(jb, "export", "p") == notes(jb, "report", "p", "-o", "page.html") == said
    assert notes(jb, "compare", "p", "p") == 2 * said


def test_a_missing_shard_is_remembered_until_it_comes(jb):
    write_shards(jb, "p", "1/3", "3/3")
    write_shards(jb, "later", "2/3")
    warning = "missing shards: 2 of 3, so some cases may be absent"
    jb("export", "p", "-o", "later/0.json")
    assert warning in jb("export", "later/0.json")
    jb("report", "p", "-o", "page.html")
    assert read(jb.folder / "page.html", top="texts('#alerts li')")["top"] == [f"{warning} (p)"]
    assert notes(jb, "export", "later", "-o", "whole.json") == []
    context = load(jb.folder / "whole.json")["context"]
    assert (sorted(context["shards"]), context["warnings"]) == (["1/3", "2/3", "3/3"], [])
    assert notes(jb, "export", "p/1-3.json") == []


def test_a_folder_keeps_one_warning_on_each_subject_of_any_shard(jb):
    write_shards(jb, "p", "1/3", "2/3", "3/3")
    for number, warnings in enumerate([[], ["load: 20%"], ["load: 30%", "governor: slow"]], 1):
        path = jb.folder / f"p/{number}-3.json"
        piece = load(path)
        piece["context"]["warnings"] = warnings
        path.write_text(json.dumps(piece))
    jb("export", "p", "-o", "whole.json")
    assert load(jb.folder / "whole.json")["context"]["warnings"] == ["load: 20%", "governor: slow"]


def test_a_shard_that_stopped_is_named_until_it_is_resumed(jb):
    def shard(number):
        sweep = ("--left-rows", "1..6+1", "--right-rows", 3, "--repetitions", 1, "--bare")
        return "run", *sweep, "--shard", f"{number}/3", "--resume", "-o", f"p/{number}.json"

    (jb.folder / "p").mkdir()
    jb(*shard(2))
    one_save = jb.preloading("""#include <signal.h>
        #include <stdio.h>
        #include <fcntl.h>
        int rename(const char *from, const char *to) {
            renameat(AT_FDCWD, from, AT_FDCWD, to);
            return raise(SIGKILL);
        }""")
    for number in (1, 3):
        assert jb.call(*shard(number), env=one_save).returncode == -signal.SIGKILL
    said = [f"p has {UNFINISHED.format(f'shard {number}/3')}" for number in (1, 3)]
    assert notes(jb, "report", "p", "-o", "page.html") == said
    assert notes(jb, "compare", "p", "p") == 2 * said
    assert notes(jb, "export", "p", "-o", "whole.json") == said
    assert len(notes(jb, "export", "whole.json")) == 2
    jb(*shard(1))
    assert notes(jb, "export", "p") == said[1:]
    jb(*shard(3))
    assert notes(jb, "export", "p") == []


def test_exports_keep_the_figures_and_text_stays_text(jb):
    labels = ['=1+"2",3', " @x\n|<b>[a](http://b)", "1-2", "plain"]
    cases = [{"name": label, "seed": seed} for seed, label in enumerate(labels)]
    sweep = (write_suite(jb, *cases), *SMALL, "--type", "semi", "--strategy", "auto,cartesian")
    rows = jb.results(*sweep, "--repetitions", 4)["benchmarks"]
    jb("export", "out.json", "-o", "saved.csv")
    jb("run", *sweep, "--repetitions", 1, "--out", "direct.CSV")
    for name in ("direct.CSV", "saved.csv"):
        with (jb.folder / name).open(newline="") as file:
            records = list(csv.reader(file))
        records = [dict(zip(records[0], record, strict=True)) for record in records[1:]]
        assert [r["label"] for r in records] == [*(f"'{x}" for x in labels[:3]), "plain"] * 2
        assert [(r["status"], r["rows"]) for r in records] == [("validated", "3000")] * 4 + [
            ("skipped", "")
        ] * 4
    assert [float(r["median_ms"]) for r in records[:4]] == pytest.approx(
        [row["real_time"] for row in rows if row["name"].endswith("_median")]
    )
    table = [line for line in jb("export", "out.json").splitlines() if line.startswith("|")]
    assert len(table) == 2 + 8
    assert len({line.replace("\\|", "").count("|") for line in table}) == 1
    assert table[0].startswith("| label | seed | strategy | filter | status |")
    assert table[3].startswith(r"|  \@x \|\<b\>\[a\](http\://b) | 1 |")
    assert "--overwrite" in jb.refusal("export", "out.json", "-o", "saved.csv")


REFUSALS = {
    "run --shard 2": "takes I/N",
    "run --shard 0/2": "from 1 to 2",
    "run --shard 3/2": "from 1 to 2",
    "run --resume": "--out FILE.json",
    "run --resume --out a.csv": "--out FILE.json",
    "run --resume --overwrite --out a.json": "give one",
    "run --resume --out cut.json --memory-limit 64M": "cut.json is cut short",
    "run --memory-limit 8": "--memory-limit: 8 is not",
    "run --left-rows 1..1024+1 --seed 1..64+1 --repetitions 10000": "need about 3.28 TB of memory",
    "run --time-budget soon": "not a number",
    "export cut.json": "cut.json is cut short",
}


@pytest.mark.parametrize("command", REFUSALS)
def test_refusal(jb, command):
    (jb.folder / "cut.json").write_text('{"context": {')
    assert REFUSALS[command] in jb.refusal(*command.split())
