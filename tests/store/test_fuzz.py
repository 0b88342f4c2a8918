"""Files with a right checksum and wrong contents either fail clearly or predict soundly."""

import copy
import math
import random
from collections import Counter

import numpy as np
import pytest

import hornbeam as hb
from tests.store.samples import forest_model, linear_model, put_together, sealed, take_apart

NUMBERS = [-(2**31), -2, -1, 0, 0, 1, 1, 2, 3, 4, 5, 64, 255, 2**15, 2**31 - 1]
FLOATS = [0.5, 5e-324, 1e308, math.inf, -math.inf, math.nan]
VALUES = [None, True, -1, 0, 3, 2**70, 1.5, "", "a", "category", "hard", [], ["a"], {}]


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mutate(header, chance):
    everywhere = list(places(header))
    arrays = [(owner, key) for owner, key in everywhere if isinstance(owner[key], np.ndarray)]
    owner, key = chance.choice(arrays if arrays and chance.random() < 0.7 else everywhere)
    if isinstance(old := owner[key], np.ndarray) and len(old):
        values, here, there = old.tolist(), chance.randrange(len(old)), chance.randrange(len(old))
        match chance.randrange(5):
            case 0:
                del values[here]
            case 1:
                values.insert(here, values[there])
            case 2:
                values[here], values[there] = values[there], values[here]
            case kind:
                values[here] = chance.choice(NUMBERS if kind == 3 else NUMBERS + FLOATS)
        owner[key] = np.array(values)
    elif (kind := chance.randrange(3)) == 0:
        del owner[key]
    elif kind == 1 and isinstance(owner, list):
        owner.insert(chance.randrange(len(owner)), copy.deepcopy(old))
    else:
        owner[key] = copy.deepcopy(chance.choice(VALUES))


def rows_for(model, chance):
    def value(feature):
        if feature.categories is None:
            return chance.choice([math.nan, -1, 0.1, 3, 1e9])
        return chance.choice([math.nan, *range(len(feature.categories))])

    return np.array([list(map(value, model.schema.features)) for _ in range(8)], float)


def leaf_of(tree, row):
    """The walk in plain Python, where a wrong index raises and reads no stray memory."""
    node = 0
    while (column := tree.column[node]) >= 0:
        if tree.categorical[column]:
            left = row[column] in tree.categories(node)
        else:
            missing = math.isnan(row[column])
            left = tree.missing_left[node] if missing else row[column] <= tree.threshold[node]
        node = node + 1 if left else tree.right[node]
    return node


def check_predictions(model, chance):
    rows = rows_for(model, chance)
    try:
        chosen, probabilities = model.answer(rows)
    except hb.InputError as error:
        assert "cannot take" in str(error)
        return
    assert set(chosen) <= set(range(len(model.classes)))
    assert probabilities.min() >= 0
    assert probabilities.sum(axis=1) == pytest.approx(1)
    if not model.steps and hasattr(model.predictor, "nodes"):
        expected = [[leaf_of(tree, row) for tree in model.predictor] for row in rows]
        assert model.predictor.leaves(rows).tolist() == expected


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("make", [forest_model, linear_model])
def test_wrong_indices_shapes_and_fields(make, bytes_of, load_bytes):
    file, chance, outcomes = bytes_of(make()), random.Random(0), Counter()
    for _ in range(2000):
        header = take_apart(file)
        for _ in range(chance.randint(1, 3)):
            mutate(header, chance)
        try:
            model = load_bytes(put_together(header))
        except hb.ModelFileError:
            outcomes["refused"] += 1
        else:
            outcomes["loaded"] += 1
            check_predictions(model, chance)
    assert min(outcomes["refused"], outcomes["loaded"]) > 100


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("make", [forest_model, linear_model])
def test_altered_bytes_under_a_new_checksum(make, bytes_of, load_bytes):
    file, chance, outcomes = bytes_of(make()), random.Random(0), Counter()
    header_size = int.from_bytes(file[16:24], "little")
    for _ in range(2000):
        body = bytearray(file[32:-16])
        position = chance.randrange(chance.choice([0, header_size]), len(body))
        body[position] = chance.choice([chance.randrange(256), *b"0189"])
        try:
            model = load_bytes(sealed(bytes(body[:header_size]), bytes(body[header_size:])))
        except hb.ModelFileError:
            outcomes["refused"] += 1
        else:
            outcomes["loaded"] += 1
            check_predictions(model, chance)
    assert min(outcomes["refused"], outcomes["loaded"]) > 100
