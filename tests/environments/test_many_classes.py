import time
import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import hornbeam as hb
from hornbeam.cli.output import progress


def table_of(n_classes, rows_each):
    labels = np.arange(n_classes * rows_each) % n_classes
    noise = np.random.default_rng(0).random(len(labels))
    return {"x": labels + 2 * noise, "y": [f"c{label:04}" for label in labels]}


def test_labels_alone_do_not_hold_every_probability(monkeypatch):
    table = table_of(400, 20)
    model = hb.train(table, "y", model="forest", n_estimators=2, ties="first_seen")
    chosen, probabilities = model.answer(model.encode(table))
    monkeypatch.setattr("hornbeam.model._PROBABILITIES_AT_ONCE", 400 * 300)
    tracemalloc.start()
    labels = model.predict(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert labels.tolist() == [model.classes[at] for at in chosen]
    assert peak < probabilities.nbytes / 4


@pytest.mark.parametrize("model", ["boosting", "auto"])
def test_more_than_a_thousand_classes_are_refused(model):
    with pytest.raises(hb.InputError, match=r"at most 1,000 classes, not 1,001.*forest"):
        hb.train(table_of(1001, 3), "y", model=model)


def test_auto_says_which_models_it_leaves_out(monkeypatch):
    monkeypatch.setattr("hornbeam.selection.auto._MANY_CLASSES", 5)
    with pytest.warns(hb.HornbeamWarning, match="With 6 classes, auto tries neither"):
        run = hb.train_and_score(table_of(6, 10), "y", n_estimators=2)
    assert {one.name for one in run.comparison.standings} == {"forest", "logistic"}


@pytest.mark.parametrize("n_trees", [2, 50], ids=["cross-validated", "out of bag"])
def test_many_classes_are_scored_on_a_sample(monkeypatch, n_trees):
    monkeypatch.setattr("hornbeam.evaluation.cross_validation._MOST_PROBABILITIES", 110 * 100)
    with pytest.warns(hb.HornbeamWarning, match="a sample of 100 of the 660 held-out rows"):
        run = hb.train_and_score(table_of(110, 6), "y", model="forest", n_estimators=n_trees)
    answers, scores = run.evaluation.answers, run.evaluation.test
    assert scores.rows == len(set(answers.rows)) == 100
    assert np.array_equal(answers.labels, answers.rows % 110)
    expected = confusion_matrix(answers.labels, answers.predicted, labels=range(110))
    assert np.array_equal(scores.confusion, expected)


def test_progress_goes_on_while_a_step_reports_nothing(monkeypatch, capsys):
    monkeypatch.setattr("hornbeam.cli.output._SECONDS_PER_LINE", 0.01)
    said = ""
    with progress("Training") as report:
        report(0.25)
        for _ in range(1000):
            if (said := said + capsys.readouterr().err).count("Training: 25% after") > 1:
                return
            time.sleep(0.01)
    pytest.fail(f"it said only {said!r}")
