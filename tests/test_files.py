"""CSV files and folders of .npy files, in and out."""

import os
import resource
import signal

import numpy as np
import pytest
from conftest import bag

CLEAN = "id,name\n1,Zoë\n2,b\n3,\n"
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "a stated delimiter": "sep=:\r\n" + CLEAN.replace(",", ":"),
    "an empty row above the header": ",\n" + CLEAN,
    "no final line end": CLEAN[:-1],
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "a line of spaces": CLEAN + "  \n",
    "quoted": '"id","name"\n"1","Zoë"\n"2","b"\n"3",\n',
    "header in another case": CLEAN.replace("id,", " ID ,"),
    "keys as reals": "id,name\n1.0,Zoë\n2.0,b\n3.0,\\N\n",
    "padded keys": "id,name\n001,Zoë\n 2,b\n+3,\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it(jb, form):
    jb.write(l="id\n1\n2\n3\n4\n", r=SAVED[form])
    assert jb.join("--on", "id") == (["id", "name"], bag([(1, "Zoë"), (2, "b"), (3, None)]))


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_carried_columns_come_out_as_they_went_in(jb, backend):
    fields = [
        "007",
        "1.50",
        "-0",
        "+1",
        "1e3",
        " x ",
        '"a,b"',
        '"say ""hi"""',
        '"two\r\nlines"',
        '""',
        '"\\N"',
        "",
    ]
    fields += ["12345678901234567890123", "=1+1", "é"]
    header = "id," + ",".join(f"c{i}" for i in range(len(fields)))
    text = f"{header}\n01,{','.join(fields)}\n"
    jb.write(l=text, r="id\n1\n")
    assert jb("join", "l.csv", "r.csv", "--on", "id", "--backend", backend) == text


def test_csv_options(jb):
    jb.write(l="007:NA\n7:b\n", r='7:"NA"\n')
    options = ("--no-header", "--delimiter", ":", "--null", "NA", "--on", "c1")
    assert jb.join(*options) == (
        ["c1", "c2", "c2_right"],
        bag([("007", None, "NA"), (7, "b", "NA")]),
    )
    assert jb.join(*options, "--text", "c1")[1] == bag([(7, "b", "NA")])


def test_null_text_in_a_file_that_quotes_everything(jb):
    jb.write(l='"k","v"\n"NA","x"\n"1","y"\n', r="k\n1\n")
    assert jb.join("--on", "k", "--null", "NA", "--type", "anti")[1] == bag([(None, "x")])


def test_output_names_never_collide(jb):
    jb.write(l="k,v,v_right\n1,a,b\n", r="k,v,k_right\n1,c,d\n")
    assert jb.join("--on", "l.k = r.k")[0] == [
        "k",
        "v",
        "v_right",
        "k_right_right",
        "v_right_right",
        "k_right",
    ]


def test_names_with_spaces(jb):
    jb.write(l="order id,is open\n1,1\n", r="order id\n1\n")
    for on in ("order id", '"order id"', 'l."order id" = r.`order id` and "is open" = 1'):
        assert jb.join("--on", on, "--type", "semi")[1] == bag([(1, 1)])


UNREADABLE = {
    "": "l.csv is empty",
    "k,v\n1,a\n\n2\n": "l.csv line 4 has 1 field, but",
    'k,v\r\n1,"a\r\nb"\r\n2,c,d\r\n': "l.csv line 4 has 3 fields",
    "Sales report\nk,v\n1,a\n": "title above the header",
    "Sales report,\nk,v\n1,a\n": "line 2 has that name (is there a title",
    'k,v\n1,"a\n2,b\n': "l.csv line 2: a quote is never closed",
    'k,v\n1,a"b\n': "l.csv line 2: a stray quote",
    "k,v\n1,a\n".encode("utf-16"): "l.csv is UTF-16",
    "k,v\n1,a\nn/a,b\n": "l.csv line 3: k has 'n/a' in row 2, which cannot be read as a number",
    "k\na\nb\n": "but k in r.csv is numeric",
    "k\n9007199254740993\n1.5\n": "'9007199254740993' in row 1",
    "k;v\n1.044;a\n264;b\n": "the point may mark thousands",
    "k;v\n-123.044;a\n": "like -123.044 between semicolons",
    "k,v\n1,a\n\\N\n": "l.csv line 3 has 1 field",
    "k;v,w\n1;2,3\n": "two possible delimiters",
    "k;v\n1,5;a\n": "'1,5' in row 1",
    "k\n99999999999999999999\n": "cannot be read as a number",
    "k\n99999999999999999999.0\n": "cannot be read as a number",
    'k\n"-1,044.5"\n': "no decimal commas or thousands marks",
    "k\n1.5\n-9007199254740993\n": "it would lose digits",
    "k\n2024-01-15\n": "use --null if it means NULL",
    b"PAR1\x15\0": "l.csv is Parquet; convert it with joinbench-columns",
    b"\x93NUMPY\1\0": "name the folder",
    b"\x1f\x8b\x08\0": "l.csv is compressed",
    b"PK\3\4\x14\0": "l.csv is a workbook",
    "k,k\n1,2\n": "l.csv has 2 columns named 'k'",
}


@pytest.mark.parametrize("content", UNREADABLE)
def test_an_unreadable_csv_file_is_refused_with_its_cause(jb, content):
    jb.write(l=content, r="k\n1\n")
    assert UNREADABLE[content] in jb.refusal("join", "l.csv", "r.csv", "--on", "k")


@pytest.mark.parametrize("key", ["-0.125", "1234.125"])
def test_a_point_that_cannot_mark_thousands_is_decimal(jb, key):
    jb.write(l=f"k;v\n{key};a\n", r=f"k\n{key}0\n")
    assert jb.join("--on", "k")[1] == bag([(key, "a")])


def save(folder, **columns):
    folder.mkdir()
    for name, values in columns.items():
        np.save(folder / f"{name.replace('_', '.')}.npy", values)


def load(folder):
    return {path.stem: np.load(path) for path in folder.iterdir()}


def test_numpy_types_survive(jb):
    columns = {
        kind: np.array([np.iinfo(kind).min, np.iinfo(kind).max], kind)
        for kind in ("i1", "i2", "i4", "i8", "u1", "u2", "u4")
    }
    columns |= {
        "u8": np.array([0, 2**63 - 1], "u8"),
        "flag": np.array([True, False]),
        "text": np.array([b"007", b""]),
    }
    columns |= {"f4": np.array([0.1, np.inf], "f4"), "f8": np.array([0.1, -1e300])}
    save(jb.folder / "l", k=np.array([1, 2], "i2"), **columns)
    save(jb.folder / "r", k=np.array([1, 2]))
    jb("join", "l", "r", "--on", "k", "-o", "out/")
    out = load(jb.folder / "out")
    for name, values in columns.items():
        assert (out[name].dtype, out[name][np.argsort(out["k"])].tolist()) == (
            values.dtype,
            values.tolist(),
        )
    assert (
        jb("join", "l", "r", "--on", "k", "--where", "l.k = 1")
        .splitlines()[1]
        .startswith("1,0.1,0.1,1,-128,")
    )


def test_nulls_and_mixed_key_types_in_a_folder(jb):
    save(
        jb.folder / "l",
        k=np.array([1, 9], "i4"),
        k_valid=np.array([True, False]),
        v=np.array([5, 6]),
    )
    jb.write(r=f"k,name\n1,one\n{2**40},far\n")
    jb("join", "l", "r.csv", "--on", "k", "--type", "full", "-o", "out/")
    out = load(jb.folder / "out")
    rows = zip(
        *(
            np.ma.array(out[name], mask=~out[f"{name}.valid"]).tolist()
            for name in ("k", "v", "name")
        ),
        strict=True,
    )
    assert set(rows) == {(1, 5, b"one"), (None, 6, None), (2**40, None, b"far")}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({}, "holds no .npy files"),
        ({"k": np.zeros((2, 2))}, "not a one-dimensional array"),
        ({"k": np.array(["a"])}, "has the type <U1"),
        ({"k": np.zeros(2, ">i4")}, "has the type >i4"),
        ({"k": np.zeros(2, "i4,i4")}, "holds records"),
        ({"k": np.array([2**63], "u8")}, "2^63 or more"),
        ({"k": np.zeros(2), "v": np.zeros(3)}, "has 3 rows, but k.npy has 2"),
        ({"k": np.zeros(2), "k_valid": np.ones(3, bool)}, "must hold 2 booleans"),
        ({"k": np.zeros(2), "v_valid": np.ones(2, bool)}, "v.npy beside it"),
    ],
)
def test_an_unreadable_folder_is_refused_with_its_cause(jb, columns, cause):
    save(jb.folder / "l", **columns)
    assert cause in jb.refusal("join", "l", "l", "--on", "k")


@pytest.mark.parametrize(("kind", "rows"), [("|S0", 10**8), ("|Sd/r", 10**8), ("<i8x", 0)])
def test_a_bare_header_with_a_bad_type_is_refused(jb, kind, rows):
    save(jb.folder / "l")
    with (jb.folder / "l/k.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": kind, "fortran_order": False, "shape": (rows,)}
        )
    assert f"has the type {kind}" in jb.refusal("join", "l", "l", "--on", "k")


@pytest.mark.parametrize("size", [0, 9, 40, 130])
def test_a_cut_numpy_file_is_refused(jb, size):
    save(jb.folder / "l", k=np.arange(4))
    path = jb.folder / "l" / "k.npy"
    path.write_bytes(path.read_bytes()[:size])
    assert "l/k.npy" in jb.refusal("join", "l", "l", "--on", "k")


def test_nothing_is_lost_to_an_output(jb):
    jb.write(l="k,../up\n1,2\n", r="k\n1\n", out="earlier")
    join = ("join", "l.csv", "r.csv", "--on")
    jb.refusal(*join, "missing", "-o", "out.csv")
    assert "cannot name a .npy file" in jb.refusal(*join, "k", "-o", "folder/")
    assert "not empty" in jb.refusal("join", "r.csv", "r.csv", "--on", "k", "-o", ".")
    assert "No space left" in jb.refusal(*join, "k", "-o", "/dev/full")
    assert sorted(path.name for path in jb.folder.iterdir()) == ["l.csv", "out.csv", "r.csv"]
    assert (jb.folder / "out.csv").read_text() == "earlier"
    jb(*join, "k", "-o", "out.csv")
    assert (jb.folder / "out.csv").read_text() == "k,../up\n1,2\n"


def test_appending_to_standard_output_keeps_what_was_there(jb):
    jb.write(l="k\n1\n", log="earlier\n")
    with (jb.folder / "log.csv").open("a") as log:
        jb.call("join", "l.csv", "l.csv", "--on", "k", "-o", "/dev/stdout", stdout=log)
    assert (jb.folder / "log.csv").read_text() == "earlier\nk\n1\n"


def test_an_unfinished_folder_is_not_a_table(jb):
    jb.write(l="k,a,z\n1,2," + "x" * 5000 + "\n", r="k\n1\n")

    def small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    join = ("join", "l.csv", "r.csv", "--on", "k", "-o", "out/")
    assert "out//z.npy" in jb.refusal(*join, preexec_fn=small_files, restore_signals=False)
    assert not list((jb.folder / "out").iterdir())
    (jb.folder / "out" / "UNFINISHED").mkdir()  # as a killed join leaves it
    assert "not written to the end" in jb.refusal("join", "out", "out", "--on", "k")


@pytest.mark.parametrize(
    ("values", "pairs"),
    [
        ("9\n10\nNA", [("10", "9"), ("10", "NA"), ("9", "NA")]),
        ('"9,5"\n"10,0"', [("10,0", "9,5")]),
    ],
)
def test_numbers_are_not_compared_as_text_unasked(jb, values, pairs):
    jb.write(l=f"v\n{values}\n", r=f"v\n{values}\n")
    assert "looks numeric" in jb.refusal("join", "l.csv", "r.csv", "--on", "l.v < r.v")
    assert sorted(jb.join("--on", "l.v < r.v", "--text", "v")[1].elements()) == pairs


def test_blanks_among_numbers_are_null(jb):
    jb.write(l="k\n1\n", r='k\n2\n""\n')
    assert not jb.join("--on", "k", "--type", "not_in")[1]


def test_output_reads_back_the_same(jb):
    jb.write(l='k,"a;b;c;d;e",price,code\n1,"",1.5,1.50\n2,,10.25,7\n', r="k\n1\n2\n")
    first = jb.join("--on", "k")
    jb("join", "l.csv", "r.csv", "--on", "k", "-o", "out/")
    assert [load(jb.folder / "out")[name].dtype for name in ("price", "code")] == ["f8", "S4"]
    jb("join", "l.csv", "r.csv", "--on", "k", "-o", "l.csv", "--overwrite")
    assert jb.join("--on", "k") == first
    assert len(jb.join("--on", "k", "--where", '"a;b;c;d;e" is null')[1]) == 1


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n\n"])
def test_a_file_of_many_blocks_whose_columns_widen_late(jb, line_end):
    rows = [(i, -i, i * 7919, f'a "{i}",\n' * (i % 3 + 1)) for i in range(20000)]
    rows += [(20000, -(2**63), "007", 'long "text" ' * 9000), (20001, 2**63 - 1, 2**63, "x")]
    lines = ['{},{},{},"{}"'.format(*row[:3], row[3].replace('"', '""')) for row in rows]
    text = line_end.join(["k,wide,word,note", *lines])
    jb.write(l=text, r="k\n-1\n")
    assert jb.join("--on", "k", "--type", "anti")[1] == bag(rows)
    jb.write(l=text + line_end + "1,2")
    line = len((text + line_end).splitlines()) + 1
    assert f"line {line} has 2 fields" in jb.refusal("join", "l.csv", "r.csv", "--on", "k")


@pytest.mark.parametrize(("kind", "digits"), [("f4", 6), ("f8", 15)])
def test_reals_get_the_fewest_digits(jb, kind, digits):
    dice = np.random.default_rng(1)
    wild = dice.normal(size=3000) * 10.0 ** dice.integers(-6, 17, 3000)
    edges = [2.0 ** np.arange(-16, 53), 10.0 ** np.arange(-6, 17)]
    values = np.concatenate([wild, wild.round(2), *edges]).astype(kind)
    save(jb.folder / "l", v=values)
    jb.write(r="k\n1\n")

    def spell(value):
        texts = (f"{float(value):.{count}g}" for count in range(digits, 18))
        return next(text for text in texts if type(value)(text) == value) + ",1"

    written = jb("join", "l", "r.csv", "--type", "cross").splitlines()[1:]
    assert sorted(written) == sorted(map(spell, values))


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_many_chunks_reach_a_folder(jb, backend):
    save(jb.folder / "l", a=np.arange(500), t=np.arange(500).astype("S3"))
    save(jb.folder / "r", b=np.arange(400), b_valid=np.arange(400) > 0)
    jb("join", "l", "r", "--type", "cross", "--backend", backend, "-o", "out/")
    out = load(jb.folder / "out")
    assert np.array_equal(np.sort(out["a"] * 400 + out["b"] * out["b.valid"]), np.arange(200000))
    assert np.array_equal(out["t"].astype(int), out["a"])
    assert np.array_equal(out["b.valid"].sum(), 500 * 399)


@pytest.mark.parametrize("ignored", [False, True])
def test_a_closed_pipe_ends_a_join_too_large_for_memory(jb, ignored):
    save(jb.folder / "l", a=np.arange(10**6))
    reading, writing = os.pipe()
    os.close(reading)
    done = jb.call("join", "l", "l", "--type", "cross", stdout=writing, restore_signals=not ignored)
    os.close(writing)
    assert done.returncode == (2 if ignored else -signal.SIGPIPE)


def test_limits(jb):
    join = ("join", "l.csv", "r.csv", "--on")
    jb.write(l="k" + ",c" * 16383 + "\n1" + ",2" * 16383 + "\n", r="k\n1\n")
    assert jb(*join, "k") == (jb.folder / "l.csv").read_text()
    assert "at most 65536 bytes" in jb.refusal(*join, "k" + " " * 65536)
    assert "at most 64 comparisons" in jb.refusal(*join, ",".join("k" * 65))
    jb.write(l="k" + ",c" * 16384)
    assert "16385 columns, and the most is 16384" in jb.refusal(*join, "k")
    jb.write(l="k,v\n1," + "x" * (2**24 - 1) + "\n")
    assert jb(*join, "k") == (jb.folder / "l.csv").read_text()
    jb.write(l="k,v\n1," + "x" * 2**24)
    assert "line 2: a field is longer than 16777215 bytes" in jb.refusal(*join, "k")
    (jb.folder / "l").mkdir()
    with (jb.folder / "l" / "k.npy").open("wb") as file:
        header = {"descr": "|i1", "fortran_order": False, "shape": (2**31,)}
        np.lib.format.write_array_header_1_0(file, header)
    assert "more than 2147483647 rows" in jb.refusal("join", "l", "l", "--on", "k")


@pytest.mark.parametrize("command", ["join l.csv r.csv", "run --list --left l.csv --right r.csv"])
def test_notes(jb, command):
    def notes(**files):
        jb.write(**files)
        done = jb.call(*command.split(), "--on", "k")
        assert done.returncode == 0
        return done.stderr.decode()

    assert notes(l="k\n2024-01-31\n2024-02-01\n", r="k\n31/01/2024\n") == (
        "joinbench: note: the keys share no value: k in l.csv has '2024-01-31', '2024-02-01', "
        "and k in r.csv has '31/01/2024'\n"
    )
    assert not notes(l="k\n" + "1\n" * 20000 + "2\n", r="k\n2\n")
    assert "l.csv line 3 has nothing but delimiters" in notes(l="k,v\n2,a\n,\n")
    assert "save r.csv as UTF-8" in notes(l="k\na\nZoë\n", r="k\na\nZoë\n".encode("latin-1"))
