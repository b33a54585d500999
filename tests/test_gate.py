"""`compare` on made-up result files, and `gate` on stand-ins that report made-up times."""

import json
import os
import shutil
import signal
import subprocess
import xml.etree.ElementTree as ET

import pytest
from conftest import BINARY, ROOT

MACHINE = {"format": 1, "version": "1", "commit": "abc", "topology": {"model": "Z", "cores": 2}}
SUMMARIES = ("--markdown", "s.md", "--junit", "s.xml")
SMALL = ("--left-rows", 100, "--right-rows", 10, "--threads", 1)


def case(seed, ms=1.0, repetitions=5, **fields):
    """The rows of one case. With no time, its result is wrong."""
    row = {"run_name": f"seed:{seed}", "case": {}, "validated": bool(ms), "peak_bytes": 1 << 20}
    return [{**row, "real_time": ms * (1 + i / 1000), **fields} for i in range(repetitions)]


def save(path, *cases, skipped=(), **context):
    rows = [row for rows in cases for row in rows]
    path.write_text(
        json.dumps({"context": {**MACHINE, **context}, "benchmarks": rows, "skipped": skipped})
    )


def verdicts(done):
    """Each line of the table, in words, by its case's seed."""
    lines = [line.split() for line in done.stdout.decode().splitlines() if "  seed:" in line]
    return {int(w[5:]): words for words in lines for w in words if w.startswith("seed:")}


def outcomes(done):
    return {seed: words[0] for seed, words in verdicts(done).items()}


def compare(jb, old, new, *arguments, **context):
    save(jb.folder / "old.json", *old)
    save(jb.folder / "new.json", *new, **context)
    return jb.call("compare", "old.json", "new.json", *arguments)


def test_compare_gives_each_change_and_their_mean(jb):
    old = [case(1), case(2), case(3), case(4), case(5, repetitions=3)]
    new = [case(1, 1.02), case(2, 2), case(3, 0.25), case(6), case(5, 2 / 1.02, 3)]
    done = compare(jb, old, new)
    assert (done.returncode, done.stderr) == (1, b"")
    assert outcomes(done) == {
        1: "same",
        2: "regressed",
        3: "improved",
        4: "missing",
        5: "inconclusive",
        6: "new",
    }
    assert " ".join(verdicts(done)[2][1:10]) == "1.00 ms 2.00 ms +100.0% +99.2% to +100.8% +0.0%"
    assert b"in 4 cases: +0.0%" in done.stdout
    assert b"differs" not in done.stdout
    assert compare(jb, old, new, "--margin", "150%").returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "outcome", "status"),
    [
        (case(1), case(1, 0), "wrong", 1),
        (case(1, 0), case(1), "new", 0),
        (case(1), case(1, peak_bytes=2 << 20), "regressed", 1),
        (case(1, peak_bytes=0), case(1, peak_bytes=999), "same", 0),
    ],
)
def test_compare_judges_results_and_memory(jb, old, new, outcome, status):
    done = compare(jb, [old, case(2)], [new, case(2)])
    assert (outcomes(done)[1], done.returncode) == (outcome, status)


def test_other_hardware_is_slower_but_has_not_regressed(jb):
    done = compare(jb, [case(1)], [case(1, 2)], topology={"model": "Y", "cores": 4})
    assert (outcomes(done), done.returncode) == ({1: "slower"}, 0)
    assert b"The hardware differs" in done.stdout
    assert b"CPU Y, was Z; cores 4, was 2." in done.stdout


def test_another_engine_is_named(jb):
    peer = [case(1, 8, peak_bytes=None, rows=3)]
    done = compare(jb, [case(1, rows=2)], peer, engine={"name": "DuckDB", "version": "9"})
    assert (outcomes(done), done.returncode) == ({1: "slower"}, 0)
    assert b"old: joinbench 1 at abc (old.json)\nnew: DuckDB 9 (new.json)" in done.stdout
    assert verdicts(done)[1][5:10] == ["8.00x", "7.98x", "to", "8.02x", "-"]
    assert b"the outputs differ" in done.stdout


def test_summaries_keep_text_as_text(jb):
    label = '<b>&"|*x*\x1b\n\uffffé a://b'
    new = [case(1), case(2, 2, label=label), case(3, repetitions=1)]
    done = compare(jb, [case(1), case(2), case(3)], new, *SUMMARIES)
    assert b"\x1b" not in done.stdout
    markdown = (jb.folder / "s.md").read_text()
    assert markdown.startswith("## joinbench compare: failed\n")
    assert '---|\n| \\<b\\>\\&"\\|\\*x\\*  ?é a\\://b | **regressed** | 1.00 ms |' in markdown
    (suite,) = ET.parse(jb.folder / "s.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert [test[0].tag for test in suite] == ["system-out", "failure", "skipped"]
    assert suite[1][1].text.startswith('<b>&"|*x*  ?é a://b: regressed')
    assert "s.md exists" in jb.refusal("compare", "old.json", "old.json", *SUMMARIES)
    assert (jb.folder / "s.md").read_text() == markdown
    jb("compare", "old.json", "old.json", *SUMMARIES, "--overwrite")
    assert "passed" in (jb.folder / "s.md").read_text()


def stand_in(jb, name, *cases, first="", skipped=()):
    """A program that logs its calls, runs `first`, and reports the case of --seed, or all."""
    save(jb.folder / f"{name}-all", *cases, skipped=skipped)
    for rows in cases:
        save(jb.folder / f"{name}-{rows[0]['run_name'][5:]}", rows)
    (jb.folder / name).write_text(f"""#!/bin/sh
arguments="$*" seed=all
while [ $# -gt 0 ]; do
    case $1 in --out) out=$2 ;; --seed) seed=$2 ;; esac
    shift
done
echo "{name} $seed $arguments" >>calls
{first}
read -r results <{name}-$seed
printf %s "$results" >"$out"
""")
    (jb.folder / name).chmod(0o755)


def gate(jb, *arguments, **options):
    return jb.call("gate", "--baseline", "./old", "--candidate", "./new", *arguments, **options)


def calls(jb):
    return [line.split() for line in (jb.folder / "calls").read_text().splitlines()]


def test_gate_confirms_changes_in_randomised_pairs(jb):
    stand_in(jb, "old", case(1), case(2), case(3), case(4))
    stand_in(jb, "new", case(1, 1.04), case(2, 1.1), case(3, 0.5), case(4, peak_bytes=2 << 20))
    (jb.folder / "scratch").mkdir()
    done = gate(jb, *SUMMARIES, env={**os.environ, "TMPDIR": "scratch"})
    assert (done.returncode, done.stderr) == (1, b"")
    assert {seed: (w[0], w[5], w[9], w[10]) for seed, w in verdicts(done).items()} == {
        1: ("same", "+4.0%", "+0.0%", "6"),
        2: ("regressed", "+10.0%", "+0.0%", "18"),
        3: ("improved", "-50.0%", "+0.0%", "18"),
        4: ("regressed", "+0.0%", "+100.0%", "18"),
    }
    pairs = list(zip(calls(jb)[::2], calls(jb)[1::2], strict=True))
    assert pairs[0][0][-1] == "ci"
    assert all(a[0] != b[0] and a[1:] == b[1:] for a, b in pairs)
    assert {a[0] for a, _ in pairs[1:]} == {"old", "new"}
    assert ET.parse(jb.folder / "s.xml").getroot()[0].get("failures") == "2"
    assert (jb.folder / "s.md").read_text().count("**regressed**") == 2
    assert not list((jb.folder / "scratch").iterdir())


def test_new_mended_and_skipped_cases_pass(jb):
    skipped = [{"name": "seed:4", "reason": "no device"}]
    stand_in(jb, "old", case(1), case(2, 0), skipped=skipped)
    stand_in(jb, "new", case(1), case(2), case(3), skipped=skipped)
    done = gate(jb)
    assert (outcomes(done), done.returncode) == ({1: "same", 2: "new", 3: "new", 4: "skipped"}, 0)


@pytest.mark.parametrize(
    ("second", "first", "outcome", "note"),
    [
        ([], "", "vanished", "no room"),
        ([case(2, 0)], "", "wrong", ""),
        ([case(2)], '[ $seed = 2 ] && cp wrong "$out" && exit 1', "wrong", ""),
        ([case(2)], "[ $seed = 2 ] && kill -KILL $$", "crashed", "Killed"),
        ([case(2)], "[ $seed = 1 ] || kill -KILL $$", "crashed", "all cases in one process"),
        ([case(2)], "[ $seed = 2 ] && exit 0", "crashed", "it gave no results"),
        ([case(2)], "[ $seed = 2 ] && echo joinbench: no >&2 && exit 2", "vanished", "(no)"),
    ],
)
def test_a_broken_case_fails_the_gate(jb, second, first, outcome, note):
    save(jb.folder / "wrong", case(2, 0))
    stand_in(jb, "old", case(1), case(2))
    skipped = [] if second else [{"name": "seed:2", "reason": "no room"}]
    stand_in(jb, "new", case(1), *second, first=first, skipped=skipped)
    done = gate(jb)
    assert (outcomes(done), done.returncode) == ({1: "same", 2: outcome}, 1)
    assert note in done.stdout.decode()


def test_cases_vanish_with_a_candidate_that_refuses_the_suite(jb):
    stand_in(jb, "old", case(1), case(2))
    stand_in(jb, "new", first="echo joinbench: no such suite >&2; exit 2")
    done = gate(jb)
    assert (outcomes(done), done.returncode) == ({1: "vanished", 2: "vanished"}, 1)
    assert b"(no such suite)" in done.stdout


def test_samples_get_the_axes_and_every_core(jb):
    for name in ("old", "new"):
        stand_in(jb, name, case(1), first="nproc >>cores")
    done = gate(jb, "mine.json", "--left-rows", "1K..2K", "--backend", "all", "--max-pairs", "1M")
    assert done.returncode == 0
    assert all("--max-pairs=1M" in call for call in calls(jb))
    assert " ".join(calls(jb)[0][-5:]).startswith("--left-rows 1K,2K --backend all,")
    assert calls(jb)[0][-1] == "mine.json"
    assert set((jb.folder / "cores").read_text().split()) == {
        subprocess.check_output("nproc", text=True).strip()
    }


def test_samples_get_every_plugin(jb):
    plugins = [f"--plugin={ROOT}/build/tests/lib{name}.so" for name in ("chained", "pairs")]
    done = jb.call("gate", "--baseline", BINARY, *SMALL, *plugins, "--margin", 1000)
    assert (done.returncode, done.stderr) == (0, b"")
    assert [line.split()[-1] for line in done.stdout.decode().splitlines() if "%  " in line] == [
        "strategy:chained",
        "strategy:pairs",
    ]


def test_the_most_cases_that_a_sweep_may_have(jb):
    """Any step that looked through all the cases for each would not end in time."""
    skipped = [{"name": f"seed:{seed}", "reason": f"r{seed}"} for seed in range(1 << 15, 1 << 16)]
    save(jb.folder / "a.json", *(case(seed, 1, 1) for seed in range(1 << 15)), skipped=skipped)
    shown = jb("compare", "a.json", "a.json")
    assert "\n32768 inconclusive, 32768 skipped" in shown
    assert "  seed:65535 (r65535)\n" in shown
    assert jb("export", "a.json").count("\n|") == 2 + (1 << 16)
    jb("report", "a.json", "-o", "page.html")


def test_time_limits(jb):
    stand_in(jb, "new", case(1))
    arguments = ("gate", "--baseline", "./old", "--candidate", "./new")
    stand_in(jb, "old", case(1), first="sleep 1000")
    assert "stopped after 1 s" in jb.refusal(*arguments, "--timeout", 1)
    stand_in(jb, "old", case(1), first="sleep 1")
    assert "time ran out before any case" in jb.refusal(*arguments, "--seconds", 1)


def test_an_interrupt_stops_the_sample_and_leaves_nothing(jb):
    stand_in(jb, "old", case(1), first="kill -TERM $PPID; sleep 1000")
    (jb.folder / "scratch").mkdir()
    assert gate(jb, env={**os.environ, "TMPDIR": "scratch"}).returncode == -signal.SIGTERM
    assert not list((jb.folder / "scratch").iterdir())


def test_real_samples_against_a_baseline_that_claims_to_take_no_time(jb):
    (jb.folder / "old").write_text(f"""#!/bin/sh
'{BINARY}' "$@" || exit
while [ "$1" != --out ]; do shift; done
sed -i -E 's/"real_time": [^,]+/"real_time": 1e-9/g' "$2"
""")
    (jb.folder / "old").chmod(0o755)
    done = jb.call("gate", "--baseline", "./old", *SMALL, "--zipf", 0.5, "--type", "not_in")
    assert (done.returncode, done.stderr) == (1, b"")
    assert b"\n1 regressed, at" in done.stdout
    assert b"FAILED: left-rows:100/right-rows:10/zipf:0.5/type:not_in/" in done.stdout


def test_every_case_of_the_suite_ci_runs(jb):
    results = jb.results("ci", "--bare", "--repetitions", 1)
    assert (len(results["benchmarks"]), results["skipped"]) == (10, [])
    assert not results["context"].get("ceilings")
    assert not results["context"].get("devices")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare old.json", "usage"),
        ("compare old.json nowhere", "cannot read nowhere"),
        ("compare old.json other.json", "no case has a time on both sides"),
        ("compare old.json old.json --margin 0.05", "write 5% or 0.05%"),
        ("compare old.json old.json --margin nan", "not a percentage"),
        ("compare old.json old.json --junit a --markdown a", "the same file"),
        ("gate", "--baseline OLD_BINARY"),
        ("gate --baseline ./nowhere", "cannot run ./nowhere"),
        ("gate --baseline true --candidate true", "the baseline true failed: it gave no results"),
        ("gate --baseline false --candidate true", "exit status 1"),
        ("gate --baseline ./real nowhere", "neither a file nor one of the suites"),
        ("gate --baseline ./real --junit no/where.xml", "cannot write no/where.xml"),
    ],
)
def test_refusals(jb, arguments, message):
    save(jb.folder / "old.json", case(1))
    save(jb.folder / "other.json", case(2))
    (jb.folder / "real").symlink_to(BINARY)
    assert message in jb.refusal(*arguments.split())


def test_the_script_builds_and_gates_revisions(tmp_path):
    """In a repository whose `joinbench` prints its own version and its baseline's."""

    def git(*arguments):
        identity = ("-c", "user.name=t", "-c", "user.email=t@example.com")
        subprocess.run(["git", *identity, *arguments], cwd=tmp_path, check=True)

    def write_version(version):
        (tmp_path / "joinbench").write_text(
            f'#!/bin/sh\n[ $# = 0 ] || echo "$("$3")" "$4"\necho {version}\nexit 1\n'
        )
        (tmp_path / "joinbench").chmod(0o755)

    def script(*arguments):
        hook = {**os.environ, "GIT_DIR": str(tmp_path / ".git")}
        done = subprocess.run(
            [tmp_path / "scripts/gate", *arguments], capture_output=True, env=hook
        )
        return done.returncode, done.stdout.decode().split()

    (tmp_path / "scripts").mkdir()
    for name in ("gate", "setup.sh"):
        shutil.copy(ROOT / "scripts" / name, tmp_path / "scripts")
    (tmp_path / "scripts/packages").touch()
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(p NONE)\n"
        "configure_file(joinbench joinbench COPYONLY)\n"
    )
    git("init", "--quiet")
    for version in ("one", "two"):
        write_version(version)
        git("add", ".")
        git("commit", "--quiet", "--no-gpg-sign", "--message", version)
    write_version("edited")
    assert script("HEAD^..HEAD", "ci") == (1, ["one", "ci", "two"])
    assert script("HEAD", "ci") == (1, ["two", "ci", "edited"])
    assert script("nowhere") == script("HEAD..nowhere") == script() == (2, [])
    (tmp_path / "CMakeLists.txt").write_text("broken")
    assert script("HEAD") == (2, [])
