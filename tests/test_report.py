"""The report, as a browser shows it. The times are invented, so that the findings are known."""

# ruff: noqa: RUF001  (the page has multiplication signs)

import json
from itertools import product

import pytest
from browser import read, visit

K, M = 1 << 10, 1 << 20
HASHES = ("broadcast-hash", "shuffle-hash")
SECTIONS = "all('section').map((section) => section.id)"
TOPOLOGY = {"model": "Alpha", "cores": 4, "l1_bytes": 32 * K, "l2_bytes": M, "l3_bytes": 32 * M}


def case(strategy, ms, axes=None, **fields):
    """Three repetitions with the median `ms`, whose quartiles lie 1% either side of it."""
    sizes = {"left-rows": M, "right-rows": K}
    axes = {**sizes, "backend": "cpu", "threads": 4, "strategy": strategy, **(axes or {})}
    name = "/".join(f"{axis}:{value}" for axis, value in axes.items())
    rows = axes["left-rows"] + axes["right-rows"]
    return [
        {
            "name": name,
            "run_name": name,
            "case": axes,
            "validated": True,
            "real_time": ms * factor,
            "items_per_second": 1000 * rows / (ms * factor),
            "input_bytes": 16 * rows,
            "chosen": {"strategy": strategy},
            **fields,
        }
        for factor in (1.02, 0.98, 1)
    ]


def save(jb, path, cases, skipped=(), **context):
    context = {"format": 1, "topology": TOPOLOGY, "isas": ["scalar", "avx2"], **context}
    rows = [row for repetitions in cases for row in repetitions]
    results = {"context": context, "benchmarks": rows, "skipped": list(skipped)}
    (jb.folder / path).write_text(json.dumps(results))
    return path


def report(jb, *paths):
    jb("report", *paths, "-o", "page.html")
    return jb.folder / "page.html"


def test_a_real_run_of_one_case_has_only_the_sections_with_data(jb):
    jb.timed("--left-rows", "4K", "--right-rows", 100, "--strategy", "sort-merge")
    page = report(jb, "out.json")
    seen = read(
        page,
        sections=SECTIONS,
        links="all('[href], [src]').map((node) => node.getAttribute('href'))",
        findings="rows('#findings')",
        text="words(document.body)",
        licence="all('footer')[0].textContent",
    )
    assert seen["sections"] == ["findings", "phases", "floor", "cases", "machines"]
    assert seen["links"] == [f"#{section}" for section in seen["sections"]]
    assert [row[:2] for row in seen["findings"]] == [["inner 4K × 100", "sort-merge"]]
    assert not any(word in seen["text"] for word in ("NaN", "undefined", "null", "false"))
    assert "Permission is hereby granted" in seen["licence"]
    assert "Chart.js Contributors\n * Released under the MIT License" in page.read_text()


def test_errors_and_requests_would_be_noticed(jb):
    page = report(jb, save(jb, "a.json", [case("auto", 1)]))
    page.write_text(page.read_text() + "<img src=beside.png><script>absent()</script>")
    _, console = visit(page)
    assert any("absent is not defined" in line for line in console)
    assert any("beside.png" in line and "Content Security Policy" in line for line in console)


def test_findings_compare_like_with_like(jb):
    skewed, auto = {"zipf": 1.25}, {"chosen": {"strategy": "shuffle-hash"}}
    ours = [
        case("broadcast-hash", 10, label="plain"),
        case("shuffle-hash", 20),
        case("auto", 40, **auto),
        case("sort-merge", 15, {"threads": 1}),
        case("cuckoo", 4, skewed, unstable=True),
        case("shuffle-hash", 4.04, skewed),
        case("auto", 4.04, skewed, **auto),
    ]
    duckdb = [case("auto", ms, axes) for ms, axes in ((80, {}), (32.32, skewed))]
    other = {**TOPOLOGY, "model": "Beta"}
    paths = [
        save(jb, "ours.json", ours, warnings=["the governor saves power"]),
        save(jb, "duckdb.json", duckdb, engine={"name": "DuckDB", "version": "1.2"}),
        save(jb, "polars.json", [case("auto", 400)], engine={"name": "Polars"}),
        save(jb, "beta.json", [case("sort-merge", 5)], topology=other),
    ]
    seen = read(
        report(jb, *paths),
        findings="rows('#findings').map((row) => row.join(' | '))",
        headlines="texts('#findings .headlines strong')",
        engines="rows('#engines').map((row) => row.slice(2))",
        across="rows('#across')",
        alerts="texts('#alerts li')",
        machines="texts('#machines .card')",
        filtered="choose('[aria-label=machines]', 'Beta, 4 cores') ?? rows('#findings').length",
    )
    assert seen["findings"] == [
        "plain inner 1M × 1K | Alpha 4 cores | broadcast-hash | 105 M | 10.0 ms"
        " | shuffle-hash 2.00× the time | DuckDB 2.00× auto's time",
        "inner 1M × 1K | Beta 4 cores | sort-merge | 210 M | 5.00 ms |  | ",
        "inner 1M × 1K, zipf 1.25 | Alpha 4 cores | cuckoo unstable | 262 M | 4.00 ms"
        " | shuffle-hash 1.01× the time, within the spread | DuckDB 8.00× auto's time",
    ]
    assert seen["headlines"] == ["4.00× as fast", "broadcast-hash", "auto: 2.01×", "262 M rows/s"]
    assert seen["engines"][0] == [
        "26.2 M 40.0 ms · shuffle-hash",
        "13.1 M 80.0 ms · 2.00× the time",
        "2.62 M 400 ms · 10.0× the time",
    ]
    assert [row[1:] for row in seen["across"]] == [
        ["105 M broadcast-hash · 2.00× the time", "210 M sort-merge · fastest"]
    ]
    assert "1 of 11 cases" in seen["alerts"][0]
    assert seen["alerts"][1] == "the governor saves power (ours.json)"
    assert ["DuckDB 1.2" in machine for machine in seen["machines"]] == [True, False]
    assert seen["filtered"] == 1


def test_sweeps_map_and_colours(jb):
    def ms(strategy, size, match):
        return 10 if strategy == "shuffle-hash" else 20 if size * match > 256 * K else 5

    cases = [
        case(strategy, ms(strategy, size, match), {"right-rows": size, "match": match})
        for strategy, size, match in product(HASHES, (K, 32 * K, M), (1, 0.1))
    ]
    cases += [case("shuffle-hash", 2, {"novel": value}) for value in ("x", 7)]
    cases += [case("sort-merge", n, {"left-rows": n * K, "right-rows": n}) for n in (1, 2, 4)]
    colours = "charts('#sweeps')[0].data.datasets.map((d) => [d.label, d.borderColor])"
    seen = read(
        report(jb, save(jb, "a.json", cases)),
        titles="texts('#sweeps h3')",
        points="charts('#sweeps')[0].data.datasets[0].data.map((p) => [p.x, p.low, p.y, p.high])",
        marks="cacheMarks(model.cases)",
        map="rows('#map')",
        colours=colours,
        swatch="getComputedStyle(all('#findings td .swatch')[0]).backgroundColor",
        hidden="all('.legend button')[0].click() ?? charts('#sweeps')[0].isDatasetVisible(0)",
        chosen="choose('#sweeps select', 'inner 1M × n, match 0.1')"
        " ?? charts('#sweeps')[0].data.datasets[0].data[2].y",
        alone=f"choose('[aria-label=strategies]', 'shuffle-hash') ?? {colours}",
        leaked="Object.keys(Chart.instances).length - all('.chart').length",
    )
    assert seen["titles"] == [
        f"Throughput {how}"
        for how in ("by right-rows", "by novel", "by match", "as both tables grow")
    ]
    for point, size in zip(seen["points"], (K, 32 * K, M), strict=True):
        rate = 1000 * (M + size) / ms("broadcast-hash", size, 1)
        assert point == pytest.approx([size, rate / 1.01, rate, rate / 0.99])
    assert [mark["x"] for mark in seen["marks"]] == pytest.approx([2 * K, 64 * K, 2 * M])
    broadcast, shuffle = (f"{strategy} 2.00×" for strategy in HASHES)
    assert seen["map"] == [
        ["1K", broadcast, broadcast],
        ["32K", broadcast, broadcast],
        ["1M", broadcast, shuffle],
    ]
    assert seen["colours"] == [["broadcast-hash", "#0072b2"], ["shuffle-hash", "#e69f00"]]
    assert seen["swatch"] == "rgb(0, 114, 178)"
    assert seen["alone"] == seen["colours"][1:]
    assert seen["chosen"] == pytest.approx(1000 * 2 * M / 5)
    assert (seen["hidden"], seen["leaked"]) == (False, 0)


def test_phases_floor_scaling_filters_and_plans(jb):
    bloom = {"chosen": {"filter": "bloom"}, "pruned_rows": 1234, "false_positive_rate": 0.015}
    final = {"strategy": "broadcast-hash", "build": "right"}
    plan = {"first": {"strategy": "sort-merge"}, "final": final, "why": "it was small"}
    cases = [
        case("shuffle-hash", 10, floor_time=2.5),
        case("shuffle-hash", 30, {"threads": 1}),
        case("shuffle-hash", 8, {"ranks": 2}, phases={"probe": 4, "exchange": 3}, sent_bytes=M),
        case("shuffle-hash", 4, {"filter": "bloom"}, **bloom),
        case("spark", 6, spark=plan),
    ]
    seen = read(
        report(jb, save(jb, "a.json", cases)),
        phases="[texts('#phases th').slice(3), rows('#phases')[0].slice(3)]",
        floor="charts('#floor')[0].data.datasets[0].data[0].x",
        speed_up="charts('#scaling')[1].data.datasets.map((d) => d.data.map((p) => p.y))",
        scaling="rows('#scaling .card > .scroll').map((row) => row.slice(2))",
        filters="rows('#filters')[0].slice(1)",
        plans="rows('#plans')[0].slice(2)",
    )
    assert seen["phases"] == [["exchange", "probe", "other"], ["3.00 ms", "4.00 ms", "1.00 ms"]]
    assert seen["floor"] == 0.25
    assert seen["speed_up"] == [pytest.approx([1, 3]), [1, 4]]
    assert seen["scaling"] == [
        ["1 → 4 threads", "3.00×", "75%"],
        ["1 → 2 ranks", "1 MiB", "1.25×", "63%"],
    ]
    assert seen["filters"] == ["shuffle-hash + bloom", "1,234", "1.5%", "4.00 ms", "2.50×"]
    plans = ["sort-merge", "broadcast-hash, building the right", "it was small"]
    assert seen["plans"] == [*plans, "6.00 ms", "1.50×"]


def test_the_newest_run_counts_and_a_wrong_one_comes_first(jb):
    (skip, *_), (wrong, *_) = case("cartesian", 1), case("broadcast-hash", 0.5, validated=False)
    (jb.folder / "new").mkdir()
    new = {"commit": "bbb", "date": "2026-02-01T00:00:00+00:00"}
    save(jb, "new/1.json", [case("sort-merge", 12)], **new)
    save(jb, "new/2.json", [[wrong]], [{**skip, "reason": "too many pairs"}], **new)
    old = [case("sort-merge", 10), case("broadcast-hash", 1)]
    save(jb, "old.json", old, commit="aaa", date="2026-01-01T00:00:00+00:00")
    done = jb.call("report", "new", "old.json", "-o", "page.html")
    assert (done.returncode, b"1 of 4 results are wrong" in done.stderr) == (1, True)
    seen = read(
        jb.folder / "page.html",
        top="texts('h2')[0]",
        cases="rows('#cases').map((row) => row.slice(1, 3))",
        history="rows('#history')[0].slice(2)",
        points="charts('#history')[0].data.datasets[0].data.map((p) => [p.x, p.y])",
        skipped="rows('#skipped')",
        wrong="search('nothing like it') ?? rows('[role=alert]')",
        left=SECTIONS,
    )
    assert seen["top"] == "1 wrong result"
    assert seen["cases"] == [["sort-merge", "12.0 ms"]]
    assert seen["history"] == ["aaa → bbb", "10.0 ms", "12.0 ms", "+20.0%"]
    assert seen["points"] == [["aaa", 10], ["bbb", 12]]
    assert seen["skipped"] == [["inner 1M × 1K", "cartesian", "too many pairs"]]
    assert seen["wrong"] == [["inner 1M × 1K", "broadcast-hash", "bbb", "new"]]
    assert seen["left"] == ["machines"]


def test_text_stays_text_and_fields_of_the_wrong_type_do_no_harm(jb):
    def hostile(field):
        return f"{field}</script><!--<script><img src=x onerror=absent()>\"'&amp;{{{{scripts}}}}%s"

    fields = "label strategy axis value phase plan reason model device warning engine commit"
    h = {field: hostile(field) for field in fields.split()}
    extra = {"label": h["label"], "phases": {h["phase"]: 1}, "spark": {"why": h["plan"]}}
    cases = [
        case(strategy, 2, {h["axis"]: value}, **extra)
        for strategy, value in product((h["strategy"], "__proto__"), (h["value"], "constructor"))
    ]
    odd = {"toString": 1}
    mistyped = dict.fromkeys(("chosen", "phases", "spark", "rows", "items_per_second"), odd)
    context = {"topology": {"model": h["model"]}, "devices": [{"name": h["device"]}, None]}
    nonsense = dict.fromkeys(("devices", "warnings", "date", "commit", "isas", "ceilings"), odd)
    paths = [
        save(jb, "<b>.json", cases, [{"reason": h["reason"]}], commit=h["commit"], **context),
        save(jb, "e.json", cases[:1], engine={"name": h["engine"]}, **context),
        save(jb, "\udcff.json", [case("auto", 1)], warnings=[h["warning"]]),
        save(
            jb,
            "odd.json",
            [case("auto", ms, {"match": odd, "zipf": ms}, **mistyped) for ms in (1, 2)],
            [None, 3],
            topology=dict.fromkeys(TOPOLOGY, odd),
            **nonsense,
        ),
    ]
    seen = read(
        report(jb, *paths),
        text="words(document.body)",
        elements="[all('script').length, all('img, td > b').length]",
    )
    assert [text for text in [*h.values(), "<b>.json"] if text not in seen["text"]] == []
    assert seen["elements"] == [3, 0]  # the data, the page's script and the test's


def test_thousands_of_cases_in_a_narrow_dark_window(jb):
    cases = [
        case(strategy, 1 + size + dups / 100, {"right-rows": K << size, "dups": dups})
        for strategy, size, dups in product(HASHES, range(10), range(1, 101))
    ]
    times = "rows('#cases').map((row) => row[2])"
    seen = read(
        report(jb, save(jb, "a.json", cases)),
        "--window-size=500,800",
        "--blink-settings=preferredColorScheme=0",
        overflow="document.documentElement.scrollWidth - document.documentElement.clientWidth",
        background="getComputedStyle(document.body).backgroundColor",
        more="texts('#cases .more')",
        longer="all('#cases .more')[0].click() ?? rows('#cases').length",
        slowest=f"[1, 2].map(() => all('#cases th button')[2].click() ?? {times}[0])",
        found=f"search('2K, dups 2, shuffle') ?? {times}",
    )
    assert seen["overflow"] == 0
    assert seen["background"] == "rgb(17, 21, 28)"
    assert (seen["more"], seen["longer"]) == (["Show more: 15 of 2,000 rows"], 215)
    assert seen["slowest"] == ["1.01 ms", "11.0 ms"]
    assert seen["found"] == ["2.02 ms"]


def test_refusals_lose_nothing(jb):
    save(jb, "a.json", [case("auto", 1)])
    save(jb, "empty.json", [])
    (jb.folder / "cut.json").write_text('{"context": {')
    page = jb.folder / "page.html"
    page.write_text("mine")
    replace = ("-o", "page.html", "--overwrite")
    for arguments, message in {
        ("a.json",): "name the page",
        replace: "usage",
        ("a.json", "-o", "page.html"): "add --overwrite",
        ("a.json", "-o", "empty.json", "--overwrite"): "an HTML page, not .json",
        ("a.json", "-o", "absent/page.html"): "cannot write",
        ("a.json", "absent.json", *replace): "cannot read absent.json",
        ("a.json", "cut.json", *replace): "cut.json is cut short",
        ("empty.json", *replace): "no cases",
    }.items():
        assert message in jb.refusal("report", *arguments)
    assert page.read_text() == "mine"
    assert len(list(jb.folder.iterdir())) == 4
    jb("report", "a.json", *replace)
    assert page.read_text().startswith("<!doctype html>")
