"""Files that earlier versions saved still open and predict the same.

Never rewrite a file in golden/; a new format version adds its own. Between them, the files of
version 1 have every kind of column, step, split and predictor. Their data is generated.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import hornbeam as hb

GOLDEN = Path(__file__).parent / "golden"


def lines_of(name):
    return list(map(json.loads, (GOLDEN / name).read_text("utf-8").splitlines()))


@pytest.mark.filterwarnings("ignore:.*unseen in training")
@pytest.mark.parametrize("name", ["v1-forest", "v1-hard-vote", "v1-logistic"])
def test_a_saved_model_predicts_as_it_did(name):
    model, records = hb.load(GOLDEN / f"{name}.hb"), lines_of("records.jsonl")
    expected = lines_of(f"{name}.jsonl")
    one_by_one = [model.predict_one(record) for record in records]
    assert [repr(one.label) for one in one_by_one] == [repr(row["label"]) for row in expected]
    for found in (model.predict_proba(records), [[*p.probabilities.values()] for p in one_by_one]):
        np.testing.assert_allclose(found, [row["probabilities"] for row in expected], atol=1e-12)
