"""Small models made by hand, and a reader and writer that follow docs/model-file.md alone."""

import json
import struct
from dataclasses import replace

import numpy as np
import xxhash

from hornbeam.core.provenance import Provenance
from hornbeam.core.schema import Column, Schema
from hornbeam.core.target import ClassTarget
from hornbeam.model import Model
from hornbeam.predictors.forest import ClassForest
from hornbeam.predictors.linear import Linear
from hornbeam.predictors.nodes import ClassVotes, Nodes, join_trees
from hornbeam.predictors.output import Output
from hornbeam.steps.fitted import Dummies, Fill, GroupFill, Rescale

SCHEMA = Schema(
    (
        Column("age", "number", has_missing=True),
        Column("港", "category", ("C", "Q", "S")),
        Column("cabin", "category", ("a", "b", "c", "d", "e")),
        Column("sailed", "date", parts=("instant", "weekday")),
    )
)
RECORDS = [
    {"age": age, "港": port, "cabin": cabin, "sailed": "1912-04-10"}
    for age in (None, 0.1, 70)
    for port in (None, "C", "Q", "S")
    for cabin in "ade"
]


def forest_model():
    nodes = Nodes(
        column=[0, -1, 1, -1, -1, 2, -1, 4, -1, -1, -1],
        threshold=[0.1, 2, 3, np.inf],
        missing_left=[True, False, False, False],
        categories=[0, 2, 0, 1, 4],
        rows=[3, 1, 70_000, 2, 2, 1, 5],
    )
    votes = ClassVotes(
        label=[0, 0, 1, 1, 2, 2, 0, 2, 2, 1, 0],
        counts=[2, 1, 1, 1, 3, 1, 1],
        classes=[0, 2, 1, 2, 0, 0, 1, 2, 1, 0],
        weights=[2, 1, 1, 0.3, 2, 1, 1, 4, 1, 5],
    )
    counts = np.array([0, 3, 5, 0, 0], np.int32)
    nodes, votes = join_trees([(nodes, votes)])
    forest = ClassForest(nodes, counts, 3, votes, "entropy", "soft")
    output = Output(ClassTarget("fate", ("lost", "saved", "不明")), ties="first_seen")
    provenance = Provenance("forest", {"max_depth": None, "w": {"a": 2.0}}, 7, "hash", 9, 5)
    return Model(SCHEMA, (), forest, output, provenance)


def linear_model():
    def indices(*values):
        return np.array(values, np.int32)

    steps = (
        GroupFill(0, indices(1, 2), np.array([[0.0, 1], [2, 4]]), np.array([30.0, 0.1]), 35.5),
        Rescale(np.array([29.7, 0, 0, -1.8e9, 3]), np.array([14.5, 1, 1, 1e6, 2])),
        Dummies(5, indices(2, 1), indices(2, 3), np.array([0.0, 4, 0, 1, 2])),
        Fill(np.array([np.nan, 0, 0, 0.5, 0.2, 0.3])),
    )
    coefficients = np.array([[0.0] * 6, [0.5, -0.0, 0.1, 1, -2, 0.7]])
    linear = Linear(coefficients, np.array([0, 0.3]), np.arange(6) / 7, np.array([0.7, 0.5]))
    provenance = Provenance("logistic", {"C": 1.0}, 0, "hash", 9, 6)
    return Model(
        SCHEMA, steps, linear, Output(ClassTarget("saved", (False, True)), "softmax"), provenance
    )


def take_apart(file):
    """The header, with each array's numbers in the place of its entry."""
    header_size, data_size = struct.unpack_from("<QQ", file, 16)
    data = file[32 + header_size :][:data_size]

    def with_numbers(entry):
        if "offset" not in entry:
            return entry
        return np.frombuffer(data, entry["type"], entry["length"], entry["offset"]).copy()

    return json.loads(file[32 : 32 + header_size], object_hook=with_numbers)


def put_together(header, version=1):
    data = bytearray()

    def as_entry(array):
        if array.dtype == np.int64:
            array = array.astype(np.int32)
        entry = {"type": array.dtype.name, "offset": len(data), "length": len(array)}
        data.extend(array.tobytes() + bytes(-array.nbytes % 8))
        return entry

    text = json.dumps(header, default=as_entry).encode()
    return sealed(text, bytes(data), version)


def sealed(text, data, version=1):
    text += b" " * (-len(text) % 8)
    body = b"\x89HORNBEAM\r\n\x1a" + struct.pack("<IQQ", version, len(text), len(data))
    return body + text + data + xxhash.xxh3_128_digest(body + text + data)


def with_target(model, name, classes):
    return replace(model, output=replace(model.output, target=ClassTarget(name, classes)))
