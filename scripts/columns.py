#!/usr/bin/env python3
"""Turns a Parquet or Arrow file, or a folder of them as Spark writes, into a column folder."""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

try:
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq
except ImportError as missing:
    print(f"joinbench-columns: {missing}; run `pip install pyarrow numpy`", file=sys.stderr)
    sys.exit(2)

MOST_ROWS = 2**31 - 1
LONGEST_TEXT = 2**24 - 1
TEXT_PIECE_BYTES = 2**26  # of padded texts, held at a time
DOUBLE_DIGITS = 15  # decimals of this many digits have doubles of their own, in the same order
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
MISLEADING_FOLDERS = {
    "_temporary": "was not written to the end",
    "_delta_log": "is a Delta table, whose files may hold deleted rows; export it as Parquet",
    ".hoodie": "is a Hudi table, whose files may hold deleted rows; export it as Parquet",
}


class RefusalError(Exception):
    """Input that cannot be converted without a loss."""


@dataclass
class Column:
    name: str
    values: pa.ChunkedArray  # integers, floats, booleans or large binaries
    note: str  # how the values were restated, if they were


def part_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name in MISLEADING_FOLDERS:
            raise RefusalError(f"{folder} {MISLEADING_FOLDERS[path.name]}")
        if path.name.startswith(("_", ".")) and "=" not in path.name:
            continue  # _SUCCESS, checksums and the like
        yield from part_files(path) if path.is_dir() else [path]


def read_parquet(path: Path) -> pa.Table:
    """Spark's INT96 times reach beyond what 64 bits of nanoseconds hold, and may be finer than
    microseconds, so each column is read in the unit that keeps it whole."""
    file = pq.ParquetFile(path, coerce_int96_timestamp_unit="us")
    table = file.read()
    for name in [leaf.path for leaf in file.schema if leaf.physical_type == "INT96"]:
        if name not in table.column_names:
            continue  # part of a nested column
        fine = pq.ParquetFile(path, coerce_int96_timestamp_unit="ns").read([name])[name]
        coarse = table[name].cast(pa.int64())
        if pc.any(pc.not_equal(pc.multiply(coarse, 1000), fine.cast(pa.int64()))).as_py():
            pc.multiply_checked(coarse, 1000)  # raises if neither unit does
            table = table.set_column(table.column_names.index(name), name, fine)
    return table


def read_file(path: Path) -> pa.Table:
    with path.open("rb") as file:
        magic = file.read(6)
    try:
        if magic.startswith(b"PAR1"):
            return read_parquet(path)
        reader = pa.ipc.open_file if magic == b"ARROW1" else pa.ipc.open_stream
        return reader(pa.memory_map(str(path))).read_all()
    except (pa.ArrowException, OSError) as error:
        raise RefusalError(f"cannot read {path} as Parquet or Arrow: {error}") from error


def partition_type(values: set[str]) -> pa.DataType:
    """Integers or dates if every value is spelled as one would be written, and else text."""
    for candidate in (pa.int64(), pa.date32()):
        try:
            if set(pa.array(values).cast(candidate).cast(pa.string()).to_pylist()) == values:
                return candidate
        except pa.ArrowInvalid:
            continue
    return pa.string()


def read_folder(folder: Path) -> pa.Table:
    """All the parts, with a column for each KEY=VALUE in their paths."""
    parts = []
    spellings: dict[str, set[str]] = {}
    for path in part_files(folder):
        part = read_file(path)
        for step in path.relative_to(folder).parent.parts:
            key, is_partition, value = map(unquote, step.partition("="))
            if is_partition and key not in part.column_names:
                cell = None if value == NULL_PARTITION else value
                spellings.setdefault(key, set()).update({value} - {NULL_PARTITION})
                part = part.append_column(key, pa.repeat(pa.scalar(cell, pa.string()), len(part)))
        parts.append(part)
    if not parts:
        raise RefusalError(f"{folder} holds no Parquet or Arrow files")
    table = pa.concat_tables(parts, promote_options="default")
    for key, values in spellings.items():
        typed = table[key].cast(partition_type(values))
        table = table.set_column(table.column_names.index(key), key, typed)
    return table


def restate_decimals(values: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str]:
    scale = values.type.scale
    if scale <= 0:
        return values.cast(pa.int64()), "integers"
    short = values.cast(pa.decimal128(DOUBLE_DIGITS, scale))
    return short.cast(pa.string()).cast(pa.float64()), "the nearest doubles"


def restate(values: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str]:
    """The values in a type that a folder has. Every cast is checked, and raises on a loss."""
    kind, types = values.type, pa.types
    if types.is_uint64(kind):
        values.cast(pa.int64())
    if types.is_float16(kind):
        return values.cast(pa.float32()), "floats of 32 bits"
    if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        return values, ""
    if types.is_null(kind):
        return values.cast(pa.int32()), "integers"
    if types.is_decimal(kind):
        return restate_decimals(values)
    # One unit for each kind of time, so that any two tables compare rightly.
    if types.is_date(kind):
        return values.cast(pa.date32()).cast(pa.int32()), "days since 1970"
    for applies, unit, note in (
        (types.is_timestamp, pa.timestamp("us", getattr(kind, "tz", None)), " since 1970"),
        (types.is_time, pa.time64("us"), " since midnight"),
        (types.is_duration, pa.duration("us"), ""),
    ):
        if applies(kind):
            return values.cast(unit).cast(pa.int64()), f"microseconds{note}"
    return values.cast(pa.large_binary()), ""


def longest(texts: pa.ChunkedArray) -> int:
    return int(pc.max(pc.binary_length(texts)).as_py() or 1)


def convert(source: str, name: str, values: pa.ChunkedArray, as_text: bool) -> Column:
    if not name or re.search(r"[/\0]|^\._|\.valid$", name) or len(name.encode()) > 245:
        raise RefusalError(f"{name!r} cannot name a column's file; use --rename or --drop")
    kind = values.type
    try:
        if isinstance(kind, pa.BaseExtensionType):
            values = values.cast(kind.storage_type)
        if pa.types.is_dictionary(values.type):
            values = values.cast(values.type.value_type)
        values, note = restate(values.cast(pa.large_string()) if as_text else values)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        ways = "--drop" if as_text or pa.types.is_nested(kind) else "--text or --drop"
        raise RefusalError(
            f"the column {source!r}, of {kind}, cannot be kept exactly ({error}); use {ways}"
        ) from error
    if pa.types.is_large_binary(values.type) and (
        pc.any(pc.ends_with(values, "\0")).as_py() or longest(values) > LONGEST_TEXT
    ):
        raise RefusalError(
            f"the column {source!r} has a value that ends in a zero byte or reaches 16 MiB, "
            "which a folder cannot hold; use --drop"
        )
    note = "text" if as_text else note
    return Column(name, values, f"{kind} as {note}" if note else "")


def choose_columns(table: pa.Table, options: argparse.Namespace) -> list[Column]:
    renamed = dict(options.rename)
    for name in (*options.drop, *options.text, *renamed):
        if name not in table.column_names:
            raise RefusalError(f"no column {name!r}; there are {', '.join(table.column_names)}")
    columns = [
        convert(name, renamed.get(name, name), values, name in options.text)
        for name, values in zip(table.column_names, table.columns, strict=True)
        if name not in options.drop
    ]
    names = [column.name for column in columns]
    for name in names:
        if names.count(name) > 1:
            raise RefusalError(f"two columns are named {name!r}")
    if not columns or len(table) > MOST_ROWS:
        raise RefusalError(f"a table needs a column, and has at most {MOST_ROWS} rows")
    return columns


def write_texts(path: Path, texts: pa.ChunkedArray) -> None:
    width = longest(texts)
    step = TEXT_PIECE_BYTES // width
    header: dict[str, Any] = {"descr": f"|S{width}", "fortran_order": False, "shape": (len(texts),)}
    with path.open("xb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for first in range(0, len(texts), step):
            file.write(texts.slice(first, step).fill_null(b"").to_numpy().astype(f"S{width}").data)


def write_column(folder: Path, column: Column) -> None:
    values, path = column.values, folder / f"{column.name}.npy"
    if values.null_count:
        np.save(folder / f"{column.name}.valid.npy", values.is_valid().to_numpy())
    if pa.types.is_large_binary(values.type):
        write_texts(path, values)
    else:
        np.save(path, values.fill_null(pa.scalar(0).cast(values.type)).to_numpy())


def run(options: argparse.Namespace) -> None:
    source, folder = options.source, options.folder
    if folder.exists() and any(folder.iterdir()):
        raise RefusalError(f"{folder} already holds files; name a new or empty folder")
    table = read_folder(source) if source.is_dir() else read_file(source)
    columns = choose_columns(table, options)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "UNFINISHED").touch()
    for column in columns:
        write_column(folder, column)
        if column.note:
            print(f"{column.name}: {column.note}")
    (folder / "UNFINISHED").unlink()
    print(f"{folder}: {len(table):,} rows of {len(columns)} columns")


def renaming(text: str) -> tuple[str, str]:
    old, new = text.rsplit("=", 1)
    return old, new


def main() -> int:
    parser = argparse.ArgumentParser(prog="joinbench-columns", description=__doc__)
    parser.add_argument("source", type=Path, help="a file, or a folder of part files")
    parser.add_argument("folder", type=Path, help="where to write; it must be new or empty")
    for flag, metavar, reader, meaning in (
        ("--drop", "COLUMN", str, "leave a column out"),
        ("--text", "COLUMN", str, "write a column as text"),
        ("--rename", "OLD=NEW", renaming, "give a column another name"),
    ):
        parser.add_argument(
            flag, metavar=metavar, type=reader, action="append", default=[], help=meaning
        )
    try:
        run(parser.parse_args())
    except (RefusalError, OSError, pa.ArrowException) as error:
        print("joinbench-columns:", *str(error).split(), file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
