"""Files as agencies, survey tools and other programs write them."""

import gzip
import io
import os
import sys
import zipfile
from datetime import date, time

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.cluster.partitions import find_partitions
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import read_task
from hornbeam.tables.encoding.infer import why_useless
from hornbeam.tables.write import write_table
from tests.tables.test_formats import workbook

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")


def lines(pattern, count=30):
    """`{n}` counts the rows, and `{k}` alternates between a and b."""
    return "".join(pattern.format(n=n, k="ab"[n % 2]) + "\n" for n in range(1, count + 1))


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("encoding", "named", "words"),
    [
        ("gbk", "gb18030", ["北京", "上海", "广州"]),
        ("cp949", "cp949", ["서울", "부산", "대구"]),
        ("cp1250", "cp1250", ["śląskie", "opolskie"]),
        ("cp1251", "cp1251", ["Москва", "Казань"]),
        ("cp1254", "cp1254", ["Şanlıurfa", "Muğla"]),
        ("cp1252", "cp1252", ["Köln", "Besançon"]),
        ("cp1252", "cp1252", ["under £5", "over £5"]),
    ],
)
def test_an_encoding_is_found_and_named(read, encoding, named, words):
    content = "n,place\n" + "".join(f"{n}.25,{word}\n" for n, word in enumerate(words * 100))
    assert read(content.encode(encoding))["place"] == words * 100
    assert f"Read the file as {named}" in read.notes


@pytest.mark.parametrize("row", ["{n},1.5,buy,1", '"{n}","1.5","buy","1"'])
def test_rows_longer_than_the_header_are_not_shifted(read, row):
    with pytest.raises(hb.InputError, match="Line 2 has 4 cells where the table has 3"):
        read("id,price,side\n" + lines(row))


@pytest.mark.parametrize("names", [["Mazda RX4", "Valiant", "Fiat"], [17, 3, 40], [5]])
def test_rs_row_names_are_read_whatever_they_are(read, names):
    table = read('"mpg","gear"\n' + "".join(f'"{name}",21.5,"four"\n' for name in names))
    assert table == {"unnamed_1": names, "mpg": [21.5] * len(names), "gear": ["four"] * len(names)}


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["1.1", "1.10", "1.2"], ("1.1", "1.10", "1.2")),
        (["250.0", "250.00", "250.01"], ("250.0", "250.00", "250.01")),
        (["1E1", "10", "2"], ("10", "1E1", "2")),
        (["2020-01", "2020-01-01"], ("2020-01", "2020-01-01")),
        (["1-2-20", "01-02-20"], ("01-02-20", "1-2-20")),
        (["9:30", "09:30"], ("09:30", "9:30")),
        (["1", "1.0", "2.00"], (1.0, 2.0)),
        (["0.5", "1", "1.0"], (0.5, 1.0)),
    ],
)
@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_labels_are_never_merged(saved, labels, classes, form):
    rows = [["x", "y"], *([n, label] for n, label in enumerate(labels * 10))]
    content = workbook(rows) if form == "xlsx" else "".join(f"{x},{y}\n" for x, y in rows)
    assert read_task(saved(content), Recipe(target="y")).rows.target.classes == classes


def test_numbered_sections_are_codes_and_measurements_are_not(read):
    table = read("section,size\n" + "1.1,1.5\n1.2,2.05\n" * 150 + "1.10,1.50\n")
    assert (table["section"][-3:], table["size"][-3:]) == (["1.1", "1.2", "1.10"], [1.5, 2.05, 1.5])
    assert "keeps '1.1' and '1.10' apart" in read.notes


@pytest.mark.parametrize(
    ("top", "row", "names"),
    [
        ("id,Happy?,Return?\n,Response,Response", "{n},{k},{k}", ["id", "Happy?", "Return?"]),
        ("id,Age,Why?\n,Response,Open-Ended Response", "{n},{n},{k}", ["id", "Age", "Why?"]),
        (
            "id,Own,,Happy?\n,a,Bike,Response",
            "{n},a,,{k}",
            ["id", "Own_a", "Own_Bike", "Happy?"],
        ),
        (
            'Time,Q1\nDuration,Are you happy?\n"{""ImportId"":""t""}","{""ImportId"":""QID1""}"',
            "{n},{k}",
            ["Time", "Q1"],
        ),
        ("a,b,c,d,e,f,g\n,,,$,-,,", "{k},{n},{n},{n},{n},{k},{k}", list("abcdefg")),
    ],
)
def test_extra_header_rows_are_skipped_with_a_notice(read, top, row, names):
    table = read(f"{top}\n{lines(row)}")
    assert (list(table), table[names[-1]]) == (names, ["b", "a"] * 15)
    assert "Skipped line 2" in read.notes


def test_a_column_may_be_named_response_or_hold_it(read):
    assert list(read("Survey,,\nid,age,Response\n" + lines("{n},{n},{k}")))[2] == "Response"
    assert len(read("id,type\n" + lines(",Response\n{n},Request"))["type"]) == 60


@pytest.mark.parametrize("top", ["", "Source,World Bank\n\n"])
@pytest.mark.parametrize("periods", ["2019,2020,2021", "2021,2020,2019", "2020-01,2020-02,2020-03"])
def test_periods_name_columns(read, top, periods):
    table = read(f"{top}Country,{periods}\n" + lines("Land {n},{n}.5,1{n}00,{n}"))
    assert (list(table), len(table["Country"])) == (["Country", *periods.split(",")], 30)


def test_a_header_of_text_columns_may_leave_the_index_unnamed(read):
    assert list(read('"","class","sex"\n' + lines('"{n}","{k}","{k}"'))) == [
        "unnamed_1",
        "class",
        "sex",
    ]


def test_years_among_years_are_data(read):
    assert len(read("Ann,1950,1990\n" + lines("Bo {n},19{n:02},20{n:02}"))["column_1"]) == 31


@pytest.mark.parametrize("first", ["name,x\n" + lines("{k},{n}"), "k,x,z\n" + lines("{k},{n},1")])
def test_two_tables_are_refused_with_advice_that_reads_each(read, first):
    content = first + "\np,q,r,s\n" + lines("{n},{n},{n},{k}", 6)
    with pytest.raises(hb.InputError, match=r"lines 1-31.*`header=33`.*`skip='32-999999999'`"):
        read(content)
    assert len(read(content, header=33)["p"]) == 6
    assert len(read(content, skip="32-999999999")["x"]) == 30


@pytest.mark.parametrize("counts", [(30, 6), (6, 30)])
@pytest.mark.parametrize("order", [1, -1])
def test_a_table_of_words_is_neither_a_title_nor_more_rows(read, counts, order):
    words, numbers = (
        "k,l,m\n" + lines("{k},x{k},y{k}", counts[0]),
        "p,q,r\n" + lines("{n},{n},{n}", counts[1]),
    )
    with pytest.raises(hb.InputError, match="two tables: one in lines 1-"):
        read("\n".join([words, numbers][::order]))


def test_further_tables_of_the_same_width_are_refused(read):
    further = "\nname,size\n" + lines("{k},{n}", 6)
    with pytest.raises(hb.InputError, match="Line 33, column 'x': 'size'"):
        read("k,x\n" + lines("{k},{n}") + further * 2)


def test_only_a_title_is_skipped_in_silence(read):
    read("Sales\n\nx,y,z\n" + lines("{n},{n},{k}"))
    assert not read.notes
    read("Oslo,12\n\nx,y,z\n" + lines("{n},{n},{k}"))
    assert "Skipped line 1: above the table" in read.notes


@pytest.mark.parametrize(
    "content",
    [
        "n, kind;\n1, I;\n2, J;\n",
        "n, kind\n1, I;\n2, J;\n",
        "n,kind;;;\n1,I;;;\n2,J;;;\n",
        "'n','kind'\n'1','I'\n'2','J'\n",
        "n, kind\n1, 'I'\n2, 'J'\n",
        "'n' 'kind'\n1 'I'\n2 'J'\n",
    ],
)
def test_semicolons_at_the_end_and_single_quotes_are_no_part_of_a_cell(read, content):
    assert read(content) == {"n": [1, 2], "kind": ["I", "J"]}


def test_single_quotes_enclose_separators_and_apostrophes_stay(read):
    assert read("n,w\n1,'a, b'\n2,'it''s'\n3,'5\" nail'\n")["w"] == ["a, b", "it's", '5" nail']
    assert read("w,n\n'80s,1\nkids',2\n")["w"] == ["'80s", "kids'"]


def test_a_separator_does_not_cut_through_quotes(read):
    assert read(lines('{n},"a;b",{n}'))["column_2"] == ["a;b"] * 30


@pytest.mark.parametrize("content", ['"a,b"\n' + lines('"{n},{k}"'), "a:b\n" + lines("{n}:{k}")])
def test_one_column_that_looks_like_several_is_refused(read, content):
    with pytest.raises(hb.InputError, match=r"one column.*`separator=`"):
        read(content)
    assert len(read(content, separator="tab")) == 1


def test_times_of_day(read):
    table = read("at,n\n09:30,1\n9:05:07 pm,2\n12:00 AM,3\n-,4\n")
    assert table["at"] == [time(9, 30), time(21, 5, 7), time(0), None]
    assert why_useless(pl.Series(read("at,n\n" + lines("09:{n:02},1"))["at"])) is None
    assert read("lap,n\n" + lines("23:{n:02},1") + "24:30,1\n")["lap"][0] == "23:01"


@pytest.mark.parametrize("flagged", ["{n} e", "{n}*", "<{n}", "{n}(p)"])
def test_flags_on_numbers_are_pointed_out(read, flagged):
    cells = [(flagged if n % 5 == 0 else "{n}").format(n=1000 + n) for n in range(100)]
    column = read("x,n\n" + "".join(f"{cell},1\n" for cell in cells))["x"]
    assert f"{cells[0]!r} have a unit or a flag" in read.notes
    assert why_useless(pl.Series(column)) == "numbers with units or flags"


@pytest.mark.parametrize("cell", ["9/24/65", "24-Sep-65"])
def test_a_year_of_two_digits_in_the_future_gets_a_notice(read, cell):
    assert read(f"born,n\n{cell},1\n1/13/80,2\n")["born"][0] == date(2065, 9, 24)
    assert "century" in read.notes
    read("born,n\n9/24/2065,1\n1/13/20,2\n")
    assert not read.notes


@pytest.mark.parametrize("word", ["NV", "xx", ":"])
@pytest.mark.parametrize("count", [2, 15, 90])
def test_a_word_that_recurs_among_numbers_is_missing(read, word, count):
    table = read("k,x,z\n" + lines("{k},{n}.5,{n}") + lines(f"a,{word},1", count) + f"b,1,{word}\n")
    assert table["x"] == [n + 0.5 for n in range(1, 31)] + [None] * count + [1]
    assert table["z"][-2:] == [1, None]
    assert f"Column 'x': {word!r} among the numbers is read as missing" in read.notes


@pytest.mark.parametrize(("word", "options"), [("4x", {}), ("NV", {"not_missing": "NV"})])
def test_other_recurring_cells_are_still_refused(read, word, options):
    with pytest.raises(hb.InputError, match=f"Line 32, column 'x': '{word}'"):
        read("k,x\n" + lines("{k},{n}") + lines(f"a,{word}", 2), **options)


def test_advice_leaves_other_columns_and_answers_alone(read):
    content = "a=b,ok\n" + lines("{n},No") + "No,Yes\n"
    with pytest.raises(hb.InputError, match="`missing='a=b=No'`"):
        read(content)
    table = read(content, missing="a=b=No")
    assert (table["a=b"][-1], table["ok"][0]) == (None, "No")
    with pytest.raises(hb.InputError, match="'No' is not a number") as error:
        read("flag,n\n" + lines("0,{n}\n1,{n}") + "No,1\nNo,2\n")
    assert "missing" not in str(error.value)


def test_repeated_names_are_numbered(read):
    assert list(read("a,b,a,a_2,a\n1,2,3,4,5\n")) == ["a", "b", "a_3", "a_2", "a_4"]
    assert "'a_3' and 'a_4'" in read.notes


@pytest.mark.parametrize(
    "notes",
    [
        "Source: national accounts\n",
        "Source: ONS, 2020",
        "Source: ONS, London, 2020, p. 4\n",
        "Source:,ONS,\n",
        ",,\nFigures are rounded,,\n,,\nCrown copyright,,\n",
        '\n"Rounded,\nand revised"\n'
        + "More words about the figures\nAnd still more of them below\n" * 20,
        "Total,465,\n* Provisional figures\n",
    ],
)
@pytest.mark.parametrize("form", ["plain", "gzip"])
def test_notes_under_a_table_are_skipped_with_a_notice(read, small_blocks, notes, form):
    content = ("year,x,k\n" + lines("{n},{n},{k}") + notes).encode()
    assert read(gzip.compress(content) if form == "gzip" else content)["year"] == [*range(1, 31)]
    assert "notes under the table" in read.notes


def test_notes_under_a_sheet_are_skipped(read):
    rows = [["k", "x"], ["a", 1], ["b", 2], ["c", 3], [], ["Rounded"], ["Source: ONS"]]
    assert read(workbook(rows)) == {"k": ["a", "b", "c"], "x": [1, 2, 3]}


def test_a_last_row_with_one_cell_is_no_note(read):
    content = "name,x,k\n" + lines("{k},{n},{k}")
    assert read(content + "Smith,,\n")["name"][-1] == "Smith"
    with pytest.raises(hb.InputError, match="Line 32 has 1 cell"):
        read(content + "Smith\n")


def test_a_zip_of_one_table_is_read(read, monkeypatch):
    content = zipped({"d/t.csv": "a,b\n1,2\n", "README": "Hello", "__MACOSX/d/._t.csv": "x"})
    assert read(content, "t.zip") == {"a": [1], "b": [2]}
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert hb.read_table("-").rows() == [(1, 2)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"a.csv": "x", "b.csv": "x"}), "zip archive that holds 'a.csv' and 'b.csv'"),
        (b"<stata_dta><header><release>118</release>", "a Stata file"),
        (b"\x72\x02\x01\x00\x02\x00", "a Stata file"),
        (b"$FL2@(#) IBM SPSS STATISTICS", "an SPSS file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named_for_what_they_are(read, content, cause):
    with pytest.raises(hb.InputError, match=cause):
        read(content)


def test_lines_to_skip_may_be_listed_with_commas(read):
    assert read("n,k\n" + lines("{n},{k}", 12), skip="2,10-12")["n"] == [*range(2, 9), 12]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_files_name_need_not_be_unicode(tmp_path, suffix):
    path = tmp_path / os.fsdecode(b"caf\xe9." + suffix.encode())
    write_table(pl.DataFrame({"x": [1, 2, 8, 9] * 5, "y": list("aabb") * 5}), path)
    hb.save(hb.train(path, "y", model="tree"), tmp_path / "m.hb")
    assert hb.load(tmp_path / "m.hb").predict(path).tolist() == list("aabb") * 5


@pytest.mark.parametrize(
    "column",
    [["03/04/2024"] * 31, [*range(30), "A17"]],
    ids=["one ambiguous date", "a word among identifiers"],
)
def test_a_fault_in_a_column_that_training_leaves_out_stops_nothing(saved, column):
    rows = "".join(f"{cell},{n % 7},{'ab'[n % 2]}\n" for n, cell in enumerate(column))
    assert read_task(saved("id,x,y\n" + rows), Recipe(target="y")).rows.schema.names == ("x",)


def test_a_fault_in_a_frames_unused_column_stops_nothing():
    table = {"x": [1, 2, 8, 9] * 5, "y": list("aabb") * 5, "junk": ["\ud800"] * 20}
    model = hb.train(table, "y", model="tree", drop=["junk"])
    assert model.predict(table).tolist() == table["y"]


@pytest.mark.parametrize("inside", ["", "year=2024"])
def test_a_delta_lake_folder_is_refused(tmp_path, inside):
    (tmp_path / "_delta_log").mkdir()
    write_table(pl.DataFrame({"x": [1]}), tmp_path / "year=2024" / "part-0.parquet")
    with pytest.raises(hb.InputError, match="Delta Lake table"):
        find_partitions(tmp_path / inside)
