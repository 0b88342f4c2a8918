import multiprocessing
import warnings

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import hornbeam as hb
from hornbeam.tables.encoding.encode import encode_table
from hornbeam.tables.encoding.infer import choose_columns
from hornbeam.tables.encoding.labels import infer_labels


def table_work(path):
    frame = hb.read_table(path)
    schema = choose_columns(frame, "species").schema
    with warnings.catch_warnings(record=True) as notes, pytest.raises(hb.InputError) as error:
        warnings.simplefilter("always")
        hb.read_table({"x": ["Yes", "yes"]})
        hb.read_table(path, columns=["ilsand"])
    said = [str(error.value), *(str(note.message) for note in notes)]
    return encode_table(schema, path), infer_labels(frame["species"]).target.classes, said


def test_a_forked_child_reads_tables_like_its_parent(penguins_csv):
    matrix, *rest = table_work(penguins_csv)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        forked_matrix, *forked_rest = pool.apply_async(table_work, [penguins_csv]).get(60)
    assert_array_equal(forked_matrix, matrix)
    assert forked_rest == rest
    assert len(rest[1]) == 2


def raw_scores(path):
    encoder = make_column_transformer((OneHotEncoder(), ["island"]), ("passthrough", ["year"]))
    model = make_pipeline(encoder, DecisionTreeClassifier(random_state=0))
    return [
        (
            hb.compare(table, "species", [model], raw=True, folds=2).to_dict(),
            hb.evaluate(table, "species", model=model, folds=2).to_dict(),
        )
        for table in (path, pd.read_csv(path))
    ]


def test_a_forked_child_gives_raw_tables_to_other_models(penguins_csv):
    expected = raw_scores(penguins_csv)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(raw_scores, [penguins_csv]).get(40) == expected
