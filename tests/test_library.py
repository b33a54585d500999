"""libjoinbench, loaded with ctypes and checked against pyarrow's own joins."""

import ctypes
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from conftest import ROOT

LIBRARY = str(ROOT / "build/libjoinbench.so")
EXAMPLE = runpy.run_path(str(ROOT / "docs/examples/arrow_join.py"))
Session = EXAMPLE["Session"]
ACERO_TYPES = {
    "inner": "inner",
    "left": "left outer",
    "right": "right outer",
    "full": "full outer",
    "semi": "left semi",
    "anti": "left anti",
}
TYPES = [
    *(pa.int32(), pa.int64(), pa.float64(), pa.date32(), pa.date64()),
    *(pa.string(), pa.large_string(), pa.binary(), pa.large_binary()),
    *(pa.timestamp("s"), pa.timestamp("ms"), pa.timestamp("us", "UTC"), pa.timestamp("ns")),
]


@pytest.fixture(scope="module")
def session():
    opened = Session(LIBRARY)
    yield opened
    opened.close()


def column(kind, rows, seed, nulls=0.1):
    """Random values that start in the middle of their buffers, and of a byte of flags."""
    random = np.random.default_rng(seed)
    numbers, mask = random.integers(-50, 2000, rows + 3), random.random(rows + 3) < nulls
    if "string" in str(kind) or "binary" in str(kind):
        return pa.array([f"é{n}" * (n % 5) for n in numbers], kind, mask)[3:]
    if kind == pa.float64():
        return pa.array(numbers / 4, kind, mask)[3:]
    scale = 86_400_000 if kind == pa.date64() else 1
    return pa.array(numbers * scale, f"int{kind.bit_width}", mask).view(kind)[3:]


def batches(key, rows=(5000, 700)):
    """Two tables that share `k`, and between them carry every type."""
    return [
        pa.record_batch(
            {"k": column(key, rows[side], side)}
            | {f"c{i}": column(TYPES[i], rows[side], i + 2) for i in range(side, len(TYPES), 2)}
        )
        for side in (0, 1)
    ]


def assert_same(found, expected):
    found.validate(full=True)
    assert sorted(found.column_names) == sorted(expected.column_names)
    order = [(name, "ascending") for name in found.column_names]
    assert found.sort_by(order).equals(expected.select(found.column_names).sort_by(order))


def check(session, left, right, kind, **options):
    expected = pa.table(left).join(pa.table(right), "k", join_type=ACERO_TYPES[kind])
    assert_same(session.join(left, right, on="k", type=kind, **options), expected)


@pytest.mark.parametrize("key", TYPES, ids=str)
def test_each_key_type_in_each_join_type(session, key):
    left, right = batches(key, (900, 300))
    for kind in ACERO_TYPES:
        check(session, left, right, kind)


@pytest.mark.parametrize("backend", ["cpu", "scalar", "opencl"])
def test_each_strategy_on_each_back_end(session, backend):
    left, right = batches(pa.int64())
    for strategy in ("broadcast-hash", "shuffle-hash", "sort-merge", "nested-loop"):
        check(session, left, right, "full", strategy=strategy, backend=backend)


def test_many_batches_and_empty_tables(session):
    left, right = batches(pa.string(), (40_000, 100))
    assert session.join(left, right, on="k")["k"].num_chunks > 1
    for pair in ((left[11:], right[5:]), (left[:0], right), (left[:9], right[:0])):
        check(session, *pair, "full", filter="bloom", strategy="shuffle-hash", threads=3)
    check(session, left[:0], right[:0], "inner")


@pytest.mark.parametrize("longest", [0, 16, 17, 32, 33, 63, 64, 65, 200])
def test_texts_of_any_length_from_any_offset(session, longest):
    texts = [(b"%d" % n).rjust(longest, b"-")[: max(longest - n % 3, 0)] for n in range(1200)]
    nullable = [None if n % 7 == 0 else text for n, text in enumerate(texts)]
    left = pa.record_batch({"k": pa.array(nullable, pa.binary()), "a": nullable[::-1]})
    right = pa.record_batch({"k": pa.array(texts[-30:], pa.binary()), "b": range(30)})
    for first in range(9):
        check(session, left[first:], right, "left" if first % 2 else "inner")


def test_over_two_gib_of_text_in_a_batch_comes_out_large(session):
    text = "0123456789" * 80_000
    left = pa.record_batch({"k": [1] * 3000, "short": ["a"] * 3000})
    found = session.join(left, pa.record_batch({"k": [1], "long": [text]}), on="k", threads="1")
    assert found.schema.types == [pa.int64(), pa.string(), pa.large_string()]
    assert (found.num_rows, found["long"][-1].as_py(), found["short"][-1].as_py()) == (
        3000,
        text,
        "a",
    )


def test_a_struct_array_adds_its_own_offset(session):
    left, right = batches(pa.string(), (200, 100))
    found = session.join(left.to_struct_array()[7:90], right, on="k", type="left")
    assert_same(found, session.join(left[7:90], right, on="k", type="left"))


def test_misaligned_buffers(session):
    shifted = pa.py_buffer(b"\0" + np.arange(500).tobytes())[1:]
    left = pa.record_batch({"k": pa.Array.from_buffers(pa.int64(), 500, [None, shifted])})
    assert sorted(session.join(left, left[490:], on="k")["k"].to_pylist()) == [*range(490, 500)]


def test_conditions_and_outputs(session):
    left = pa.record_batch({"a": [1, 5, None], "day": pa.array([10, 20, 30], pa.date32())})
    right = pa.record_batch({"a": [2.5, 6.0]})
    query = {"on": "l.a between r.a - 2 and r.a", "where": "day > 10"}
    assert session.join(left, right, **query).drop(["day"]).to_pylist() == [{"a": 5, "a_right": 6}]
    assert session.join(left, right, **query, output="pairs").to_pylist() == [
        {"left_row": 1, "right_row": 1}
    ]
    assert session.join(left, right, type="cross", output="sum").to_pylist() == [
        {"rows": 6, "sum_a": 12, "sum_day": 120}
    ]
    assert session.join(left, left, on="a", **{"with-keys": "no"}).column_names == [
        *("day", "day_right")
    ]
    assert session.join(left, right, on="a", type="not_in")["a"].sort().to_pylist() == [1, 5]


@pytest.mark.parametrize(
    ("kinds", "shared"),
    [
        ((pa.int32(), pa.int64()), pa.int64()),
        ((pa.float64(), pa.int32()), pa.float64()),
        ((pa.string(), pa.large_string()), pa.large_string()),
        ((pa.string(), pa.binary()), pa.large_binary()),
    ],
)
def test_the_key_of_a_full_join_takes_the_wider_type(session, kinds, shared):
    def keys(values, kind):
        return pa.array(values).cast(pa.string()).cast(kind)

    left, right = (pa.record_batch({"k": keys([i, i + 1], kinds[i])}) for i in (0, 1))
    found = session.join(left, right, on="k", type="full")
    assert_same(found, pa.table({"k": keys([0, 1, 2], shared)}))


def test_a_result_outlives_its_inputs_and_session_and_keeps_metadata():
    schema = pa.schema([("k", pa.int64()), pa.field("t", pa.string(), metadata={"unit": "none"})])
    text = bytearray(b"abcd")
    offsets = pa.py_buffer(np.array([0, 4], np.int32))
    texts = pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(text)])
    own = Session(LIBRARY)
    found = own.join(pa.record_batch([[1], texts], schema), pa.record_batch({"k": [1]}), on="k")
    own.close()
    text[:] = b"gone"
    assert found.schema.equals(schema, check_metadata=True)
    assert found.to_pylist() == [{"k": 1, "t": "abcd"}]


@pytest.mark.parametrize(
    ("key", "options", "message"),
    [
        (pa.array([1], pa.int8()), {}, "the column 'k' of the left table has the Arrow format 'c'"),
        (pa.array(["a"], pa.string_view()), {}, "format 'vu'"),
        (pa.array([[1]]), {}, r"format '\+l'"),
        (pa.array([1]).dictionary_encode(), {}, "dictionary-encoded"),
        (pa.array(["x" * 2**24]), {}, "16 MiB"),
        (pa.array([1], pa.timestamp("ms")), {}, "'tsm:' and 'tsu:', which cannot be compared"),
        (pa.array([1], pa.timestamp("us", "UTC")), {}, "cannot be compared"),
        (pa.array([1]), {}, "cannot be compared"),
        (None, {"on": "x"}, "the left table has no column 'x'"),
        (None, {"kind": "left"}, "unknown option 'kind'"),
        (None, {"with-keys": "maybe"}, "not one of yes, no"),
        (None, {"type": "sideways"}, "is not one of inner"),
        (None, {"type": "left,right"}, "takes one value"),
        (None, {"on": "l.k < r.k", "strategy": "sort-merge"}, "need an equality"),
        (None, {"backend": "opencl:200"}, "no such OpenCL device"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_are_silent_and_leave_the_session_usable(session, capfd, key, options, message):
    right = pa.record_batch({"k": pa.array([1], pa.timestamp("us"))})
    left = right if key is None else pa.record_batch({"k": key})
    with pytest.raises(ValueError, match=message):
        session.join(left, right, **{"on": "k", **options})
    assert len(session.join(right, right, on="k")) == 1
    assert capfd.readouterr() == ("", "")


def test_only_record_batches_are_tables(session):
    right = pa.record_batch({"k": [1]})
    with pytest.raises(ValueError, match="not a record batch"):
        session.join(pa.array([1]), right, on="k")
    with pytest.raises(ValueError, match="whole row that is NULL"):
        session.join(pa.array([{"k": 1}, None]), right, on="k")
    stream = (ctypes.c_void_p * 5)()
    assert not session.library.jb_join(session.handle, None, None, None, None, None, stream)
    assert b"missing" in session.library.jb_last_error(session.handle)


def test_the_caller_keeps_its_binding():
    usable = os.sched_getaffinity(0)
    table = pa.record_batch({"k": [1]})

    def join_under_each_binding():
        own = Session(LIBRARY)
        for binding, pin in (
            (usable, "spread"),
            ({max(usable)}, "compact"),
            ({max(usable)}, "none"),
        ):
            os.sched_setaffinity(0, binding)
            own.join(table, table, on="k", pin=pin)
            assert os.sched_getaffinity(0) == binding
        own.close()
        assert os.sched_getaffinity(0) == {max(usable)}

    with ThreadPoolExecutor(1) as thread:
        thread.submit(join_under_each_binding).result()


def test_sessions_side_by_side_keep_their_results_apart():
    def join_many(seed):
        own, random, kept = Session(LIBRARY), np.random.default_rng(seed), []
        for rows in random.integers(1, 200_000, 20):
            table = pa.record_batch({"k": np.arange(rows) + seed})
            kept.append((rows, own.join(table, table, on="k", threads=2)["k"]))
            if len(kept) > 4:
                rows, keys = kept.pop(random.integers(5))
                assert np.array_equal(np.sort(keys), np.arange(rows) + seed)
        own.close()

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(join_many, range(3)))


def test_inputs_are_not_copied_and_memory_is_reused_and_given_back():
    program = f"""
import runpy, numpy, pyarrow
def megabytes():
    return int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0]) / 1024
session = runpy.run_path("docs/examples/arrow_join.py")["Session"]({LIBRARY!r})
left = pyarrow.record_batch(dict(k=numpy.zeros(2**23, int), a=numpy.ones(2**23, int)))
right = pyarrow.record_batch(dict(k=[0]))
start = megabytes()
for output in ("sum", "rows", "rows", "rows"):
    session.join(left, right, on="k", output=output, threads=2)
    print(megabytes() - start)
session.close()
print(megabytes() - start)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
    summed, first, _, third, closed = map(float, printed.split())
    assert summed < 32  # each input column is 64 MiB, as is each of the output's
    assert 128 <= first < 192
    assert third < 192
    assert closed < 48


def test_it_exports_its_own_functions_and_leaves_malloc_alone():
    def symbols(which):
        listed = subprocess.check_output(["nm", "-D", which, "--just-symbols", LIBRARY], text=True)
        return {name.split("@")[0] for name in listed.split()}

    assert symbols("--defined-only") == {
        *("jb_open", "jb_close", "jb_join", "jb_last_error", "jb_version")
    }
    assert not symbols("--undefined-only") & {"exit", "_exit", "abort", "printf", "puts", "stderr"}
    ctypes.CDLL(LIBRARY)
    assert "libjemalloc" not in Path("/proc/self/maps").read_text()
