import os
from datetime import datetime

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from hornbeam import cluster
from hornbeam.cli.app import run
from tests.cluster.conftest import WORKER_MEMORY

pytestmark = pytest.mark.filterwarnings("ignore:The table's .* rows are more than")


@pytest.fixture(scope="module")
def table():
    """Sorted by class, which two of the columns decide."""
    random, rows = np.random.default_rng(0), 12_000
    x, colour = random.normal(size=rows), random.choice(["red", "green", "blue"], rows)
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "x": x,
            "colour": colour,
            "noise": random.normal(size=rows),
            "flat": np.zeros(rows),
            "day": [datetime(2024, 1, 1 + row % 28) for row in range(rows)],
            "y": np.where((x > 0) ^ (colour == "red"), "yes", "no"),
        }
    ).sort("y", maintain_order=True)


def write(table, folder, files=12):
    folder.mkdir()
    for number, part in enumerate(table.iter_slices(table.height // files)):
        part.write_parquet(folder / f"part.{number}.parquet")
    (folder / "_SUCCESS").touch()
    return folder


def train(folder, client, **options):
    return hb.train_and_score(folder, "y", client=client, **{"sample_rows": 2000} | options)


def test_files_sorted_by_class_do_no_harm(table, client, tmp_path):
    with pytest.warns(hb.HornbeamWarning, match="each tree learns from about 1,800"):
        result = train(write(table, tmp_path / "parts"), client, n_estimators=12)
    assert result.left_out == {"id": "identifier", "flat": "constant"}
    assert result.evaluation.test.accuracy > 0.97
    assert result.model.provenance.rows + result.evaluation.test.rows == table.height
    assert len(result.model.predictor) == 12
    for tree in result.model.predictor:
        assert tree.rows[0] < 2000
        assert tree.probabilities[0] == pytest.approx([0.5, 0.5], abs=0.07)


def test_the_schema_comes_from_every_row_of_every_file(table, client, tmp_path):
    table = table.clone()
    table[11_001, "colour"], table[11_002, "y"], table[11_003, "x"] = "teal", "maybe", None
    table[11_004, "flat"], table[11_005, "day"] = 1.0, datetime(2024, 1, 1, 9)
    table[11_006, "colour"], table[3, "y"], table[7000, "y"] = " RED", None, "N/A"
    with pytest.warns(hb.HornbeamWarning):
        whole = hb.train(table, "y", model="tree")
    with pytest.warns(hb.HornbeamWarning) as notes:
        result = train(write(table, tmp_path / "parts"), client, n_estimators=2)
    assert (result.model.schema, result.model.classes) == (whole.schema, ("maybe", "no", "yes"))
    assert result.unlabelled_rows == 2
    left_out = [str(note.message) for note in notes if "Left out" in str(note.message)]
    assert left_out == ["Left out 2 of 12,000 rows, which have no value for 'y'."]


def test_the_forest_does_not_depend_on_how_the_rows_are_filed(table, client, tmp_path, saved):
    few, many = (write(table, tmp_path / str(files), files) for files in (1, 12))
    models = [train(folder, client, n_estimators=3).model for folder in (few, many)]
    assert saved(models[0]) == saved(models[1])


def test_a_folder_that_fits_gives_the_exact_model(table, client, tmp_path, saved):
    model = hb.train(write(table, tmp_path / "parts"), "y", model="tree", client=client)
    assert saved(model) == saved(hb.train(table, "y", model="tree"))


def test_folder_names_stand_for_columns(table, client, tmp_path):
    for (label,), part in table.group_by("y"):
        write(part.drop("y"), tmp_path / f"y={label}", files=1)
    assert train(tmp_path, client, n_estimators=12).evaluation.test.accuracy > 0.97


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("x,y\n"), r"Cannot read .*part\.7\.parquet as Parquet"),
        (
            lambda path: pl.read_parquet(path).drop("colour").write_parquet(path),
            r"part\.7\.parquet has no column 'colour'",
        ),
    ],
)
def test_a_bad_file_is_named(spoil, message, table, client, tmp_path):
    spoil(write(table, tmp_path / "parts") / "part.7.parquet")
    with pytest.raises(hb.InputError, match=message):
        train(tmp_path / "parts", client)


@pytest.mark.parametrize("options", [{"model": "logistic"}, {"weights": "id"}, {"group_by": "id"}])
def test_what_needs_the_whole_table_is_refused(options, table, client, tmp_path):
    with pytest.raises(hb.InputError, match="only a plain forest"):
        train(write(table, tmp_path / "parts"), client, **options)


def test_the_commands_train_and_predict_as_for_one_file(table, client, tmp_path, capsys):
    folder, model = str(write(table, tmp_path / "parts")), str(tmp_path / "model.hb")
    table.write_parquet(whole := str(tmp_path / "whole.parquet"))
    scheduler = ["--scheduler", client.scheduler.address]
    options = ["--target", "y", "--sample-rows", "2000", "--n-estimators", "6", "-o", model]
    assert run(["train", folder, *options, *scheduler]) == 0
    assert "no tree learned from" in capsys.readouterr().out

    assert run(["predict", model, folder, "--keep", "id", *scheduler]) == 0
    spread = capsys.readouterr().out
    assert run(["predict", model, whole, "--keep", "id"]) == 0
    assert spread == capsys.readouterr().out
    assert run(["predict", model, folder, "-o", f"{folder}/part.3.parquet", *scheduler]) == 1
    assert run(["train", folder, "-t", "y", "-o", f"{folder}/part.3.parquet", *scheduler]) == 1
    assert capsys.readouterr().err.count("also an input") == 2


def test_files_may_order_and_type_their_columns_differently(table, client, tmp_path):
    folder, model = write(table, tmp_path / "parts", files=2), hb.train(table, "y", model="tree")
    second = pl.read_parquet(folder / "part.1.parquet").cast({"id": pl.Int32})
    second[second.columns[::-1]].write_parquet(folder / "part.1.parquet")
    cluster.predict(model, folder, tmp_path / "out.parquet", client=client, keep=None)
    assert pl.read_parquet(tmp_path / "out.parquet")[table.columns].equals(table)
    with pytest.raises(hb.InputError, match="any file in"):
        cluster.predict(model, folder, folder / "out.parquet", client=client)


def test_a_table_of_three_times_a_workers_memory(client, tmp_path):
    rows, width, folder = 50_000, 40, tmp_path / "parts"
    columns = np.random.default_rng(0).integers(10, size=(rows, width)).astype(float)
    part = pl.DataFrame(columns).with_columns(y=columns[:, 0] + columns[:, 1] > 9)
    write(part, folder, files=1)
    files = 3 * WORKER_MEMORY // part.estimated_size() + 1
    for number in range(1, files):
        os.link(folder / "part.0.parquet", folder / f"part.{number}.parquet")
    client.wait_for_workers(2)
    workers = client.run(os.getpid)

    model = hb.train(folder, "y", client=client, n_estimators=2, max_features=None)
    cluster.predict(model, folder, tmp_path / "out.parquet", client=client, keep="y")
    right = pl.scan_parquet(tmp_path / "out.parquet").filter(pl.col("y") == pl.col("prediction"))
    assert right.select(pl.len()).collect().item() == rows * files
    assert client.run(os.getpid) == workers, "a worker ran out of memory and was restarted"


def test_a_named_index_that_was_stored_is_no_feature(table, client, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    table.to_pandas().set_index("noise").to_parquet(folder / "part.0.parquet")
    assert train(folder, client, n_estimators=2).left_out["noise"] == "stored index"


@pytest.mark.parametrize("name", ["forest", "boosting"])
def test_a_number_is_learned_from_samples_with_intervals(name, table, client, tmp_path):
    value = 10 * pl.col("x").abs() + 5 * (pl.col("colour") == "red") + pl.col("noise")
    table = table.with_columns(y=value).drop("noise").sort("y").drop("id")
    result = train(write(table, tmp_path / "parts"), client, model=name, min_samples_leaf=10)
    assert result.model.provenance.rows < table.height
    assert 0.9 < result.evaluation.test.rmse < 1.2
    low, high = result.model.predict_interval(table).T
    assert 0.86 < table["y"].is_between(pl.Series(low), pl.Series(high)).mean() < 0.95
    assert result.model.check(table).ok


@pytest.mark.filterwarnings("ignore:The model learned from up to")
def test_a_model_from_samples_knows_its_training_rows(table, client, tmp_path):
    result = train(write(table, tmp_path / "parts"), client, n_estimators=12)
    assert 0 < hb.evaluate(table, model=result.model).test.rows <= result.evaluation.test.rows
