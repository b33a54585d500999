"""Time `auto` against the best fixed strategy, filter and build side, on random workloads.

One run of every fixed choice finds the fastest two. Fresh runs of those and of `auto`, each going
first once, then give the ratio, so the luck which made a choice look fastest does not count.
"""

import argparse
import json
import math
import random
import statistics
import subprocess
from pathlib import Path
from typing import Any

JOINBENCH = Path(__file__).resolve().parent.parent / "build" / "joinbench"
FINALISTS, REPETITIONS = 2, 5

Json = dict[str, Any]


def random_workload(dice: random.Random, most_rows: int) -> Json:
    def sometimes(chance: float, *values: object) -> object:
        return dice.choice(values) if dice.random() < chance else None

    larger = int(most_rows / 100 ** dice.random())
    sizes = [larger, max(int(larger / 1000 ** (dice.random() ** 1.5)), 10)]
    left, right = sizes if dice.random() < 0.75 else reversed(sizes)
    workload = {
        "left-rows": left,
        "right-rows": right,
        "type": dice.choice(["inner"] * 4 + ["left", "left", "right", "full", "semi", "anti"]),
        "key-type": sometimes(0.4, "int32", "int32", "string"),
        "key-columns": sometimes(0.12, 2, 3),
        "keys": sometimes(0.45, "dense", "dense", "dense", "strided"),
        "order": sometimes(0.15, "sorted"),
        "zipf": sometimes(0.25, 0.5, 0.9, 1.1, 1.5),
        "match": sometimes(0.55, 0.001, 0.02, 0.1, 0.3, 0.6, 0.9),
        "dups": sometimes(0.25, 2, 3, 6),
        "nulls": sometimes(0.1, 0.02, 0.3),
        "payloads": sometimes(0.2, 2, 3, 5),
        "condition": sometimes(0.1, "equal+residual"),
        "output": sometimes(0.25, "pairs", "sum"),
        "seed": dice.randrange(1000),
    }
    return {axis: value for axis, value in workload.items() if value is not None}


def time_choices(workload: Json, choices: list[Json], repetitions: int) -> list[Json]:
    """Each case's fastest repetition, which the machine's noise touches least."""
    suite = {**workload, "repetitions": repetitions, "cases": choices}
    command: list[str | Path] = [JOINBENCH, "run", "/dev/stdin", "--bare", "--out", "/dev/stderr"]
    done = subprocess.run(command, input=json.dumps(suite), capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    results, _ = json.JSONDecoder().raw_decode(done.stderr, done.stderr.index('{"context"'))
    rows = [row for row in results["benchmarks"] if row["run_type"] == "iteration"]
    rows.sort(key=lambda row: row["real_time"], reverse=True)
    return list({row["name"]: row for row in rows}.values())


def method_of(row: Json) -> Json:
    return {axis: row["chosen"][axis] for axis in ("strategy", "filter", "build")}


def judge(workload: Json) -> float:
    strategies = ["broadcast-hash", "shuffle-hash", "sort-merge"]
    every = {"strategy": strategies, "filter": "all", "build": ["left", "right"]}
    ranked = sorted(time_choices(workload, [every], 1), key=lambda row: row["real_time"])
    choices = [{"strategy": "auto"}, *map(method_of, ranked[:FINALISTS])]
    turns = [
        time_choices(workload, choices[i:] + choices[:i], REPETITIONS) for i in range(len(choices))
    ]
    autos = [next(row for row in turn if row["case"]["strategy"] == "auto") for turn in turns]
    ratios: dict[str, list[float]] = {}
    for auto, turn in zip(autos, turns, strict=True):
        for row in turn:
            if row is not auto:
                method = " ".join(method_of(row).values())
                ratios.setdefault(method, []).append(auto["real_time"] / row["real_time"])
    ratio, best = max((statistics.median(some), method) for method, some in ratios.items())
    flags = " ".join(f"--{axis} {value}" for axis, value in workload.items())
    chosen = " ".join(method_of(autos[0]).values())
    print(f"{ratio:.2f}\t{autos[0]['real_time']:.3g} ms\t{chosen}\t{best}\t{flags}", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100, help="of workloads (default: 100)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--most-rows", type=int, default=5_000_000, help="of the larger table")
    options = parser.parse_args()
    dice = random.Random(options.seed)
    print("ratio\tauto's time\tauto's choice\tbest fixed choice\tworkload")
    ratios = [judge(random_workload(dice, options.most_rows)) for _ in range(options.count)]
    mean = math.exp(statistics.fmean(map(math.log, ratios)))
    print(f"geometric mean {mean:.3f}, worst {max(ratios):.2f}, over {len(ratios)} workloads")


if __name__ == "__main__":
    main()
