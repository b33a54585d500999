"""Files that each release saved, in released/VERSION, still open whole. They are never edited.

results.json is `run suite.json --repetitions 2`, tables/ is from `generate`, and joined.csv is the
full join of those tables.
"""

import csv
import json
import shutil

import pytest
from browser import read
from conftest import ROOT


@pytest.fixture(params=sorted((ROOT / "tests/released").iterdir()), ids=lambda path: path.name)
def saved(request, jb):
    shutil.copytree(request.param, jb.folder, dirs_exist_ok=True)
    return json.loads((jb.folder / "results.json").read_text())


def aggregates(results, name="median"):
    return [row for row in results["benchmarks"] if row.get("aggregate_name") == name]


def test_compare_has_every_case(jb, saved):
    jb("compare", "results.json", "results.json", "--junit", "s.xml")
    junit = (jb.folder / "s.xml").read_text()
    assert junit.count("<testcase") == len(aggregates(saved)) + len(saved["skipped"]) == 6
    assert all(f'name="{row["run_name"]}"' in junit for row in aggregates(saved))
    assert junit.count("change +0.0%, memory +0.0%</system-out>") == len(aggregates(saved))


def test_export_loses_nothing(jb, saved):
    jb("export", "results.json", "-o", "copy.json")
    assert json.loads((jb.folder / "copy.json").read_text()) == saved
    jb("export", "results.json", "-o", "table.csv")
    records = list(csv.DictReader((jb.folder / "table.csv").read_text().splitlines()))
    timed = [record for record in records if record["status"] == "validated"]
    assert [(r["name"], r["label"], float(r["median_ms"])) for r in timed] == [
        (row["run_name"], row["label"], pytest.approx(row["real_time"]))
        for row in aggregates(saved)
    ]
    assert [r["reason"] for r in records[len(timed) :]] == [s["reason"] for s in saved["skipped"]]


def test_the_report_shows_every_case(jb, saved):
    jb("report", "results.json", "-o", "page.html")
    seen = read(jb.folder / "page.html", cases="rows('#cases')", skipped="rows('#skipped')")
    assert [row[0].split()[0] for row in seen["cases"]] == [r["label"] for r in aggregates(saved)]
    assert [row[-1] for row in seen["skipped"]] == [row["reason"] for row in saved["skipped"]]


def test_the_suite_gives_the_same_cases_and_answers_and_resumes(jb, saved):
    def answers(results):
        rows = [row for row in results["benchmarks"] if row["run_type"] == "iteration"]
        return {row["name"]: (row["label"], row["rows"], row["sums"]) for row in rows}

    now = jb.results("suite.json", "--bare")
    assert answers(now) == answers(saved)
    resume = ("run", "suite.json", "--bare", "--resume", "--out", "results.json")
    # Only the build and the machine that began a sweep may go on with it.
    (jb.folder / "results.json").write_text(json.dumps({**saved, "context": now["context"]}))
    assert "5 of 6 cases are done" in jb(*resume)
    resumed = json.loads((jb.folder / "results.json").read_text())
    assert resumed["benchmarks"] == saved["benchmarks"]
    assert [row["name"] for row in resumed["skipped"]] == [row["name"] for row in saved["skipped"]]


@pytest.mark.usefixtures("saved")
def test_column_folders_give_the_same_join(jb):
    joined = jb("join", "tables/left", "tables/right", "--on", "key", "--type", "full")
    assert sorted(joined.splitlines()) == sorted(
        (jb.folder / "joined.csv").read_text().splitlines()
    )
