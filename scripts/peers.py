"""Time other engines beside joinbench, on the very same generated tables.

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
ENGINES = ("duckdb", "polars", "acero", "spark")
OWN_CONTEXT = ("commit", "compiler", "flags", "pinning", "isas", "jemalloc", "devices")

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


def median_time(results: Json) -> float:
    rows = results["benchmarks"]
    return float(statistics.median(r["real_time"] for r in rows if r["run_type"] == "iteration"))


def generate(case: Json, folder: Path) -> None:
    """A case lists the axes that make its tables first, up to the condition."""
    axes = list(case)[: list(case).index("condition") + 1]
    output_of(JOINBENCH, "generate", *(f"--{axis}={case[axis]}" for axis in axes), "-o", folder)


def time_engine(engine: str, ours: Json, folder: Path) -> Json:
    """An engine's result file for our case. It runs in a process of its own."""
    row = ours["benchmarks"][0]
    case = row["case"]
    env = {**os.environ, **ALLOCATOR_SETTINGS, "POLARS_MAX_THREADS": str(case["threads"])}
    theirs = json.loads(
        output_of(sys.executable, SCRIPTS / "engines.py", engine, folder, json.dumps(case), env=env)
    )
    context = {key: value for key, value in ours["context"].items() if key not in OWN_CONTEXT}
    identity = {key: row[key] for key in ("name", "run_name", "label", "case") if key in row}
    results = {"context": {**context, "engine": theirs["engine"]}, "benchmarks": [], "skipped": []}
    if "way" not in theirs:
        return {**results, "skipped": [{**identity, "reason": "the engine has no such join"}]}
    if (theirs["rows"], theirs["sums"]) != (row["rows"], row["sums"]):
        sys.exit(f"peers: {engine} disagrees on {row['name']}: {theirs}, not {row['sums']}")
    rows = [
        {
            **identity,
            **{"run_type": "iteration", "iterations": 1, "repetition_index": index},
            **{"real_time": real, "cpu_time": cpu, "time_unit": "ms", "validated": True},
            **{"rows": row["rows"], "sums": row["sums"]},
            "items_per_second": (case["left-rows"] + case["right-rows"]) / real * 1e3,
            "chosen": {"strategy": engine, "way": theirs["way"]},
        }
        for index, (real, cpu) in enumerate(theirs["times"])
    ]
    return {**results, "benchmarks": rows}


def time_case(flags: list[str], engines: list[str]) -> dict[str, Json]:
    with tempfile.TemporaryDirectory(prefix="joinbench-peers-") as name:
        folder = Path(name)
        output_of(JOINBENCH, "run", *flags, "--out", folder / "ours.json")
        ours = json.loads((folder / "ours.json").read_text())
        case = ours["benchmarks"][0]["case"]
        if case["output"] == "pairs" or not case["payloads"]:
            sys.exit("peers: the engines are compared on joins that output payloads")
        generate(case, folder)
        return {"joinbench": ours} | {name: time_engine(name, ours, folder) for name in engines}


def save(results: Json, path: Path) -> None:
    """Adds to the file, with one line for each row, as joinbench writes them."""
    earlier = json.loads(path.read_text()) if path.exists() else {"benchmarks": [], "skipped": []}
    parts = [f'"context": {json.dumps(results["context"], indent=2)}']
    for key in ("benchmarks", "skipped"):
        lines = ",\n".join(map(json.dumps, earlier[key] + results[key]))
        parts.append(f'"{key}": [\n{lines}\n]')
    partial = path.with_suffix(".partial")
    partial.write_text("{" + ",\n".join(parts) + "}\n")
    partial.replace(path)


def show(label: str, times: dict[str, float | None], ratio: float) -> None:
    cells = (f"{time:.{2 if time < 10 else 0}f}" if time else "-" for time in times.values())
    print(f"{label:14}{''.join(f'{cell:>11}' for cell in cells)}{ratio:10.1f}x", flush=True)


def parse_options() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(prog="scripts/peers", description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", type=Path, help="a new folder for each engine's result file")
    parser.add_argument(
        "--engines",
        type=lambda text: text.split(","),
        default=list(ENGINES[:3]),
        help=f"of {', '.join(ENGINES)}; by default all but spark",
    )
    options, arguments = parser.parse_known_args()
    if not set(options.engines) <= set(ENGINES):
        parser.error(f"--engines takes a list of {', '.join(ENGINES)}")
    if options.out and options.out.exists():
        parser.error(f"{options.out} exists")
    return options, arguments or ["scoreboard"]


def main() -> None:
    options, arguments = parse_options()
    listing = output_of(JOINBENCH, "run", *arguments, "--list")
    names = ("joinbench", *options.engines, "ratio")
    print("median ms".ljust(14) + "".join(f"{name:>11}" for name in names))
    ratios = []
    for line in listing.splitlines():
        label, flags = line.split("\t")[:2]
        runs = time_case(flags.split(), options.engines)
        times = {
            name: median_time(run) if run["benchmarks"] else None for name, run in runs.items()
        }
        ours, *theirs = filter(None, times.values())
        if not theirs:
            sys.exit(f"peers: none of the engines can run {flags}")
        ratios.append(min(theirs) / ours)
        show(label or f"{flags}\n{'':14}", times, ratios[-1])
        for name, run in runs.items() if options.out else ():
            for row in run["benchmarks"] if label else ():
                row["label"] = label
            options.out.mkdir(parents=True, exist_ok=True)
            save(run, options.out / f"{name}.json")
    mean = statistics.geometric_mean(ratios)
    print(f"\ngeometric mean {mean:.1f}x, least {min(ratios):.1f}x; all counts and sums agree")


if __name__ == "__main__":
    main()
