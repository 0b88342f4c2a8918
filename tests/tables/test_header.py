import pytest

import hornbeam as hb
from hornbeam.core.schema import Column, Schema

NUMBERS = "".join(f"{n * 7 % 5}.5,{n % 3},{'ab'[n % 2]}\n" for n in range(12))
WORDS = "".join(f"{'pq'[n % 2]},{'rst'[n % 3]},{'uv'[n // 6]}\n" for n in range(12))
UNNAMED = ["column_1", "column_2", "column_3"]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (NUMBERS, UNNAMED),
        (WORDS, UNNAMED),
        ("A title\n" + NUMBERS, UNNAMED),
        ("x,y,z\n" + WORDS, ["x", "y", "z"]),
        ("A title,,\nx,y,z\n" + WORDS, ["x", "y", "z"]),
        ("0,1,label\n" + NUMBERS, ["0", "1", "label"]),
        ("2019,2020,label\n" + NUMBERS, ["2019", "2020", "label"]),
        ("size,2020,label\n" + NUMBERS, ["size", "2020", "label"]),
        ("0,1,2\n" + NUMBERS, ["0", "1", "2"]),
        (",y,z\n" + NUMBERS, ["unnamed_1", "y", "z"]),
        ('"x\nin m",y,z\n' + NUMBERS, ["x in m", "y", "z"]),
        ("Rows,12,\nBy,me,\n\nx,y,z\n" + NUMBERS, ["x", "y", "z"]),
        ("x,y,z\nDOUBLE,INT,CAT\n" + NUMBERS, ["x", "y", "z"]),
        ("x,y,z\n---,---,---\n" + NUMBERS, ["x", "y", "z"]),
        ("x,y,z,w\n-,-,,-\n" + NUMBERS.replace("\n", ",1\n"), ["x", "y", "z", "w"]),
        ("p,r,label\n" + WORDS, ["p", "r", "label"]),
        ("x,y,z\nmm,kg,\n" + NUMBERS, ["x", "y", "z"]),
        ("x,x,z\nmin,max,\n" + NUMBERS, ["x_min", "x_max", "z"]),
        ("left,right,\nx,x,z\n" + NUMBERS, ["left_x", "right_x", "right_z"]),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_the_header_is_found_and_no_row_is_lost(read, content, names):
    table = read(content)
    assert list(table) == names
    assert len(table[names[0]]) == 12
    assert ("No header" in read.notes) == (names == UNNAMED)


@pytest.mark.parametrize("first", [",,a", "NA,NA,b", "1.5,,", "?,2,c"])
@pytest.mark.parametrize("header", ["x,y,z\n", ""])
def test_a_first_row_with_gaps_is_data(read, header, first):
    assert {len(column) for column in read(f"{header}{first}\n{NUMBERS}").values()} == {13}


@pytest.mark.parametrize("first", ["oops,1,a", "oops,what,a", "oops,what,new", "oops,4x,"])
def test_stray_words_in_the_first_row_are_not_taken_for_a_header(read, first):
    with pytest.raises(hb.InputError, match="Line 2, column 'x': 'oops'"):
        read(f"x,y,z\n{first}\n{NUMBERS}")


@pytest.mark.parametrize(
    ("content", "table"),
    [
        ("a,b\nx,y\n", {"a": ["x"], "b": ["y"]}),
        ("a;b\n1,5;2,5\n", {"a": [1.5], "b": [2.5]}),
        ("1,5;2,5\n3,5;4\n", {"column_1": [1.5, 3.5], "column_2": [2.5, 4.0]}),
        ("town\nNew York\nSan Diego\nBoston\n", {"town": ["New York", "San Diego", "Boston"]}),
        ("x\n1\n\n3\n", {"x": [1, None, 3]}),
        ("tags,n\na|b;c,1\nd|e;f,2\n", {"tags": ["a|b;c", "d|e;f"], "n": [1, 2]}),
        ('"a" "b"\n"1" 5 "x"\n"2" 6 "y"\n', {"unnamed_1": [1, 2], "a": [5, 6], "b": ["x", "y"]}),
    ],
)
def test_small_tables(read, content, table):
    assert read(content) == table


def test_a_few_rows_of_text_are_all_data_if_the_names_come_from_elsewhere(read):
    assert read("x,p\ny,q\n", names=["a", "b"]) == {"a": ["x", "y"], "b": ["p", "q"]}
    schema = Schema((Column("column_2", "category", ("p", "q")),))
    assert read("x,p\n", schema=schema)["column_2"] == ["p"]


def test_flags_override_the_guess(read):
    content = "x,y,z\n" + NUMBERS
    assert list(read(content, names=["a", "b", "c"])) == ["a", "b", "c"]
    assert len(read(content, names=["a", "b", "c"])["a"]) == 12
    assert len(read(NUMBERS, names=["a", "b", "c"])["a"]) == 12
    assert list(read(content, header=2)) == ["0.5", "0", "a"]
    assert list(read(content, header="1-2")) == ["x_0.5", "y_0", "z_a"]
    assert read("x,y,z\n" + WORDS, header="none")["column_1"][0] == "x"
    assert len(read(content, skip=["2-4", 13])["x"]) == 8
    assert list(read("a b,c\n1 2,3\n", separator="whitespace")) == ["a", "b,c"]
    with pytest.raises(hb.InputError, match="2 names, but the table has 3"):
        read(content, names=["a", "b"])


@pytest.mark.parametrize("top", ["Sales report, north region\n\n", "# made by us, for you\n"])
def test_a_title_with_a_comma_is_not_the_header(read, top):
    assert read(top + "a,b\n1,2\n3,4\n5,6\n") == {"a": [1, 3, 5], "b": [2, 4, 6]}
