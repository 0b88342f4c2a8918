"""Real files, as their publishers saved them, against the data's manifest."""

import json
from collections import Counter

import pytest

import hornbeam as hb
from hornbeam.tables.encoding.infer import choose_columns
from hornbeam.tables.values.series import count_missing, kind_of

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")

FILES = {
    "azodyn.csv": {},
    "jma_tokyo_2022_2023.csv": {},
    "horse-colic.data": {},
    "ecoli.data": {},
    "cars.csv": {"missing": ["MPG=0", "Horsepower=0"]},
    "penguins_raw.csv": {},
    "Raisin_Dataset.xlsx": {},
    "soybean.arff": {},
}
UNNAMED_TARGETS = {"surgical_lesion": "column_24", "site": "column_9"}


@pytest.mark.parametrize("name", FILES)
def test_the_reading_is_the_manifests(data_dir, name):
    manifest = json.loads((data_dir / "manifest.json").read_text(encoding="utf-8"))
    entry = next(entry for entry in manifest if entry["path"] == f"messy/{name}")
    frame = hb.read_table(data_dir / entry["path"], **FILES[name])
    target = frame[UNNAMED_TARGETS.get(entry["target"], entry["target"])]
    assert frame.shape == (entry["rows"], entry["columns"])
    assert target.n_unique() == entry["n_classes"]
    assert sum(map(count_missing, frame)) == entry["missing_cells"]
    if "classes" in entry:
        assert Counter(map(str, target)) == entry["classes"]
    # The manifest has zero-padded codes as numbers, and the weather's times of day as text.
    if name not in ("horse-colic.data", "jma_tokyo_2022_2023.csv"):
        kinds, listed = (
            Counter(map(kind_of, frame.drop(target.name))),
            Counter(entry["feature_kinds"]),
        )
        assert (kinds["category"], kinds["date"]) == (listed["text"], listed["date"])


def test_a_lost_comma_is_reported_and_the_flag_mends_it(data_dir):
    path = data_dir / "messy" / "Algerian_forest_fires.csv"
    with pytest.raises(hb.InputError, match=r"Line 171, column 'DC': '14.6 9'.*`skip=171`"):
        hb.read_table(path)
    assert Counter(hb.read_table(path, skip=171)["Classes"]) == {"fire": 137, "not fire": 106}


@pytest.mark.parametrize(
    ("path", "left_out"),
    [
        ("titanic.csv", {"PassengerId", "Name", "Ticket"}),
        ("messy/ecoli.data", {"column_1"}),
        ("messy/cars.csv", {"Car"}),
        ("messy/penguins_raw.csv", {"Sample Number", "Individual ID", "Region", "Stage"}),
        ("messy/Raisin_Dataset.xlsx", set()),
        ("suite/flights_late.parquet", set()),
        ("suite/portal_species.parquet", set()),
    ],
)
def test_identifiers_and_constants_are_left_out(data_dir, path, left_out):
    assert set(choose_columns(hb.read_table(data_dir / path)).left_out) == left_out
