"""Spark's worked example, and the small inputs on which other engines have gone wrong."""

import numpy as np
import pytest
from conftest import CARTESIAN, KEYED, LOOP, bag

N = None
LEFT = [(1, "A1"), (2, "A2"), (3, "A3"), (4, "A4")]
RIGHT = [(3, "A3"), (4, "A4"), (4, "A4_1"), (5, "A5"), (6, "A6")]
INNER = [(3, "A3", "A3"), (4, "A4", "A4"), (4, "A4", "A4_1")]
LEFT_PADDED = [(1, "A1", N), (2, "A2", N)]
RIGHT_PADDED = [(5, N, "A5"), (6, N, "A6")]
SPELLINGS = {
    "inner INNER cross": INNER,
    "left leftouter left_outer LeftOuter": INNER + LEFT_PADDED,
    "right rightouter right_outer": INNER + RIGHT_PADDED,
    "outer full fullouter full_outer FULL_OUTER": INNER + LEFT_PADDED + RIGHT_PADDED,
    "semi leftsemi left_semi": LEFT[2:],
    "anti leftanti left_anti not_in notin": LEFT[:2],
}


@pytest.fixture(params=["cpu", "opencl"])
def backend(request):
    return ("--backend", request.param)


@pytest.mark.parametrize("spellings", SPELLINGS)
def test_worked_example(jb, backend, spellings):
    jb.write_rows(l=("id,value", LEFT), r=("id,value", RIGHT))
    expected = SPELLINGS[spellings]
    columns = ["id", "value", "value_right"][: len(expected[0])]
    for spelling in spellings.split():
        assert jb.join("--on", "id", "--type", spelling, *backend) == (columns, bag(expected))


def test_cross_join(jb, backend):
    jb.write_rows(l=("id,value", LEFT), r=("id,value", RIGHT))
    product = bag(a + b for a in LEFT for b in RIGHT)
    for method in ((), LOOP, CARTESIAN):
        header, rows = jb.join("--type", "cross", *method, *backend)
        assert (header, rows) == (["id", "value", "id_right", "value_right"], product)


def test_pairs_and_sums(jb, backend):
    jb.write(l="k,v\n1,10\n2,20\n", r="k,w,name\n2,-5,x\n3,7,y\n")
    full = ("--on", "k", "--type", "full", *backend, "--output")
    assert jb.join(*full, "pairs") == (["left_row", "right_row"], bag([(0, N), (1, 0), (N, 1)]))
    assert jb.join(*full, "sum") == (["rows", "sum_v", "sum_w"], bag([(3, 30, 2)]))


def keys(*values):
    return "k", [(value,) for value in values]


def edge_cases(low, high):
    edges = keys(0, -1, low, high)
    return {
        f"markers {high}": (edges, edges, "inner", "k", edges[1]),
        f"beyond a dense range {high}": (keys(low + 1), keys(1, 2, 3), "inner", "k", []),
        f"widest range {high}": (keys(low, high), keys(low, high), "inner", "k", [(low,), (high,)]),
    }


PITFALLS = {
    **edge_cases(-(2**31), 2**31 - 1),
    **edge_cases(-(2**63), 2**63 - 1),
    "a packed key keeps its bits": (
        ("a,b,c", [(1, 2, 3)]),
        ("a,b,c", [(9, 2, 3)]),
        "inner",
        "a,b,c",
        [],
    ),
    "padding follows the residual": (
        ("k,v", [(1, 5), (1, 9)]),
        ("k,v", [(1, 7)]),
        "right",
        "l.k = r.k and l.v > r.v",
        [(1, 9, 1, 7)],
    ),
    "a NULL residual is not true": (
        ("k,v", [(1, 1)]),
        ("k,v", [(1, N)]),
        "full",
        "l.k = r.k and l.v < r.v",
        [(1, 1, N, N), (N, N, 1, N)],
    ),
    "a preserved NULL key stays": (keys(5), keys(7, N), "right", "l.k < r.k", [(5, 7), (N, N)]),
    "anti is not NOT IN": (keys(N, 1, 2), keys(N, 2), "anti", "k", [(N,), (1,)]),
    "NOT IN an empty side": (keys(N, 1), keys(), "not_in", "k", [(N,), (1,)]),
    "NOT IN drops NULL keys": (keys(N, 1, 2), keys(2), "not_in", "k", [(1,)]),
    "no filter drops the deciding NULL": (keys(1, 3), keys(3, N), "not_in", "k", []),
    "a filter heeds the residual": (
        keys(1, 2),
        ("k,name", [(1, "a"), (2, "b")]),
        "anti",
        "l.k = r.k and r.name = 'a'",
        [(2,)],
    ),
    "a filter takes the whole key": (
        ("a,b", [(1, 9), (2, 9)]),
        ("a,b", [(1, 9)]),
        "anti",
        "a,b",
        [(2, 9)],
    ),
    "NULLs match under <=>": (keys(N, 1), keys(N, 2), "semi", "l.k <=> r.k", [(N,)]),
    "NaN and zero": (
        keys("NaN", "-0.0", 1.5),
        keys("nan", "0.0"),
        "semi",
        "k",
        [("NaN",), ("-0.0",)],
    ),
    "NaN is largest": (keys("NaN", 1.5), keys("Infinity"), "semi", "l.k > r.k", [("NaN",)]),
    "offsets do not wrap": (keys(-(2**63)), keys(2**63 - 1), "semi", "l.k = r.k + 1", []),
}


@pytest.mark.parametrize("name", PITFALLS)
def test_pitfall(jb, backend, name):
    left, right, join_type, on, expected = PITFALLS[name]
    jb.write_rows(l=left, r=right)
    methods = [LOOP] if " < r.k" in on or " > r.k" in on else [LOOP, *KEYED]
    for i, method in enumerate(methods):
        build = ("--build", "left" if i % 2 else "right")
        assert jb.join("--on", on, "--type", join_type, *method, *build, *backend)[1] == bag(
            expected
        )


def save(jb, **tables):
    for name, values in tables.items():
        (jb.folder / name).mkdir()
        np.save(jb.folder / name / "k.npy", values)
        np.save(jb.folder / name / "p.npy", np.ones(len(values), np.int32))


def count(jb, *arguments):
    return int(
        jb("join", "l", "r", "--on", "k", "--output", "sum", *arguments).split()[1].split(",")[0]
    )


@pytest.mark.parametrize("method", [*KEYED[::3], LOOP, ("--backend", "opencl")])
def test_counts_are_64_bit(jb, method):
    save(jb, l=np.zeros(65536, np.int32), r=np.zeros(65536, np.int32))
    assert count(jb, *method) == 2**32


# In quadratic time, each of these would run for many minutes.
MILLION = np.arange(10**6)
HOT = np.where(MILLION % 2, 7, MILLION)
LARGE = {
    "a million sevens": (np.array([7, 8]), np.full(10**6, 7), "inner", 10**6),
    "keys i * 2^32": (MILLION << 32, MILLION << 32, "inner", 10**6),
    "keys i * 5e9": (MILLION * 5 * 10**9, MILLION * 5 * 10**9, "inner", 10**6),
    "one hot key": (HOT, HOT, "semi", 10**6),
    "one hot text": (*[np.char.add(b"a long key ", HOT.astype("S7"))] * 2, "semi", 10**6),
}


@pytest.mark.parametrize("name", LARGE)
def test_no_cliff(jb, backend, name):
    left, right, join_type, expected = LARGE[name]
    save(jb, l=left, r=right)
    for method in KEYED[::4]:
        for build in ("left", "right"):
            assert count(jb, "--type", join_type, "--build", build, *method, *backend) == expected


def test_nulls_do_not_collide_with_zeros(jb, backend):
    save(jb, l=np.zeros(10**6, int), r=np.zeros(10**6, int))
    np.save(jb.folder / "l" / "k.valid.npy", np.zeros(10**6, bool))
    np.save(jb.folder / "r" / "k.valid.npy", MILLION > 0)
    summed = jb("join", "l", "r", "--on", "l.k <=> r.k", "--output", "sum", *backend)
    assert summed.split()[1] == "1000000,1000000,1000000"


def test_null_keys_never_reach_the_strategy(jb):
    plain, nulls = jb.timed("--left-rows", "4M", "--strategy", "shuffle-hash", "--nulls", "0,0.75")
    assert nulls["working_bytes"] < plain["working_bytes"] / 2
