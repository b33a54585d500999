"""Random tables, types and conditions give the same rows as DuckDB does."""

import random

import duckdb
import pytest
from conftest import CARTESIAN, KEYED, LOOP, bag

COLUMNS = {
    "a": ("bigint", [-1, 0, 1, 2, 3, 4]),
    "b": ("bigint", [0, 1, 2, 2**40, -(2**40), 2**31]),
    "x": ("double", ["0.0", "-0.0", "1.0", "2.5", "NaN", "inf", "-inf"]),
    "s": ("varchar", ["a", "A", "ab", "abcdefgh", "abcdefghi", "é"]),
}
TYPES = ["inner", "cross", "left", "right", "full", "semi", "anti", "not_in"]


def operand(rng, side, text):
    if side == "constant":
        return rng.choice(["'a'", "'abcdefgh'"] if text else ["1", "2", "-1", "2.5"])
    return (
        f"{side}.s"
        if text
        else f"{side}.{rng.choice('aabx')}{rng.choice(['', '', ' + 1', ' - 2'])}"
    )


def term(rng, sides, operators=("=", "<=>", "<>", "<", "<=", ">", ">=", "between", "is")):
    text = rng.random() < 0.3
    first, second = (operand(rng, side, text) for side in sides)
    operator = rng.choice(operators)
    if operator == "is":
        return f"{first} is {rng.choice(['', 'not '])}null"
    if operator == "between":
        return f"{first} between {second} and {operand(rng, sides[1], text)}"
    return f"{first} {operator} {second}"


def truth(tables, join_type, on, where):
    """By SQL's definition of each type, since DuckDB takes only some conditions in outer joins."""
    connection = duckdb.connect()
    for name, rows in tables.items():
        columns = ", ".join(f"{column} {kind}" for column, (kind, _) in COLUMNS.items())
        connection.execute(f"create table {name} (id int, {columns})")
        for row in rows:
            connection.execute(f"insert into {name} values (?, ?, ?, ?, ?)", row)
    on, where = (text.replace("<=>", "is not distinct from") for text in (on, where or "true"))
    pairs = f"select l.id, r.id from l, r where {on} and {where}"
    matched = {side: f"{side}.id in (select {side}.id from l, r where {on})" for side in "lr"}
    padding = {
        side: f"(select {side}.* from (select 1) left join {side} on false) {side}" for side in "lr"
    }
    left = f"select l.id, r.id from l, {padding['r']} where not {matched['l']} and {where}"
    right = f"select l.id, r.id from {padding['l']}, r where not {matched['r']} and {where}"
    key, _, other = on.partition(" = ")
    parts = {
        "left": [pairs, left],
        "right": [pairs, right],
        "full": [pairs, left, right],
        "semi": [f"select id from l where {matched['l']} and {where}"],
        "anti": [f"select id from l where not {matched['l']} and {where}"],
        "not_in": [f"select id from l where {key} not in (select {other} from r) and {where}"],
    }.get(join_type, [pairs])
    return bag(connection.execute(" union all ".join(parts)).fetchall())


@pytest.mark.parametrize("seed", range(240))
def test_against_duckdb(jb, seed):
    rng = random.Random(seed)
    join_type = TYPES[seed % len(TYPES)]
    tables = {}
    for name in "lr":
        nulls = rng.choice([0, 0.2])
        tables[name] = [
            (row, *(None if rng.random() < nulls else rng.choice(v) for _, v in COLUMNS.values()))
            for row in range(rng.choice([0, 1, 5, 20, 20, 40]))
        ]
    jb.write_rows(**{name: ("id,a,b,x,s", rows) for name, rows in tables.items()})
    any_sides = [
        ("l", "r"),
        ("r", "l"),
        ("l", "r"),
        ("l", "l"),
        ("l", "constant"),
        ("r", "constant"),
    ]
    keys = [term(rng, "lr", ("=", "=", "<=>")) for _ in range(rng.choice([0, 1, 1, 2]))]
    others = [term(rng, rng.choice(any_sides)) for _ in range(rng.choice([0, 1, 2]) or not keys)]
    if join_type == "not_in":
        keys, others = [term(rng, "lr", "=")], []
    on = " and ".join(keys + others)
    left_only = join_type in ("semi", "anti", "not_in")
    where = (
        term(rng, rng.choice(any_sides[3:5] if left_only else any_sides)) if seed % 3 == 0 else ""
    )

    expected = truth(tables, join_type, on, where)
    query = (
        "--type",
        join_type,
        "--on",
        on,
        *(("--where", where) if where else ()),
        "--output",
        "pairs",
    )
    methods = [
        LOOP,
        *(rng.sample(KEYED, 3) if keys else []),
        *([CARTESIAN] if seed % 8 < 2 else []),
    ]
    methods.append((*rng.choice(methods), "--backend", "opencl"))
    for method in methods:
        assert jb.join(*query, *method, "--build", rng.choice(["left", "right"]))[1] == expected
