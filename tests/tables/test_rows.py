"""No row is dropped or shifted silently."""

import csv
import gzip
import io
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.core import limits
from hornbeam.core.schema import Column, Schema

GOOD = [f"{n}.5,{'abc'[n % 3]},{n % 7}" for n in range(400)]


def with_line(number, line, header="x,word,n"):
    lines = [header, *GOOD]
    lines[number - 1] = line
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("number", [2, 3, 250, 401])
@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("1.5,a", "ends before column 'n'"),
        ("1.5", "ends before column 'word'"),
        ("1,5,a,2", "'2' stands after the last column, 'n'"),
        ("1,5,a,", "has 4 cells"),
        ("1.5,a,45x", "column 'n': '45x' is not a number"),
        ('"45,0x",a,1', "column 'x': '45,0x' is not a number"),
        ('1.5,"a,2', "quote"),
    ],
)
def test_a_fault_is_reported_wherever_it_is(read, small_blocks, number, line, fault):
    with pytest.raises(hb.InputError, match=rf"Line {number}\b.*{fault}"):
        read(with_line(number, line))
    assert len(read(with_line(number, line), skip=number)["x"]) == 399


@pytest.mark.parametrize("pack", [str.encode, lambda text: gzip.compress(text.encode())])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_line_numbers_count_titles_and_line_breaks_in_cells(read, small_blocks, pack, end):
    content = "Title\n\n" + with_line(300, "oops,a,1").replace(",b,", ',"b\nb",', 50)
    with pytest.raises(hb.InputError, match="Line 352, column 'x'"):
        read(pack(content.replace("\n", end)))


def test_a_short_row_is_not_hidden_by_gaps_or_quoted_separators(read):
    with pytest.raises(hb.InputError, match="Line 4 has 2 cells"):
        read('x,word,n\n1,"a,b",\n2,c,\n3,d\n4,e,5\n')


def test_two_stray_quotes_do_not_swallow_the_rows_between(read):
    with pytest.raises(hb.InputError, match="Line 3 opens a quote"):
        read('x,word,n\n1,a,1\n2,"b,2\n3,c,3\n4,"d,4\n5,e,5\n')
    with pytest.raises(hb.InputError, match="Line 2 opens a quote"):
        read('x,word\n1,"\n2,b\n"c" ,"\n4,d\n')


def test_a_skipped_row_goes_with_all_its_lines(read):
    assert read('x,word\n1,"a\nb"\n2,c\n', skip=2) == {"x": [2], "word": ["c"]}


def test_inch_marks_are_text(read):
    assert read('size,n\n5" nail,1\nbolt,2\n6" nail,3\n')["size"] == ['5" nail', "bolt", '6" nail']


def test_a_value_in_the_padding_is_a_ragged_row(read):
    with pytest.raises(hb.InputError, match=r"Line 3 .* '9' stands after"):
        read("a;b;\n1;2;\n3;4;9\n5;6;\n7;8;\n")


def test_skipped_rows_are_noted(read):
    assert read("a,b\n1,2\n,\n3,4\na,b\n5,6\nTotal,12\n")["a"] == [1, 3, 5]
    for note in ("line 3: no values", "line 5: the header again", "line 7: a row of totals"):
        assert note in read.notes


@pytest.mark.parametrize("pack", [str.encode, lambda text: gzip.compress(text.encode())])
@pytest.mark.parametrize(
    ("line", "column", "value"),
    [
        ("1.5,a,2.5", "n", 2.5),
        ("1.5,a,007", "n", "007"),
        ("N/A,a,1", "x", None),
        ("$5,a,1", "x", 5),
    ],
)
def test_a_column_may_change_late(read, small_blocks, pack, line, column, value):
    assert read(pack(with_line(401, line)))[column][-1] == value


CELLS = st.text('ab,;"\n é', min_size=1, max_size=6).map(lambda text: f"x{text}x") | st.none()


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(-99, 99), CELLS, CELLS), min_size=1), st.booleans())
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, packed):
    csv.writer(out := io.StringIO()).writerows([("n", "p", "q"), *rows])
    path, content = tmp_path_factory.getbasetemp() / "written.csv", out.getvalue().encode()
    path.write_bytes(gzip.compress(content) if packed else content)
    assert hb.read_table(path, keep_case=True).rows() == rows


PIECES = [*',,,;\t\n\n\n\r"  |', "a", "b", "NA", "1", "2.5", "1,234", "007", "1e999", "-", "%"]
PIECES += ["01/02/03", "2024-02-30", "2024-01-01 25:61", "é", "\0", "true", "Total", "{", "²", "٣"]


@settings(max_examples=500)
@given(
    st.sampled_from(["", "", "a,b\n", "@relation r\n@attribute a real\n@data\n", '{"a":1}\n']),
    st.lists(st.sampled_from(PIECES), max_size=40),
    st.sampled_from([{}, {}, {"header": "1-2"}, {"header": "none"}, {"names": ["p", "q"]}]),
)
def test_any_text_gives_a_table_or_a_clear_error(tmp_path_factory, start, pieces, options):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_text(start + "".join(pieces), encoding="utf-8", newline="")
    with warnings.catch_warnings(action="ignore", category=hb.HornbeamWarning):
        try:
            assert hb.read_table(path, **options).height
        except hb.InputError as error:
            assert len(str(error)) < 400


@pytest.mark.parametrize("number", [2, 401])
@pytest.mark.parametrize("quote", ["", '"'])
def test_an_overlong_cell_is_refused(read, number, quote):
    cell = quote + "x" * (limits.MAX_CELL_LENGTH + 1) + quote
    with pytest.raises(hb.InputError, match=f"Line {number} has a cell longer than the limit"):
        read(with_line(number, f"1.5,{cell},1"))


def test_an_endless_line_is_refused_before_it_is_unpacked(read):
    with pytest.raises(hb.InputError, match="longer than the limit"):
        read(gzip.compress(b"x" * 2**22, 1) * 2000)


def test_too_many_columns_are_refused(read):
    with pytest.raises(hb.InputError, match="100,001 columns; the limit is 100,000"):
        read(("1," * limits.MAX_COLUMNS + "1\n") * 2)


def test_a_last_row_with_a_known_category_is_no_row_of_totals(read):
    schema = Schema((Column("knee", "category", ("Partial", "Total")), Column("age", "number")))
    table = read("Knee,age\nPartial,60\nPartial,71\nTotal,68\n", schema=schema)
    assert table["age"] == [60, 71, 68]


@pytest.mark.parametrize("pack", [str.encode, lambda text: gzip.compress(text.encode())])
def test_totals_are_skipped_without_a_final_line_end(read, small_blocks, pack):
    table = read(pack("k,n\n" + "a,1\n" * 5000 + "Total,5000"))
    assert table == {"k": ["a"] * 5000, "n": [1] * 5000}
