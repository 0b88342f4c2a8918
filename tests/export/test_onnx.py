"""What older onnxruntimes need. `.ci/oldest-onnxruntime` runs these tests in the oldest."""

import onnx
import polars as pl
import pytest
from sklearn.datasets import load_iris

import hornbeam as hb
from hornbeam.export import render


@pytest.fixture(scope="module")
def iris():
    matrix, labels = load_iris(return_X_y=True)
    table, labels = pl.DataFrame(matrix), (labels + 1) % 3  # so the first leaf is number 1
    return hb.DecisionTreeClassifier().fit(table, labels).model_, table, labels.tolist()


@pytest.mark.parametrize("engine", ["onnx"], indirect=True)
def test_a_root_with_one_leaf_still_splits(engine, iris):
    model, table, labels = iris
    assert engine(model, table)[0] == labels


def test_no_leaf_shares_its_number_with_a_split(iris):
    nodes = onnx.load_from_string(render(iris[0], "onnx")).graph.node
    (ensemble,) = (node for node in nodes if node.op_type == "TreeEnsemble")
    lists = {attribute.name: attribute.ints for attribute in ensemble.attribute}
    for side in ("true", "false"):
        for number, is_leaf in zip(
            lists[f"nodes_{side}nodeids"], lists[f"nodes_{side}leafs"], strict=True
        ):
            assert is_leaf == (number >= len(lists["nodes_featureids"]))
