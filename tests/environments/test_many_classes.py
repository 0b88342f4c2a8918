import time
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import hornbeam as hb
from hornbeam.cli.output import progress
from hornbeam.core.target import ClassTarget
from hornbeam.evaluation import cross_validation
from hornbeam.evaluation.metrics import guesses
from hornbeam.evaluation.results import Answers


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


def test_guessing_holds_one_row_of_probabilities():
    labels = np.r_[np.arange(5000) % 1000, 7]
    answers = Answers(ClassTarget("y", tuple(range(1000))), labels, labels, None, None, None)
    tracemalloc.start()
    guessed = guesses(answers)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert guessed.predicted.tolist() == [7] * 5001
    assert guessed.probabilities[-1, 7] == pytest.approx(6 / 5001)
    assert peak < 1_000_000


def test_a_training_score_is_taken_on_a_sample(monkeypatch):
    monkeypatch.setattr(cross_validation, "_MOST_PROBABILITIES", 110 * 220)
    sizes, ask = [], cross_validation.answers_of
    monkeypatch.setattr(
        cross_validation,
        "answers_of",
        lambda model, rows, *more: sizes.append(len(rows)) or ask(model, rows, *more),
    )
    with pytest.warns(hb.HornbeamWarning, match="a sample of 220"):
        hb.train_and_score(table_of(110, 6), "y", model="forest", n_estimators=50)
    assert max(sizes) == 220


def test_a_saved_model_is_scored_on_a_sample(monkeypatch):
    monkeypatch.setattr(cross_validation, "_MOST_PROBABILITIES", 110 * 100)
    old, new = table_of(110, 6), table_of(110, 4)
    new["x"] += 0.01
    model = hb.train(old, "y", model="tree")
    sampled = partial(pytest.warns, hb.HornbeamWarning, match="a sample of 100 of the 440")
    with sampled():
        answers = hb.assess(model, new, by="x").evaluation.answers
    assert len(answers.rows) == 100
    assert np.array_equal(answers.predicted, model.predicted(model.encode(new))[answers.rows])
    with sampled():
        assert hb.compare(new, "y", {"one": model, "other": model}).rows == 100
    with sampled():
        assert hb.permutation_importance(model, new).rows == 100


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_tree_works_through_its_classes_in_blocks(monkeypatch, criterion):
    table = table_of(60, 8)
    weights = np.random.default_rng(0).uniform(0.1, 3, 480)
    fitted = hb.DecisionTreeClassifier(criterion=criterion)
    whole = fitted.fit(table["x"][:, None], table["y"], weights).tree_
    alpha, nodes = np.median(whole.collapse_alpha[~whole.is_leaf]) * 1.01, np.arange(len(whole))
    expected = whole.weight, whole.impurity, whole.gain, *whole.pruned(alpha).votes
    monkeypatch.setattr("hornbeam.predictors.tree._WEIGHTS_AT_ONCE", 7 * len(whole))
    tree = replace(whole)
    found = tree.weight, tree.impurity, tree.gain, *tree.pruned(alpha).votes
    for own, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(own, other, atol=1e-12)
    np.testing.assert_allclose(tree.values_at(nodes).dense(nodes, 60), whole.probabilities)
    np.testing.assert_allclose([tree.shares_at(node) for node in nodes], whole.probabilities)
    assert "class_weights" not in vars(tree)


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
