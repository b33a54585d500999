#!/usr/bin/env python3
"""Models where broadcast and shuffle cross on a network, from a sweep of right rows on one machine.

docs/mpi.md gives the sweep and the assumptions.
"""

import argparse
import json
import statistics
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

RANKS = (2, 4, 16, 64)
GIGABITS = (10, 100)
STEP = 1.01


@dataclass
class Curve:
    """One strategy's median seconds by right rows, and the bytes that a row takes to send."""

    seconds: list[tuple[int, float]]
    row_bytes: float

    def at(self, right_rows: float) -> float:
        for (low, before), (high, after) in pairwise(self.seconds):
            if right_rows <= high:
                return before + (after - before) * max(right_rows - low, 0) / (high - low)
        return self.seconds[-1][1]


def curve_of(rows: list[dict[str, Any]], strategy: str) -> Curve:
    own = [row for row in rows if row["case"]["strategy"] == strategy]
    sizes = sorted({row["case"]["right-rows"] for row in own})
    if len(sizes) < 2:
        raise ValueError(f"it needs {strategy} at several --right-rows")
    seconds = [
        statistics.median(row["real_time"] for row in own if row["case"]["right-rows"] == size)
        / 1e3
        for size in sizes
    ]
    case = own[0]["case"]
    copies = case["ranks"] - 1
    sent_rows = (
        case["right-rows"] * copies
        if strategy == "broadcast-hash"
        else (case["left-rows"] + case["right-rows"]) * copies / case["ranks"]
    )
    return Curve(list(zip(sizes, seconds, strict=True)), own[0]["sent_bytes"] / sent_rows)


@dataclass
class Model:
    broadcast: Curve
    shuffle: Curve
    measured_ranks: int
    left_rows_each: float

    def broadcast_wins(self, right_rows: float, ranks: int, gigabits: float) -> bool:
        per_byte = (ranks - 1) / ranks * 8 / (gigabits * 1e9)
        broadcast = self.broadcast.at(right_rows) + per_byte * self.broadcast.row_bytes * right_rows
        shuffle = self.shuffle.at(right_rows * self.measured_ranks / ranks) + (
            per_byte * self.shuffle.row_bytes * (self.left_rows_each + right_rows / ranks)
        )
        return broadcast <= shuffle

    def crossing(self, ranks: int, gigabits: float) -> str:
        """The first size at which the shuffle wins, within those that were measured."""
        least, most = self.broadcast.seconds[0][0], self.broadcast.seconds[-1][0]
        rows = float(least)
        while rows <= most and self.broadcast_wins(rows, ranks, gigabits):
            rows *= STEP
        beyond = "under " if rows == least else "over " if rows > most else ""
        return f"{beyond}{min(rows, most) / 2**20:.1f}M"


def read_model(path: Path) -> Model:
    rows = [row for row in json.loads(path.read_text())["benchmarks"] if "sent_bytes" in row]
    varied = ("right-rows", "strategy")
    others = {json.dumps({**row["case"], **dict.fromkeys(varied)}) for row in rows}
    if len(others) != 1 or rows[0]["case"]["ranks"] < 2:
        raise ValueError("it needs a run on several ranks that varies right rows and strategy only")
    case = rows[0]["case"]
    curves = (curve_of(rows, strategy) for strategy in ("broadcast-hash", "shuffle-hash"))
    return Model(next(curves), next(curves), case["ranks"], case["left-rows"] / case["ranks"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a result file of joinbench-mpi")
    path = parser.parse_args().results
    try:
        model = read_model(path)
    except (OSError, ValueError, KeyError, TypeError) as problem:
        parser.exit(2, f"{path}: {problem}\n")
    print("Modelled right rows above which a shuffle beats a broadcast:\n")
    print("| ranks | left rows |", *(f"{speed} Gbit/s |" for speed in GIGABITS))
    print("|---" * (2 + len(GIGABITS)) + "|")
    for ranks in RANKS:
        crossings = (f"{model.crossing(ranks, speed)} |" for speed in GIGABITS)
        print(f"| {ranks} | {ranks * model.left_rows_each / 2**20:g}M |", *crossings)


if __name__ == "__main__":
    main()
