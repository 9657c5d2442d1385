import math
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accgui.errors import InputError
from accgui.records import tables, workbooks
from accgui.records.tables import read_table, write_table

EXPECTED = {"x": [1.5, -2.25], "size (µm)": [1200.0, 4.0]}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "table.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "x,size (µm)\n1.5,1200\n-2.25,4",
        "x;size (µm)\r\n1,5;1200\r\n-2,25;4\r\n",
        "x;size (µm)\n1,5;1.200\n−2,25;4\n",
        "x\tsize (µm)\r1.5\t1,200\r-2.25\t4\r",
        'x,size (µm)\n"1,5","1 200,0"\n"-2,25",4\n',
        "sep=;\nx;size (µm)\n1.5;1.2D3\n-2.25;4\n",
        "Scan of Monday;\n;\nOperator;night shift\nx;size (µm)\n;\n1,5;1200\n\n-2,25;4\n;\n",
        "Energy,100\nx,size (µm)\n1.5,1200\n-2.25,4\n",
        "# by hand\nx,size (µm)\nmm,µm\n1.5,1200\n# beam lost\n-2.25,4\n",
        "# x,size (µm)\n1.5,1200\n-2.25,4\n",
        '  x   "size (µm)"\n 1.5   1200\n-2.25  4\n',
        ",x,size (µm),\n0,1.5,1200,\n1,-2.25,4,\n",
        "x,size (µm)\n1.5,1200\nx,size (µm)\n-2.25,4\n",
    ],
)
def test_the_same_table_in_many_forms(read, text):
    assert read(text).to_dict("list") == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert read("x,size (µm)\n1.5,1200\n-2.25,4\n", encoding).to_dict("list") == EXPECTED


@pytest.mark.parametrize("text", ["1 2\n3 4\n", "Report\t\n\t\n1\t2\n3\t4\n", "1,0 2,0\n3,0 4,0\n"])
def test_without_a_header_every_row_is_data(read, text):
    frame = read(text)
    assert frame.to_dict("list") == {"column 1": [1, 3], "column 2": [2, 4]}
    assert frame.attrs["has_header"] is False


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n1,5\n2,25\n", {"a": [1, 2], "b": [5, 25]}),
        ("Scan\na,b\n1,5\n2,25\n3,1\n", {"a": [1, 2, 3], "b": [5, 25, 1]}),
        ("a b\n1 500\n2 250\n", {"a": [1, 2], "b": [500, 250]}),
        ("size (mm)\n1,5\n2,25\n", {"size (mm)": [1.5, 2.25]}),
        ("size (mm)\n1.5\n2.25\n", {"size (mm)": [1.5, 2.25]}),
        ("t,a\n9 May 10:00,1\n9 May 10:01,2\n", {"t": ["9 May 10:00", "9 May 10:01"], "a": [1, 2]}),
    ],
)
def test_the_header_tells_a_separator_from_a_part_of_a_value(read, text, expected):
    assert read(text).to_dict("list") == expected


def test_bad_cells_stay_text_and_keep_their_row(read):
    frame = read("a,b\n#DIV/0!,n/a\n2,\nabout 3,5\n4,6\n")
    assert frame["a"].tolist() == ["#DIV/0!", 2.0, "about 3", 4.0]
    np.testing.assert_equal(frame["b"].to_numpy(), [math.nan, math.nan, 5, 6])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1;2\n1,234;3\n", "line 3: '1,234' could be 1234 or 1.234"),
        ("a,b\n1,2\n3,4\n1,5,2,5\n", "line 4: 4 cells"),
        ("a,a\n1,2\n", "two different columns are named 'a'"),
        ('a,b\n1,2\n3,"four\n5,6\n', "quote before 'four' is never closed"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
        ("\0\1\2", "not a text file"),
    ],
)
def test_doubt_gets_a_message(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), (" ", ".")])
@pytest.mark.parametrize("last", ["7", "oops"])
def test_long_tables_read_as_short_ones_do(read, separator, mark, last):
    numbers = np.random.default_rng(0).normal(size=(300, 2))
    rows = [separator.join(repr(v).replace(".", mark) for v in row) for row in numbers.tolist()]
    frame = read("\n".join(["Title", "", f"a{separator}b", *rows, f"1{separator}{last}"]))
    assert frame[:-1].to_numpy().tolist() == numbers.tolist()
    assert frame.iloc[-1].to_dict() == {"a": 1, "b": 7 if last == "7" else last}


def test_the_workbook_sheet_with_the_numbers_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for cells in (["Scan"], [], ["x", "y"], [1.234, "2,5"], [], [0.1, 3]):
        sheet.append(cells)
    book.save(tmp_path / "scan.xlsx")
    assert read_table(tmp_path / "scan.xlsx").to_dict("list") == {"x": [1.234, 0.1], "y": [2.5, 3]}


def test_a_cell_in_the_far_corner_does_not_blow_up_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for number in range(1000):
        book.active.append([number])
    book.active["XFD2000"] = 1
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(InputError, match="more than 10,000,000 cells"):
        read_table(tmp_path / "sparse.xlsx")


def test_oversized_and_damaged_files_are_refused(tmp_path, read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TEXT_BYTES", 1000)
    monkeypatch.setattr(workbooks, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        read("1,2\n" * 300)
    with zipfile.ZipFile(path := tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("sheet.xml", " " * 5000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table(path)
    path.write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="not an xlsx workbook"):
        read_table(path)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_exported_text_is_no_formula_and_comes_back(tmp_path, suffix):
    texts = ["=1+1", "+A1", "-A1", "@SUM(A1)"]
    frame = pd.DataFrame({"=name": [-1.5, 2, 3, 4], "note": texts})
    write_table(frame, path := tmp_path / f"out{suffix}")
    if suffix == ".xlsx":
        raw = pd.read_excel(path)
    else:
        raw = pd.read_csv(path, sep="," if suffix == ".csv" else "\t")
    assert raw.to_dict("list") == {"'=name": [-1.5, 2, 3, 4], "note": [f"'{t}" for t in texts]}
    assert read_table(path).to_dict("list") == frame.to_dict("list")


@given(rows=st.lists(st.tuples(st.floats(allow_nan=False), st.floats()), min_size=1, max_size=8))
def test_every_float_survives_a_round_trip(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    write_table(pd.DataFrame(rows, columns=["a", "b"]), path)
    np.testing.assert_equal(read_table(path)[["a", "b"]].to_numpy(), np.array(rows))


@given(
    rows=st.lists(st.lists(st.integers(-2000, 2000), min_size=2, max_size=2), min_size=1),
    separator=st.sampled_from(",;\t "),
)
def test_whole_numbers_are_never_glued_together(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "whole.csv"
    pd.DataFrame(rows, columns=["a", "b"]).to_csv(path, sep=separator, index=False)
    assert read_table(path)[["a", "b"]].to_numpy().tolist() == rows


@given(text=st.text(',;\t "\n\r#-.0123ae', max_size=40))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "noise.csv").write_bytes(text.encode())
    try:
        assert len(read_table(path)) > 0
    except InputError as error:
        assert "noise.csv" in str(error)


def test_a_failed_cell_in_the_first_row_does_not_make_it_the_header(tmp_path):
    (tmp_path / "t.csv").write_text("who,x,y\nfirst,#DIV/0!,1\nsecond,2,3\nthird,4,5\n")
    frame = read_table(tmp_path / "t.csv")
    assert list(frame) == ["who", "x", "y"] and list(frame["y"]) == [1, 3, 5]
