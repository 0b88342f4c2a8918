from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.tables.values.cells import parse_number
from hornbeam.tables.values.dates import parse_date


@pytest.fixture
def column(read):
    def column(cells, separator="\t", **options):
        lines = [f"{cell}{separator}{n}\n" for n, cell in enumerate(cells)]
        return read(f"x{separator}n\n" + "".join(lines), **options)["x"]

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", "NA", "N/A", "null", "?", "-", "None", "2"], [1, *[None] * 7, 2]),
        (["None", "Some", "NA", "?", "-"], ["None", "Some", None, None, "-"]),
        (["US", "NA", "DE", "N/A"], ["US", "NA", "DE", None]),
        (["NA", "EMEA", "APAC"], ["NA", "EMEA", "APAC"]),
        (["MALE", "NA", "FEMALE"], ["MALE", None, "FEMALE"]),
        (["Na", "Cl", "K"], ["Na", "Cl", "K"]),
        (["00123", "45678", "NA"], ["00123", "45678", None]),
        (["0", "0.5", "00.25"], [0, 0.5, 0.25]),
        (["1", "inf", "-inf"], [1, float("inf"), float("-inf")]),
        (["inf", "cav", "inf"], ["inf", "cav", "inf"]),
        (["(1,200.50)", "−3", "-$4", "5 %"], [-1200.5, -3, -4, 5]),
        (["1.234", "5,5"], [1234, 5.5]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["Yes", "yes", "Yes", "NO", "no", "no"], ["Yes"] * 3 + ["no"] * 3),
        (["M", "m", "M", "F"], ["M", "M", "M", "F"]),
        ([">50K", ">50K.", ">50K"], [">50K"] * 3),
        (["a", "A", "b", "B"], ["a", "A", "b", "B"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["AaBb", "AABb", "aabb"], ["AaBb", "AABb", "aabb"]),
        (["0", "1", "2", "3+"] * 5, ["0", "1", "2", "3+"] * 5),
        (["113803", "A/5 21171", "373450", "PC 17599", "330877"], None),
        (["12345678901234567890", "12345678901234567891"], None),
        (
            ["13/1/2024 1:05 PM", "2/1/2024 24:00"],
            [datetime(2024, 1, 13, 13, 5), datetime(2024, 1, 3)],
        ),
        (["1.2.10", "1.3.11", "2.1.10"], None),
        (["1-5", "6-10", "11-15"], None),
        (["01.02.2024", "03.04.2024"], [date(2024, 2, 1), date(2024, 4, 3)]),
        (["01/02/2024", "01/13/2024"], [date(2024, 1, 2), date(2024, 1, 13)]),
        (["2024-01-02T03:04:05+09:00", "NA"], [datetime(2024, 1, 2, 3, 4, 5), None]),
    ],
    ids=str,
)
def test_cells_are_read_for_what_they_mean(column, cells, values):
    assert column(cells) == (values or cells)


def test_an_ambiguous_date_order_names_the_option(column, read):
    cells = ["01/01/2024", "03/04/2024"]
    with pytest.raises(hb.InputError, match=r"Line 3, column 'x': '03/04/2024'.*`date_order="):
        column(cells)
    assert column(cells, date_order="dmy")[1] == date(2024, 4, 3)
    assert column(cells, date_order="mdy")[1] == date(2024, 3, 4)
    assert read("a,b\n03/04/2024,13/04/2024\n")["a"] == [date(2024, 4, 3)]


def test_an_ambiguous_decimal_mark_follows_other_columns_or_names_the_option(column, read):
    assert read("a;b\n1.234;0,5\n")["a"] == [1234]
    assert read("a;b\n1.234;0.5\n")["a"] == [1.234]
    with pytest.raises(hb.InputError, match=r"Line 2, column 'x': '1.234'.*`decimal="):
        column(["1.234", "5"], ";")
    assert column(["1.234", "5"], ";", decimal=",") == [1234, 5]
    assert column(["1,234", "5"]) == [1234, 5]
    assert "`decimal=" in read.notes


def test_numbers_with_units_are_pointed_out(column, read):
    assert column([f"{n}.5 mm" for n in range(20)])[0] == "0.5 mm"
    assert "'0.5 mm' have a unit" in read.notes


def test_an_impossible_date_is_reported(column):
    with pytest.raises(hb.InputError, match="Line 12, column 'x': '2023-02-30' is not a date"):
        column([f"2023-02-{day}" for day in (*range(10, 20), 30)])


def test_flags_override_the_guess(column):
    assert column(["1", "2"], categorical="X") == ["1", "2"]
    assert column(["01", "02"], numeric="x") == [1, 2]
    assert column(["20240131"], dates="x") == [date(2024, 1, 31)]
    assert column(["45322"], dates="x") == [date(2024, 1, 31)]
    assert column(["1", "-999", "unknown"], missing=["-999", "unknown"]) == [1, None, None]
    assert column(["0.0", "1.5"], missing="x=0") == [None, 1.5]
    assert column(["0.0", "1.5"], missing="n=0") == [0, 1.5]
    assert column(["?", "yes"], not_missing="?") == ["?", "yes"]
    assert column(["Yes", "yes"], keep_case=True) == ["Yes", "yes"]
    with pytest.raises(hb.InputError, match=r"no column 'nn'. Did you mean 'n'"):
        column(["1"], categorical="nn")


def test_a_stray_word_in_a_column_that_is_not_read_stops_nothing(read):
    content = "a,b\n" + "".join(f"{n},{n}\n" for n in range(20)) + "oops,1\n"
    assert list(read(content, columns=["B"])) == list(read(content, drop=["a"])) == ["b"]


@given(st.floats(allow_nan=False), st.sampled_from(["{!r}", "{:,}", "€ {:,}", "{:,} %"]))
def test_a_dressed_number_keeps_its_exact_value(value, spelling):
    text = spelling.format(value) if abs(value) < float("inf") else repr(value)
    assert parse_number(text) == value
    assert parse_number(text.translate(str.maketrans(".,", ",.")), ",") == value


@pytest.mark.parametrize("text", ["45,0x", "14.6 9", "1,23", "1_000", "--1", ".", "1e", "0x10"])
def test_near_numbers_are_not_numbers(text):
    assert parse_number(text) is None


@given(
    st.datetimes(datetime(1969, 1, 1), datetime(2068, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d-%b-%y", "%A, %B %d, %Y", "%d %B %Y"]),
    st.sampled_from(["", " %H:%M", "T%H:%M:%SZ", " %I:%M:%S %p"]),
)
def test_dates_agree_with_strptime(moment, day, clock):
    text = moment.strftime(day + clock)
    assert parse_date(text, "dmy") == datetime.strptime(text, day + clock)


def test_a_trailing_minus_and_a_spreadsheets_errors_are_understood(read):
    table = read("x,grade\n1.50-,A-\n#DIV/0!,B\n2.25,A\n")
    assert table == {"x": [-1.5, None, 2.25], "grade": ["A-", "B", "A"]}
