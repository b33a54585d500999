"""Time DuckDB, Polars and Arrow Acero beside joinbench, on the very same generated tables.

Any other arguments go to `joinbench run`: a suite (by default `scoreboard`) and axes. Each engine
must agree with joinbench's row count and sums. The ratio is the fastest engine's time over ours.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).resolve().parent
JOINBENCH = SCRIPTS.parent / "build" / "joinbench"
ENGINES = ("duckdb", "polars", "acero")
JOIN_AXES = {"type", "output", "backend", "placement", "pin", "strategy", "filter", "build"}

# Like ours, each engine's allocator keeps its memory between runs, on huge pages if it can.
ALLOCATOR_SETTINGS = {
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:-1,muzzy_decay_ms:-1,thp:always",
    "DUCKDB_JE_MALLOC_CONF": "dirty_decay_ms:-1,muzzy_decay_ms:-1",
    "MIMALLOC_PURGE_DELAY": "-1",
    "MIMALLOC_ALLOW_LARGE_OS_PAGES": "1",
}

Json = dict[str, Any]


def output_of(*command: object, env: dict[str, str] | None = None) -> str:
    """Run a command. If it fails it has said why, so just pass its exit status on."""
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, env=env)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def time_joinbench(flags: list[str], folder: Path) -> Json:
    """The case's result row, with the median of its repetitions as its time."""
    output_of(JOINBENCH, "run", *flags, "--out", folder / "ours.json")
    rows = json.loads((folder / "ours.json").read_text())["benchmarks"]
    times = [row["real_time"] for row in rows if row["run_type"] == "iteration"]
    return {**rows[0], "real_time": statistics.median(times)}


def time_engines(case: Json, folder: Path) -> dict[str, Json]:
    """Each engine runs in a process of its own, which then gives its memory back."""
    workload = [f"--{axis}={value}" for axis, value in case.items() if axis not in JOIN_AXES]
    output_of(JOINBENCH, "generate", *workload, "-o", folder)
    env = {**os.environ, **ALLOCATOR_SETTINGS, "POLARS_MAX_THREADS": str(case["threads"])}
    command = (sys.executable, SCRIPTS / "engines.py", folder, case["type"], case["threads"])
    return {engine: json.loads(output_of(*command, engine, env=env)) for engine in ENGINES}


def compare(label: str, flags: list[str]) -> Json:
    with tempfile.TemporaryDirectory(prefix="joinbench-peers-") as name:
        ours = time_joinbench(flags, Path(name))
        case = ours["case"]
        if case["condition"] != "equal" or case["output"] == "pairs" or not case["payloads"]:
            sys.exit("peers: the engines are compared on equi-joins that output payloads")
        engines = time_engines(case, Path(name))
    for engine, result in engines.items():
        if (result["rows"], result["sums"]) != (ours["rows"], ours["sums"]):
            sys.exit(f"peers: {engine} disagrees on {ours['name']}: {result}, not {ours['sums']}")
    return {
        "label": label or ours["name"],
        "joinbench": {key: ours[key] for key in ("name", "case", "chosen", "rows", "real_time")},
        "engines": engines,
        "ratio": min(result["real_time"] for result in engines.values()) / ours["real_time"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/peers", description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", type=Path, help="also save the times as JSON, in a new file")
    options, arguments = parser.parse_known_args()
    if options.out and options.out.exists():
        parser.error(f"{options.out} exists")
    listing = output_of(JOINBENCH, "run", *(arguments or ["scoreboard"]), "--list")
    print(
        "median ms".ljust(14) + "".join(f"{name:>11}" for name in ("joinbench", *ENGINES, "ratio"))
    )
    comparisons = []
    for line in listing.splitlines():
        label, flags = line.split("\t")[:2]
        row = compare(label, flags.split())
        times = [result["real_time"] for result in (row["joinbench"], *row["engines"].values())]
        cells = "".join(f"{time:11.{2 if time < 10 else 0}f}" for time in times)
        print(f"{label:14}{cells}{row['ratio']:10.1f}x  {'' if label else flags}", flush=True)
        comparisons.append(row)
    ratios = [row["ratio"] for row in comparisons]
    mean = statistics.geometric_mean(ratios)
    print(f"\ngeometric mean {mean:.1f}x, least {min(ratios):.1f}x; all counts and sums agree")
    if options.out:
        options.out.write_text(json.dumps({"geometric_mean": mean, "cases": comparisons}, indent=1))


if __name__ == "__main__":
    main()
