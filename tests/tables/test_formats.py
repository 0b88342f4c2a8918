import csv
import gzip
import io
import sys
from datetime import date

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import hornbeam as hb

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")

NAMES = ["größe", "count", "town", "code", "day", "ok"]
ROWS = [
    [1234.5 + n / 4, None if n == 3 else n * 700, ["Köln", "Le Mans", "Gent"][n % 3],
     f"{n % 4:05}", date(2024, 1 + n % 12, 10 + n), n % 2 == 0]
    for n in range(14)
]  # fmt: skip
CLEAN = pl.DataFrame(ROWS, schema=NAMES, orient="row")


def text(rows=(NAMES, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def respelled(column, spell, **dialect):
    rows = [[*row[:column], spell(row[column]), *row[column + 1 :]] for row in ROWS]
    return text([NAMES, *rows], **dialect)


def workbook(rows, first_row=0):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet("cover").write(0, 0, "Exported in May")
        sheet = book.add_worksheet("data")
        for number, row in enumerate(rows, first_row):
            sheet.write_row(number, 1, row)
    return out.getvalue()


def parquet():
    CLEAN.write_parquet(out := io.BytesIO())
    return out.getvalue()


def aligned():
    rows = [["NA" if cell is None else str(cell) for cell in row] for row in (NAMES, *ROWS)]
    return "".join("".join(f"{cell:>12}" for cell in row) + "\n" for row in rows)


def german(number):
    return f"{number:,}".translate(str.maketrans(".,", ",."))


HEADER, BODY = text([NAMES]), text(ROWS)
SAVED = {
    "csv": text(),
    "tabs": text(delimiter="\t"),
    "pipes": text(delimiter="|"),
    "spaces": respelled(1, lambda n: "?" if n is None else n, delimiter=" "),
    "aligned": aligned(),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "padded": text().replace(",", " , "),
    "padded quotes": text(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "crlf": text(lineterminator="\r\n"),
    "cr": text(lineterminator="\r"),
    "cr cr lf": text(lineterminator="\r\r\n"),
    "no last line end": text().rstrip(),
    "bom": text().encode("utf-8-sig"),
    "utf-16": text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16 without bom": text().encode("utf-16-be"),
    "cp1252": text().encode("cp1252"),
    "decomposed accents": HEADER + BODY.replace("ö", "o\u0308", 1),
    "gzip": gzip.compress(text().encode()),
    "decimal commas": respelled(0, german, delimiter=";"),
    "quoted decimal commas": respelled(0, lambda x: str(x).replace(".", ",")),
    "thousands": respelled(1, lambda n: "" if n is None else f"{n:,}"),
    "thousands with spaces": respelled(0, lambda x: f"{x:,}".replace(",", "\u202f")),
    "currency": respelled(0, lambda x: f"${x:,}"),
    "euros": respelled(0, lambda x: f"{german(x)} €", delimiter=";"),
    "percent": respelled(0, lambda x: f"{x}%"),
    "exponents": respelled(0, lambda x: f"{x:.8E}"),
    "day first": respelled(4, lambda day: f"{day:%d/%m/%Y}"),
    "month first": respelled(4, lambda day: f"{day.month}/{day.day}/{day:%y}"),
    "two-digit year first": respelled(4, lambda day: f"{day:%y/%m/%d}"),
    "month names": respelled(4, lambda day: f"{day:%b %d, %Y}"),
    "kanji dates": respelled(4, lambda day: f"{day.year}年{day.month}月{day.day}日"),
    "upper-case truths": respelled(5, lambda ok: str(ok).upper()),
    "a slip of case": HEADER + BODY.replace("Gent", " GENT", 1),
    "title": "Survey of towns\n\n" + text(),
    "padded title": "Survey,,,,,\n,,,,,\n" + text(),
    "details": "Exported,2024-05-01\nRows,14\n\n" + text(),
    "comments": "# one, two\n# three\n" + text(),
    "sep line": "sep=;\n" + text(delimiter=";"),
    "group names": "Sizes,,Place,,When,\n" + text(),
    "units": HEADER + "(m),(n),,,,\n" + BODY,
    "blank rows": HEADER + "\n" + BODY.replace("\n", "\n \n,,,,,\n", 2) + "\n\n",
    "trailing columns": text().replace("\n", ",,\n"),
    "trailing separators in rows": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator in header": HEADER.replace("\n", ",\n") + BODY,
    "repeated header": text([NAMES, *ROWS[:6], ["Second page"], NAMES, *ROWS[6:]]),
    "totals": text() + "Total,999,,,,\n",
    "parquet": parquet(),
    "gzipped parquet": gzip.compress(parquet()),
    "json lines": CLEAN.write_ndjson().replace('"count":null,', ""),
    "json": CLEAN.write_json(),
    "xlsx": workbook([NAMES, *ROWS]),
    "xlsx with a title": workbook([["Survey"], [], NAMES, *ROWS], first_row=2),
    "arff": "% towns\n@relation r\n"
    + "".join(f"@attribute '{name}' string\n" for name in NAMES)
    + "@data\n"
    + respelled(1, lambda n: "?" if n is None else n, quotechar="'", quoting=1).split("\n", 1)[1],
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_alike_however_it_was_saved(saved, way):
    assert_frame_equal(hb.read_table(saved(SAVED[way], "table")), CLEAN, check_exact=True)


@pytest.mark.parametrize("way", SAVED)
def test_standard_input_reads_like_a_file(monkeypatch, way):
    content = SAVED[way]
    content = content.encode() if isinstance(content, str) else content
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert_frame_equal(hb.read_table("-"), CLEAN, check_exact=True)


@pytest.mark.parametrize("way", SAVED)
def test_reading_a_typed_frame_again_changes_nothing(saved, way):
    frame = hb.read_table(saved(SAVED[way]), categorical="count")
    assert_frame_equal(hb.read_table(frame), frame)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932"])
def test_japanese_text_survives(read, encoding):
    content = "名前,面積㎡\n東京,１２\n大阪,3\n".encode(encoding)
    assert read(content) == {"名前": ["東京", "大阪"], "面積㎡": [12, 3]}


def test_the_encoding_may_first_show_far_into_the_file(read):
    content = ("town,n\n" + "Gent,1\n" * 30_000 + "Besançon,2\n").encode("cp1252")
    assert read(content)["town"][-1] == "Besançon"


def test_a_wrong_encoding_names_the_flag(read):
    with pytest.raises(hb.InputError, match="`encoding=`"):
        read("town\nKöln\n".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("form", ["csv", "commas", "xlsx"])
def test_floats_are_read_to_the_last_bit(read, form):
    random = np.random.default_rng(0)
    values = (random.normal(size=300) * 10.0 ** random.integers(-300, 300, 300)).tolist()
    values += [5e-324, 0.1 + 0.2, 1700000030.0, *random.random(100).tolist()]
    if form == "xlsx":
        values = [float(f"{value:.16g}") for value in values]  # all that the writer keeps
        content = workbook([["x", "y"], *([value, 1] for value in values)])
    else:
        content = "x;y\n" + "".join(f"{value!r};1\n" for value in values)
        content = content.replace(".", ",") if form == "commas" else content
    assert read(content)["x"] == values


def test_a_sheet_is_chosen_by_name_or_number(read):
    assert read(SAVED["xlsx"], sheet="Data") == read(SAVED["xlsx"], sheet="2")
    with pytest.raises(hb.InputError, match="no sheet 'x', only 'cover' and 'data'"):
        read(SAVED["xlsx"], sheet="x")


def test_arff_keeps_nominal_digits_and_fills_sparse_rows(read):
    header = (
        "@relation r\n@attribute a numeric\n@attribute 'b c' {1,2,NA}\n@attribute d {x,'y, z'}\n"
    )
    content = header + "@data\n{0 5, 2 'y, z'}\n{1 2}\n?,NA,x\n"
    assert read(content) == {"a": [5, 0, None], "b c": ["1", "2", "NA"], "d": ["y, z", "x", "x"]}


def test_json_lines_may_change_type_and_keys_late(read, small_blocks):
    content = '{"a": 1}\n' * 200 + '{"a": 1.5, "b": "x"}\n'
    table = read(content)
    assert (table["a"][-2:], table["b"][-2:]) == ([1.0, 1.5], [None, "x"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n,,\n", "empty"),
        (b"a,b\n", "no rows"),
        (SAVED["gzip"][:-30], "cut short"),
        (SAVED["parquet"][:-30], "Parquet"),
        (SAVED["xlsx"][:-300], "workbook"),
        (b'{"a": 1}\n{"a": \n', "Line 2"),
        (b'{"a": 1}\n[2]\n', "Line 2"),
        (rb'{"a": "\ud800"}', "not valid Unicode"),
        (bytes(range(256)) * 9, "neither text nor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause(read, content, cause):
    with pytest.raises(hb.InputError, match=cause):
        read(content)


def test_a_mistyped_path_or_option_gets_a_suggestion(saved):
    path = saved("a\n1\n", "people [1].csv")
    assert hb.read_table(path).shape == (1, 1)
    with pytest.raises(hb.InputError, match=r"no such file. Did you mean 'people \[1\].csv'"):
        hb.read_table(path.with_name("poeple [1].csv"))
    with pytest.raises(hb.InputError, match="Did you mean 'separator'"):
        hb.read_table(path, seperator=";")
