"""scripts/columns.py: Parquet and Arrow files as column folders."""

import runpy
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ROOT

SCRIPT = runpy.run_path(str(ROOT / "scripts/columns.py"))


@pytest.fixture
def convert(tmp_path, monkeypatch, capsys):
    """Converts `in` to `out`, and returns the columns, or the line that refuses them."""

    def run(*options):
        monkeypatch.setattr(
            sys, "argv", ["", str(tmp_path / "in"), str(tmp_path / "out"), *options]
        )
        if SCRIPT["main"]():
            (line,) = capsys.readouterr().err.splitlines()
            return line
        arrays = {path.stem: np.load(path) for path in (tmp_path / "out").iterdir()}
        return {
            name: np.ma.array(values, mask=~arrays.get(f"{name}.valid", np.True_)).tolist()
            for name, values in arrays.items()
            if not name.endswith(".valid")
        }

    return run


def write_arrow(table, path, writer=pa.ipc.new_file):
    with writer(path, table.schema) as file:
        file.write_table(table, max_chunksize=2)


def write_stream(table, path):
    write_arrow(table, path, pa.ipc.new_stream)


@pytest.mark.parametrize("write", [pq.write_table, write_arrow, write_stream])
def test_every_value_survives(convert, tmp_path, jb, capsys, write):
    columns = {
        "big": (pa.array([2**63 - 1, None, -(2**53) - 1]), None),
        "small": (pa.array([1, 255, None], pa.uint8()), None),
        "real": (pa.array([0.5, None, float("inf")], pa.float32()), None),
        "flag": (pa.array([True, None, False]), None),
        "nothing": (pa.nulls(3), None),
        "bytes": (pa.array([b"a\0b", b"", None]), None),
        "text": (pa.array(["é ", "", None]), ["é ".encode(), b"", None]),
        "coded": (pa.array(["x", None, "x"]).dictionary_encode(), [b"x", None, b"x"]),
        "day": (pa.array([date(1970, 1, 3), None, date(1969, 12, 31)]), [2, None, -1]),
        "when": (pa.array([1, None, -2], pa.timestamp("ms", "Asia/Tokyo")), [1000, None, -2000]),
        "id": (pa.array([Decimal(2**60 + 1), None, 0], pa.decimal128(38)), [2**60 + 1, None, 0]),
        "price": (pa.array([Decimal("19.99"), None, 1], pa.decimal128(38, 2)), [19.99, None, 1]),
    }
    write(pa.table({name: given for name, (given, _) in columns.items()}), tmp_path / "in")
    assert convert() == {name: kept or given.to_pylist() for name, (given, kept) in columns.items()}
    assert "day: date32[day] as days since 1970" in capsys.readouterr().out
    assert len(jb("join", "out", "out", "--on", "big,text", "--type", "semi").splitlines()) == 2


def test_a_spark_folder_keeps_its_partitions_and_every_column(convert, tmp_path):
    parts = {
        "day=1970-01-02/n=7/zip=007": {"k": [1]},
        "day=1970-01-03/n=__HIVE_DEFAULT_PARTITION__/zip=a%2Fb": {"k": [2], "later": ["x"]},
    }
    for folder, columns in parts.items():
        (tmp_path / "in" / folder).mkdir(parents=True)
        pq.write_table(pa.table(columns), tmp_path / "in" / folder / "part-00000.snappy.parquet")
        (tmp_path / "in" / folder / ".part-00000.snappy.parquet.crc").write_text("crc")
    (tmp_path / "in/_SUCCESS").touch()
    assert convert() == {
        "k": [1, 2],
        "day": [1, 2],
        "n": [7, None],
        "zip": [b"007", b"a/b"],
        "later": [None, b"x"],
    }


def test_int96_times_keep_their_range_and_are_not_rounded(convert, tmp_path):
    for times, expected in (
        (pa.array([1001], pa.timestamp("ns")), "cannot be kept exactly"),
        (pa.array([datetime(9999, 12, 31)]), str({"t": [253_402_214_400_000_000]})),
    ):
        pq.write_table(
            pa.table({"t": times}), tmp_path / "in", use_deprecated_int96_timestamps=True
        )
        assert expected in str(convert())


@pytest.mark.parametrize(
    ("name", "values", "option", "kept"),
    [
        ("c", pa.array([2**63], pa.uint64()), "--text=c", {"c": [b"9223372036854775808"]}),
        ("c", [Decimal("0.1234567890123456")], "--text=c", {"c": [b"0.1234567890123456"]}),
        (
            "c",
            pa.array([1], pa.timestamp("ns")),
            "--text=c",
            {"c": [b"1970-01-01 00:00:00.000000001"]},
        ),
        ("c", [[1]], "--drop=c", {}),
        ("c", [{"a": 1}], "--drop=c", {}),
        ("c", [b"a\0"], "--drop=c", {}),
        ("../c", [1], "--rename=../c=d", {"d": [1]}),
        ("k.valid", [True], "--rename=k.valid=d", {"d": [True]}),
    ],
)
def test_a_loss_is_refused_with_a_way_out(convert, tmp_path, name, values, option, kept):
    write_arrow(pa.table({"k": [1], name: values}), tmp_path / "in")
    line = convert()
    assert repr(name) in line
    assert option.split("=")[0] in line
    assert not (tmp_path / "out").exists()
    assert convert(option) == {"k": [1], **kept}


def test_bad_input_is_refused(convert, tmp_path):
    assert "No such file" in convert()
    (tmp_path / "in").mkdir()
    assert "holds no Parquet" in convert()
    pq.write_table(pa.table({"a": [1], "b": [2]}), tmp_path / "in/part-0")
    assert "no column 'c'" in convert("--drop", "c")
    assert "two columns are named 'b'" in convert("--rename", "a=b")
    pq.write_table(pa.table({"a": ["x"]}), tmp_path / "in/part-1")
    assert "incompatible types" in convert()
    (tmp_path / "in/part-1").write_text("a,b\n1,2\n")
    assert "cannot read" in convert()
    (tmp_path / "in/_delta_log").mkdir()
    assert "Delta table" in convert()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/mine").touch()
    assert "already holds files" in convert()


def test_an_empty_table(convert, tmp_path):
    pq.write_table(pa.table({"k": [1], "t": ["x"]})[:0], tmp_path / "in")
    assert convert() == {"k": [], "t": []}
