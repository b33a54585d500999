"""Where commands write: never over an input, under an honest name, and to `-`."""

import json
import os
import shutil
import xml.etree.ElementTree as ET

import pytest
from conftest import BINARY, ROOT

pytestmark = pytest.mark.usefixtures("no_opencl")

JOIN = "join l.csv r.csv --on k"
JOINED = "k,a,b\n1,x,y\n"
RUN = "run --left-rows 9 --right-rows 3 --repetitions 5 --bare"
COMPARE = "compare old.json pieces"


@pytest.fixture(autouse=True)
def inputs(jb):
    released = ROOT / "tests/released/0.1.0"
    jb.write(l="k,a\n1,x\n", r="k,b\n1,y\n")
    shutil.copytree(released / "tables", jb.folder, dirs_exist_ok=True)
    (jb.folder / "pieces").mkdir()
    for source, name in {
        released / "suite.json": "suite.json",
        ROOT / "build/tests/libchained.so": "plugin",
        shutil.which("true"): "baseline",
    }.items():
        shutil.copy(source, jb.folder / name)
    for name in ("old.json", "pieces/1.json"):
        shutil.copy(released / "results.json", jb.folder / name)


def contents(jb):
    return {path: path.is_file() and path.read_bytes() for path in jb.folder.rglob("*")}


def refuses_and_changes_nothing(jb, *arguments, **options):
    before = contents(jb)
    line = jb.refusal(*arguments, **options)
    assert contents(jb) == before
    return line


@pytest.mark.parametrize(
    ("command", "victim"),
    [
        (f"{JOIN} -o", "l.csv"),
        (f"{JOIN} -o", "r.csv"),
        (f"{JOIN} --plugin plugin --overwrite -o", "plugin"),
        ("join left right --on key --overwrite -o", "left/key.valid.npy"),
        ("run --left l.csv --right r.csv --on k --overwrite -o", "r.csv"),
        ("run --left left --right right --on key --overwrite -o", "right/key.npy"),
        ("run suite.json --overwrite -o", "suite.json"),
        ("export old.json --overwrite -o", "old.json"),
        ("export pieces --overwrite -o", "pieces/1.json"),
        ("report pieces old.json --overwrite -o", "old.json"),
        (f"{COMPARE} --overwrite --markdown", "old.json"),
        (f"{COMPARE} --overwrite --junit", "pieces/1.json"),
        ("gate --baseline ./baseline --overwrite --markdown", "baseline"),
        ("gate --baseline true --candidate baseline --overwrite --junit", "baseline"),
        ("gate --baseline true suite.json --overwrite --junit", "suite.json"),
    ],
)
def test_no_input_is_written_over(jb, command, victim):
    (jb.folder / "soft").symlink_to(victim)
    (jb.folder / "hard").hardlink_to(jb.folder / victim)
    env = {**os.environ, "PATH": f"{os.environ['PATH']}:{jb.folder}"}
    for name in (victim, jb.folder / "pieces" / ".." / victim, "soft", "hard"):
        line = refuses_and_changes_nothing(jb, *command.split(), name, env=env)
        assert "would write over an input" in line
        assert ("add --overwrite" in line) == ("--overwrite" not in command)


def test_a_table_that_comes_through_standard_input_is_an_input(jb):
    with (jb.folder / "l.csv").open() as table:
        command = "join /dev/stdin r.csv --on k -o l.csv".split()
        assert "over an input" in refuses_and_changes_nothing(jb, *command, stdin=table)


def test_two_summaries_do_not_share_a_file(jb):
    for name in ("summary", "./summary", "pieces/../summary"):
        both = ("--markdown", "summary", "--junit", name)
        assert "the same file" in refuses_and_changes_nothing(jb, *COMPARE.split(), *both)


def test_the_program_does_not_replace_itself(jb):
    copy = shutil.copy(BINARY, jb.folder / "copy")
    line = refuses_and_changes_nothing(jb, *JOIN.split(), "-o", copy, executable=copy)
    assert "joinbench itself" in line


def test_other_files_are_replaced_and_a_table_when_asked(jb):
    jb.write(other="earlier")
    for name, *flags in (("other.csv",), ("l.csv", "--overwrite")):
        jb(*JOIN.split(), "-o", name, *flags)
        assert (jb.folder / name).read_text() == JOINED
    for command, name in (
        ("export pieces", "pieces/table.csv"),
        ("run --left left --right right --on key --repetitions 1 --bare", "left/run.json"),
        (f"{RUN} --threads 1 isa", "isa"),
    ):
        (jb.folder / name).write_text("earlier")
        jb(*command.split(), "-o", name, "--overwrite")
        assert "validated" in (jb.folder / name).read_text()


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (f"{JOIN} -o", "x.parquet x.PARQUET x.csv.gz x.tsv x.json x.npy x.arrow x.parquet/"),
        (f"{RUN} -o", "x.json.zst x.html x.tsv"),
        ("export old.json -o", "x.xlsx x.tsv x.jsonl"),
        ("report old.json -o", "x.pdf x.md x.json"),
        ("generate -o", "x.parquet x.csv"),
        (f"{COMPARE} --markdown", "x.html"),
        ("gate --baseline true --junit", "x.json"),
    ],
)
def test_a_name_that_promises_another_format_is_refused(jb, command, names):
    for name in names.split():
        line = refuses_and_changes_nothing(jb, *command.split(), name)
        assert f"not .{name.strip('/').split('.')[-1]};" in line


@pytest.mark.parametrize("name", ["x", "x.CSV", "x.txt", "x.par", "x.gz.csv", "a.parquet/x", "./-"])
def test_any_other_name_is_taken(jb, name):
    (jb.folder / "a.parquet").mkdir()
    jb(*JOIN.split(), "-o", name)
    assert (jb.folder / name).read_text() == JOINED


def test_a_dash_is_standard_output_and_has_it_alone(jb):
    (jb.folder / "-").write_text("mine")
    before = contents(jb)
    assert jb(*JOIN.split(), "-o", "-") == JOINED
    assert jb("export", "old.json", "-o", "-") == jb("export", "old.json") != ""
    assert jb("report", "old.json", "-o", "-").startswith("<!doctype html>")
    run, markdown, junit = (
        jb.call(*command.split(), "-")
        for command in (f"{RUN} --out", f"{COMPARE} --markdown", f"{COMPARE} --junit")
    )
    assert [done.returncode for done in (run, markdown, junit)] == [0, 0, 0]
    assert [row["rows"] for row in json.loads(run.stdout)["benchmarks"][:5]] == [9] * 5
    assert run.stderr.endswith(b"1 validated, 0 wrong, 0 skipped\n")
    assert markdown.stdout.startswith(b"## joinbench compare")
    assert ET.fromstring(junit.stdout)[0].get("tests") == "6"
    assert b"at a margin of 5%" in junit.stderr
    assert "--out FILE.json" in jb.refusal(*RUN.split(), "--resume", "--out", "-")
    assert "needs a folder" in jb.refusal("generate", "-o", "-")
    assert contents(jb) == before
