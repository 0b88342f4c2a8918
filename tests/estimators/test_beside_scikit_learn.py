import json

import numpy as np
import polars as pl
import pytest
from sklearn import ensemble, tree
from sklearn.datasets import make_classification
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_predict

import hornbeam as hb

SUITE = (
    "adult bank_marketing covertype_50k credit_default credit_scoring electricity flights_late "
    "higgs_sample iris letter magic mammography military_branch mushroom penguins portal_species "
    "skin spambase tissue_genes"
)


def load(data_dir, name, most_rows):
    """Shuffled, with text as codes, and rounded as scikit-learn would round it."""
    path = f"suite/{name}.parquet"
    entries = json.loads((data_dir / "manifest.json").read_text())
    target = next(entry["target"] for entry in entries if entry["path"] == path)
    table = pl.read_parquet(data_dir / path)
    table = table.sample(min(most_rows, len(table)), shuffle=True, seed=0)
    codes = table.drop(target).with_columns(pl.col(pl.String).rank("dense"))
    return codes.cast(pl.Float32).to_numpy(), table[target].to_numpy()


@pytest.mark.parametrize("name", SUITE.split())
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_the_root_split_is_as_good(data_dir, name, criterion):
    table, labels = load(data_dir, name, 50_000)
    ours = hb.DecisionTreeClassifier(max_depth=1, criterion=criterion).fit(table, labels).tree_
    peer = tree.DecisionTreeClassifier(max_depth=1, criterion=criterion).fit(table, labels).tree_
    expected = peer.impurity[1:] @ peer.weighted_n_node_samples[1:]
    assert ours.impurity[1:] @ ours.weight[1:] == pytest.approx(expected, rel=1e-10)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("name", SUITE.split())
def test_forest_accuracy_is_within_noise(data_dir, name):
    table, labels = load(data_dir, name, 6000)
    half = len(labels) // 2
    ours, peer = (
        kind(50, random_state=0).fit(table[:half], labels[:half]).predict(table[half:])
        == labels[half:]
        for kind in (hb.RandomForestClassifier, ensemble.RandomForestClassifier)
    )
    # McNemar's test: where just one is right, it should be either as often.
    assert peer.sum() - ours.sum() <= 3 * np.sqrt((ours != peer).sum())


def test_balancing_clearly_raises_recall_on_mammography(data_dir):
    table, labels = load(data_dir, "mammography", 20_000)
    plain, balanced = (
        recall_score(labels, cross_val_predict(forest, table, labels), average=None)[1]
        for forest in (hb.RandomForestClassifier(class_weight=w) for w in (None, "balanced"))
    )
    assert balanced > plain + 0.1


def test_the_pruning_path_is_scikit_learns():
    table, labels = make_classification(2000, 6, flip_y=0.3, random_state=0)
    table, weights = table.astype(np.float32), np.random.default_rng(0).random(2000)
    ours, peer = (
        kind(min_samples_leaf=30).cost_complexity_pruning_path(table, labels, weights)
        for kind in (hb.DecisionTreeClassifier, tree.DecisionTreeClassifier)
    )
    real = np.diff(peer.ccp_alphas, prepend=-1) > 1e-15  # its rounding splits a pure node
    np.testing.assert_allclose(ours.ccp_alphas, peer.ccp_alphas[real], atol=1e-12)
    np.testing.assert_allclose(ours.impurities, peer.impurities[real])
