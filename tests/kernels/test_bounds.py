"""`make test-bounds` runs this beside the exactness tests."""

from dataclasses import replace

import numpy as np
import pytest

from hornbeam.kernels.runtime.bounds import CHECKED
from hornbeam.learners.trees.forest import TreeLearner
from tests.learners.tables import dataset

pytestmark = pytest.mark.skipif(not CHECKED, reason="needs NUMBA_BOUNDSCHECK=1")


def test_a_buffer_without_its_padding_is_caught(monkeypatch):
    data = dataset(np.arange(20.0)[:, None], np.arange(20) % 2)
    assert len(TreeLearner().fit(data).only_tree) == 39
    monkeypatch.setattr("hornbeam.kernels.runtime.pointers._SPARE", 0)
    with pytest.raises(IndexError, match="out of bounds"):
        TreeLearner().fit(data)


def test_a_split_on_a_column_that_the_matrix_lacks_is_caught():
    forest = TreeLearner().fit(dataset([[0.0], [1.0]], [0, 1]))
    forest.nodes.column[0] = 5
    forest = replace(forest, category_counts=np.zeros(6, np.int64))
    forest.walker._n_features = 1
    with pytest.raises(IndexError, match="out of bounds"):
        forest.scores(np.zeros((1, 1)))
