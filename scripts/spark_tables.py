"""The tables of the Spark record. record_spark.py gives them to Spark, and tests to joinbench."""

from collections.abc import Callable
from math import inf, nan

Cell = int | float | str | None
Column = tuple[str, list[Cell]]  # its Spark type, and its values
Table = dict[str, Column]


def keyed(rows: int, key: Callable[[int], int | None]) -> Table:
    """One key in four types, and `v`, which runs from 0 to 99 for filters to cut."""
    keys = [key(row) for row in range(rows)]
    return {
        "k": ("bigint", [None if k is None else k * 4_000_000_007 for k in keys]),
        "i": ("int", list(keys)),
        "x": ("double", [None if k is None else k / -4 for k in keys]),
        "s": ("string", [None if k is None else f"{k}{'é' * (k % 7)}" for k in keys]),
        "v": ("bigint", [row * 37 % 100 for row in range(rows)]),
    }


def awkward(k: list[Cell], x: list[Cell], s: list[Cell]) -> Table:
    return {
        "id": ("bigint", list(range(len(k)))),
        "k": ("bigint", k),
        "x": ("double", x),
        "s": ("string", s),
    }


TABLES: dict[str, Table] = {
    "fact": keyed(3000, lambda row: None if row % 50 == 0 else row * 7 % 1100 - 100),
    "dim": keyed(900, lambda row: None if row % 30 == 3 else row - 100),
    "few": keyed(1200, lambda row: row % 3),
    "hot": keyed(3000, lambda row: 5 if row % 2 else row),
    "holes": keyed(3000, lambda row: None if row % 2 else row),
    "a": awkward(
        [1, 2, 2, None, 3, 4, None, 7],
        [nan, 0.0, -0.0, None, 1.5, inf, nan, 2.0],
        ["a", "", None, "b", "long enough to hash", "A", "a", "é"],
    ),
    "b": awkward(
        [2, None, 3, 3, 5, 1, 2],
        [0.0, nan, None, -inf, 1.5, nan, 3.0],
        [None, "a", "", "long enough to hash", "c", "a", "é"],
    ),
    "whole": awkward([2, 3, 9], [nan, 1.5, 7.0], ["a", "", "z"]),
    "empty": awkward([], [], []),
}
