"""The generated tables have the distributions that they are asked for. Seeds are fixed."""

import shutil
import zlib

import numpy as np
import pytest
from scipy import stats

UNLIKELY = 1e-4


@pytest.fixture
def generate(jb):
    def tables(**axes):
        shutil.rmtree(jb.folder / "data", ignore_errors=True)
        jb(
            "generate",
            "-o",
            "data",
            *(f"--{axis.replace('_', '-')}={value}" for axis, value in axes.items()),
        )
        return [
            {path.stem: np.load(path) for path in (jb.folder / "data" / side).iterdir()}
            for side in ("left", "right")
        ]

    return tables


def same(first, second):
    return all(
        a.keys() == b.keys() and all(np.array_equal(a[name], b[name]) for name in a)
        for a, b in zip(first, second, strict=True)
    )


@pytest.mark.parametrize(
    "axes",
    [
        {},
        {"zipf": 1, "right_zipf": 0.5, "nulls": 0.1},
        {"order": "sorted", "key_type": "string", "match": 0.5},
    ],
)
def test_bytes_follow_the_seed_and_not_the_threads(generate, axes):
    sizes = {"left_rows": 300_001, "right_rows": 200_003, **axes}
    one = generate(threads=1, **sizes)
    assert same(one, generate(threads=5, **sizes))
    assert not same(one, generate(seed=2, **sizes))


@pytest.mark.parametrize(
    ("axes", "checksum"),
    [
        ({}, 0xFACFC3FB),
        ({"zipf": 1.25, "right_zipf": 0.5, "match": 0.5}, 0x4302F178),
        ({"zipf": 1, "order": "sorted", "payloads": 3}, 0xBE3F2DD9),
        ({"key_type": "string", "key_columns": 3, "nulls": 0.2}, 0x38CA491C),
        ({"key_type": "string", "keys": "dense", "dups": 3}, 0xE9973665),
        ({"key_type": "int32", "keys": "strided", "order": "sorted", "zipf": 2}, 0xDA1EB157),
    ],
)
def test_bytes_are_those_of_every_release(generate, axes, checksum):
    """Saved results are compared across versions, so a workload's tables must never change."""
    tables = generate(left_rows=200_003, right_rows=70_001, **axes)
    columns = (table[name].tobytes() for table in tables for name in sorted(table))
    assert zlib.crc32(b"".join(columns)) == checksum


def test_uniform_references_and_payloads(generate):
    left, right = generate(left_rows=500_000, right_rows=1000)
    values, counts = np.unique(left["key"], return_counts=True)
    assert np.array_equal(values, np.sort(right["key"]))
    assert stats.chisquare(counts).pvalue > UNLIKELY
    for column in (right["key"], left["payload"]):
        assert stats.kstest(column / 2.0**64 + 0.5, "uniform").pvalue > UNLIKELY


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("exponent", [0.25, 0.999999, 1, 1.25, 2])
def test_zipf_is_exact(generate, side, exponent):
    """The counts of a few keys, ranked, fit the law."""
    keys, rows = 20, 2_000_000
    shape = {"left_rows": rows, "right_rows": keys, "zipf": exponent}
    if side:
        shape = {"left_rows": 0, "right_rows": rows, "dups": rows // keys, "right_zipf": exponent}
    column = generate(keys="dense", **shape)[side]["key"] - 1
    law = np.arange(1, keys + 1) ** -float(exponent)
    counts = np.sort(np.bincount(column, minlength=keys))[::-1]
    assert stats.chisquare(counts, rows * law / law.sum()).pvalue > UNLIKELY


@pytest.mark.parametrize("exponent", [0.5, 1, 1.5])
def test_zipf_over_many_keys(generate, exponent):
    """Both the head and the tail: the hottest key's share, and the number of keys that occur."""
    keys, rows = 10**6, 2 * 10**6
    column = generate(left_rows=rows, right_rows=keys, keys="dense", zipf=exponent)[0]["key"]
    law = np.arange(1, keys + 1) ** -float(exponent)
    law /= law.sum()
    counts = np.bincount(column)
    assert stats.binomtest(int(counts.max()), rows, law[0]).pvalue > UNLIKELY
    occurs = -np.expm1(rows * np.log1p(-law))
    assert abs(np.count_nonzero(counts) - occurs.sum()) < 4 * np.sqrt((occurs * (1 - occurs)).sum())
    assert np.ptp(np.argsort(counts)[-10:]) > keys / 10, "the hot keys are scattered"


@pytest.mark.parametrize("match", [0, 0.01, 0.5, 1])
@pytest.mark.parametrize(
    "shape", [{}, {"right_zipf": 1.25}, {"key_type": "int32", "keys": "strided", "dups": 3}]
)
def test_match_rate(generate, match, shape):
    left, right = generate(left_rows=200_000, right_rows=50_000, match=match, **shape)
    assert (
        stats.binomtest(int(np.isin(left["key"], right["key"]).sum()), 200_000, match).pvalue
        > UNLIKELY
    )


def test_duplicates_are_exact_and_shuffled(generate):
    keys = generate(right_rows=80_003, dups=8, keys="dense")[1]["key"]
    assert np.bincount(keys).tolist() == [0, *[8] * 10_000, 3]
    assert stats.spearmanr(keys, np.arange(len(keys))).pvalue > UNLIKELY
    assert stats.spearmanr(keys[1:], keys[:-1]).pvalue > UNLIKELY


def test_nulls(generate):
    for table in generate(left_rows=200_000, right_rows=200_000, nulls=0.3, key_columns=2):
        null = ~(table["key.valid"] & table["key2.valid"])
        assert stats.binomtest(int(null.sum()), 200_000, 0.3).pvalue > UNLIKELY


@pytest.mark.parametrize(("key_type", "stride"), [("int64", 2**32), ("int32", 2**20)])
def test_key_shapes(generate, key_type, stride):
    for shape, step in (("dense", 1), ("strided", stride)):
        right = generate(right_rows=1000, keys=shape, key_type=key_type, payloads=3)[1]
        assert np.array_equal(np.sort(right["key"]), np.arange(1, 1001) * step)
        assert {name: column.dtype.name for name, column in right.items()} == dict.fromkeys(
            ["key", "payload", "payload2", "payload3"], key_type
        )


@pytest.mark.parametrize("key_type", ["int64", "int32", "string"])
@pytest.mark.parametrize("keys", ["sparse", "dense", "strided"])
@pytest.mark.parametrize("key_columns", [1, 3])
def test_sorted_is_the_same_keys_in_order(generate, key_type, keys, key_columns):
    axes = {"key_type": key_type, "keys": keys, "key_columns": key_columns, "zipf": 1, "match": 0.7}
    axes |= {"left_rows": 30_000, "right_rows": 20_000}
    names = ["key", "key2", "key3"][:key_columns]
    shuffled, ordered = (
        [
            list(zip(*(table[name].tolist() for name in names), strict=True))
            for table in generate(order=order, **axes)
        ]
        for order in ("shuffled", "sorted")
    )
    assert [sorted(table) for table in shuffled] == ordered != shuffled
    assert len(set(ordered[1])) == 20_000
