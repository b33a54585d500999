"""Running the real binary on files in a temporary folder."""

import csv
import io
import json
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "build" / "joinbench"

KEYED = [
    ("--strategy", strategy, "--filter", runtime_filter)
    for strategy in ("broadcast-hash", "shuffle-hash", "sort-merge")
    for runtime_filter in ("none", "bloom", "semi-join")
]
LOOP = ("--strategy", "nested-loop")
CARTESIAN = ("--strategy", "cartesian")


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def complaints(done):
    lines = done.stderr.decode().splitlines()
    return [line for line in lines if not line.startswith("joinbench: note: ")]


class Joinbench:
    def __init__(self, folder):
        self.folder = folder

    def call(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300, **options}
        return subprocess.run([BINARY, *map(str, arguments)], cwd=self.folder, **options)

    def __call__(self, *arguments, **options):
        done = self.call(*arguments, **options)
        assert (done.returncode, complaints(done)) == (0, [])
        return done.stdout.decode()

    def refusal(self, *arguments, **options):
        """The one line with which it exits 2."""
        done = self.call(*arguments, **options)
        assert done.returncode == 2
        (line,) = complaints(done)
        assert line.startswith("joinbench: ")
        return line

    def write(self, **files):
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            (self.folder / f"{name}.csv").write_bytes(data)

    def preloading(self, source):
        """An environment in which this C source replaces functions of the C library."""
        library = self.folder / "preloaded.so"
        output("cc", "-shared", "-fPIC", "-xc", "-", "-o", library, input=source)
        return {**os.environ, "LD_PRELOAD": str(library)}

    def write_rows(self, **tables):
        """Each table is its header and its rows, with None for NULL."""
        for name, (header, rows) in tables.items():
            lines = (",".join("\\N" if cell is None else str(cell) for cell in row) for row in rows)
            self.write(**{name: "".join(f"{line}\n" for line in (header, *lines))})

    def join(self, *arguments):
        """The header and the bag of rows from joining l.csv with r.csv."""
        header, *rows = csv.reader(
            io.StringIO(self("join", "l.csv", "r.csv", *arguments), newline="")
        )
        return header, Counter(tuple(row or [""]) for row in rows)

    def results(self, *arguments, **options):
        self("run", *arguments, "--out", "out.json", "--overwrite", **options)
        return json.loads((self.folder / "out.json").read_text())

    def timed(self, *arguments):
        """One row for each case of a run."""
        return self.results(*arguments, "--repetitions", 1)["benchmarks"]


def bag(rows):
    return Counter(tuple("" if cell is None else str(cell) for cell in row) for row in rows)


@pytest.fixture
def jb(tmp_path):
    return Joinbench(tmp_path)


@pytest.fixture
def no_opencl(tmp_path_factory, monkeypatch):
    """Loading a driver takes time and memory."""
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path_factory.mktemp("vendors")))
