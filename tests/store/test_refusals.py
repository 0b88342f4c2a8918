import json
import pickle
import struct

import numpy as np
import pytest

import hornbeam as hb
from tests.store.samples import forest_model, linear_model, put_together, sealed, take_apart


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (b"", "is empty"),
        (b"age,fate\n", "not a Hornbeam model"),
        (pickle.dumps({"a": 1}), "not a Hornbeam model"),
        (sealed(b"{}", b"", version=3), "version 3.*Upgrade"),
        (sealed(b"{}", b"", version=0), "no format version"),
        (sealed(b"{}", b""), "missing required field"),
        (sealed(b'{"target": "\xff"}', b""), "in its header"),
        (sealed(b'{"provenance": {"settings": {"a": ' + b"[" * 100_000, b""), "in its header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named_for_what_they_are(file, message, load_bytes):
    with pytest.raises(hb.ModelFileError, match=rf"Cannot load .*model\.hb: .*{message}"):
        load_bytes(file)


def test_a_missing_file_and_a_folder(path):
    with pytest.raises(hb.ModelFileError, match="No such file"):
        hb.load(path)
    with pytest.raises(hb.ModelFileError, match="directory"):
        hb.load(path.parent)


def test_every_altered_byte_is_caught(bytes_of, load_bytes):
    file = bytes_of(forest_model())
    for position in range(len(file)):
        altered = bytearray(file)
        altered[position] ^= 1 << position % 8
        with pytest.raises(hb.ModelFileError):
            load_bytes(altered)


def test_every_truncation_and_any_addition_is_caught(bytes_of, load_bytes):
    file = bytes_of(forest_model())
    for length in range(1, len(file)):
        with pytest.raises(hb.ModelFileError, match="cut short"):
            load_bytes(file[:length])
    with pytest.raises(hb.ModelFileError, match="more bytes follow"):
        load_bytes(file + b"\n")


@pytest.mark.parametrize(
    ("name", "position", "value", "message"),
    [
        ("node_feature", 0, 5, "node_feature is not within -1 to 4"),
        ("node_feature", 1, -2, "node_feature is not within"),
        ("node_feature", 0, 0.5, "whole numbers"),
        ("node_feature", -1, 0, "last tree is unfinished"),
        ("node_feature", 0, -1, "split_value has 4 values, not 3"),
        ("node_class", 3, 3, "node_class is not within 0 to 2"),
        ("split_value", 0, np.nan, "not a number"),
        ("split_value", 1, 1.5, "wrong number of categories"),
        ("split_value", 1, np.inf, "wrong number of categories"),
        ("split_value", 1, -1, "wrong number of categories"),
        ("split_value", 1, 1, "left_categories has 5 values, not 4"),
        ("split_missing_left", 0, 2, "split_missing_left is not within"),
        ("split_missing_left", 1, 1, "sends missing values left"),
        ("left_categories", 1, 3, "category that its column lacks"),
        ("left_categories", 1, 0, "categories are out of order"),
        ("left_categories", 0, -1, "left_categories is not within"),
        ("leaf_rows", 0, 0, "leaf_rows is not within"),
        ("leaf_votes", 0, 0, "leaf_votes is not within"),
        ("leaf_votes", 0, 3, "vote_class has 10 values, not 11"),
        ("vote_class", 1, 3, "vote_class is not within"),
        ("vote_class", 1, 0, "classes are out of order"),
        ("vote_weight", 2, 0, "not above zero"),
        ("vote_weight", 2, np.nan, "not above zero"),
        ("vote_weight", slice(2), 1e308, "adds up to infinity"),
    ],
)
def test_a_wrong_number_in_a_forest(name, position, value, message, bytes_of, load_bytes):
    header = take_apart(bytes_of(forest_model()))
    array = header["predictor"][name]
    array = header["predictor"][name] = array.astype(np.result_type(array, type(value)))
    array[position] = value
    with pytest.raises(hb.ModelFileError, match=message):
        load_bytes(put_together(header))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda h: h.update(classes=[1, 2, 3], positive=None),
            "coefficients has 12 values, not 18",
        ),
        (lambda h: h.update(classes=[1, 2, 3]), "a positive class, but not two classes"),
        (lambda h: h.update(classes=[1, 1]), "two classes are the same"),
        (lambda h: h.update(classes=[1, "a"]), "not all of one type"),
        (lambda h: h.update(classes=[1, 2**64]), "does not fit 64 bits"),
        (lambda h: h["columns"].pop(), "offsets has 5 values, not 3"),
        (lambda h: h["columns"][2]["categories"].pop(), "step 1 does not fit"),
        (lambda h: h["columns"][1].update(name="age"), "two column names"),
        (lambda h: h["columns"][0].update(categories=["a"]), "number or date has categories"),
        (lambda h: h["columns"][3].update(date_parts=[]), "wrong date parts"),
        (lambda h: h["steps"].pop(2), "values has 6 values, not 5"),
        (lambda h: h["steps"][0].update(feature=5), "step 1 does not fit"),
        (lambda h: h["steps"][0].update(type="os.system"), "in its header"),
        (lambda h: h["steps"][1]["scales"].fill(0), "step 2 does not fit"),
        (lambda h: h["predictor"]["intercepts"].fill(np.inf), "not finite"),
        (lambda h: h["provenance"].update(learner="tree"), "its kind of predictor"),
        (lambda h: h["provenance"]["recipe"].update(a=json.loads("[" * 20 + "]" * 20)), "nested"),
        (lambda h: h.update(extra=1), "unknown field"),
    ],
)
def test_parts_that_disagree(change, message, bytes_of, load_bytes):
    header = take_apart(bytes_of(linear_model()))
    change(header)
    with pytest.raises(hb.ModelFileError, match=message):
        load_bytes(put_together(header))


@pytest.mark.parametrize("sizes", [(2**28 + 8, 0), (8, 2**33 + 2**20), (8, 2**64 - 1)])
def test_sizes_past_the_limit_are_refused_unread(sizes, load_bytes):
    with pytest.raises(hb.ModelFileError, match="past the limit"):
        load_bytes(sealed(b"", b"")[:16] + struct.pack("<QQ", *sizes))


def test_the_unpacked_size_is_limited(bytes_of, load_bytes, monkeypatch):
    file = bytes_of(forest_model())
    monkeypatch.setattr("hornbeam.store.arrays.MAX_MODEL_BYTES", 200)
    with pytest.raises(hb.ModelFileError, match=r"unpacked model .* past the limit"):
        load_bytes(file)


def test_the_same_bytes_cannot_be_unpacked_many_times(bytes_of, load_bytes):
    header = take_apart(bytes_of(linear_model()))
    header["steps"] += [
        {"type": "fill", "values": {"type": "uint8", "offset": 0, "length": 6}}
    ] * 99
    with pytest.raises(hb.ModelFileError, match="overlaps"):
        load_bytes(put_together(header))


@pytest.mark.parametrize(
    ("name", "levels", "repeats", "message"),
    [
        ("age", 200_000, 1, "more than 100,000 dummy columns"),
        ("age", 1000, 100, "steps times its features"),
        ("a" * 100_000, 10_000, 1, "names would take 954 MiB"),
    ],
    ids=["columns", "steps", "names"],
)
def test_dummies_cannot_blow_up_a_small_file(name, levels, repeats, message, bytes_of, load_bytes):
    header = take_apart(bytes_of(forest_model()))
    header["columns"][0]["name"] = name
    arrays = {"features": np.array([0]), "level_counts": np.array([levels])}
    header["steps"] = [{"type": "dummies", "levels": np.arange(levels), **arrays}] * repeats
    with pytest.raises(hb.ModelFileError, match=message):
        load_bytes(put_together(header))


def test_dummies_that_print_alike_get_short_distinct_names(bytes_of, load_bytes):
    header, levels = take_apart(bytes_of(forest_model())), 20_000
    arrays = {"features": np.array([0]), "level_counts": np.array([levels])}
    header["steps"] = [{"type": "dummies", "levels": 1 + np.arange(levels) * 2.0**-52, **arrays}]
    header["predictor"]["node_feature"] = np.array([5, -1, 0, -1, -1, 1, -1, 3, -1, -1, -1])
    names = {feature.name for feature in load_bytes(put_together(header)).features}
    assert len(names) == 4 + levels - 1
    assert max(map(len, names)) <= len("age_1.00000000000001_99")
