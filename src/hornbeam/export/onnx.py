"""A model as an ONNX graph in float64, with an input for each raw column."""

import json
import math
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper
from onnx.numpy_helper import from_array

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_ONNX_BYTES
from hornbeam.core.provenance import VERSION
from hornbeam.core.schema import Column
from hornbeam.core.time_zones import offsets_of
from hornbeam.export.expressions import Apply, Expression, Lookup, Read, translate
from hornbeam.export.pipeline import describe, spellings
from hornbeam.export.votes import Votes, columns_used, scaling, votes_of
from hornbeam.model import Model
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.forest import ClassForest, NumberForest
from hornbeam.predictors.linear import Linear
from hornbeam.predictors.output import Output
from hornbeam.predictors.structure import Ensemble

_ML = "ai.onnx.ml"
_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "floor": "Floor"}
_AT_MOST, _AMONG = 0, 6  # TreeEnsemble's modes
# The most that a node of a tree takes in the file.
_NODE_BYTES = 37
# How many leaf values a row holds in memory at once.
_VALUES_AT_ONCE = 128


class _Graph:
    def __init__(self, taken: Sequence[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._taken = set(taken)
        self._numbers = count(1)

    def fresh(self, name: str = "") -> str:
        """A name that no column has."""
        name = name or f"v{next(self._numbers)}"
        while name in self._taken:
            name += "_"
        return name

    def constant(self, value: Any, dtype: Any = np.float64) -> str:
        self.constants.append(from_array(np.asarray(value, dtype), name := self.fresh()))
        return name

    def whole(self, value: Any) -> str:
        return self.constant(value, np.int64)

    def __call__(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = self.fresh(output)
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def to_onnx(model: Model) -> bytes:
    if "" in model.schema.names:
        raise InputError("ONNX needs a name for every column, and one has none.")
    graph = _Graph(model.schema.names)
    scores, votes = _SCORES[type(model.predictor)](graph, model.predictor, model)
    outputs = (_classes if model.classes else _number)(graph, model.output, scores, votes)
    inputs = [
        _port(c.name, TensorProto.STRING if c.kind == "category" else TensorProto.DOUBLE)
        for c in model.schema.columns
    ]
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "hornbeam", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(_ML, 5)],
        ir_version=10,
        producer_name="hornbeam",
        producer_version=VERSION,
    )
    helper.set_model_props(proto, {"target": model.target, "classes": json.dumps(model.classes)})
    content: bytes = proto.SerializeToString()
    return content


def _port(name: str, kind: int, *widths: int) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, ["rows", *widths])


def _matrix(graph: _Graph, model: Model, columns: Sequence[int]) -> str:
    """Rows by these features; a column of zeros if there are none, to carry the row count."""

    def operation(expression: Expression, operands: list[str]) -> str:
        match expression:
            case Read(column=column):
                return _read(graph, column)
            case Lookup(table=table):
                return _look_up(graph, operands[0], table)
            case Apply(operator="fill"):
                return graph("Where", graph("IsNaN", operands[0]), operands[1], operands[0])
            case Apply(operator="equals"):
                flag = graph("Cast", graph("Equal", *operands), to=TensorProto.DOUBLE)
                return graph("Where", graph("IsNaN", operands[0]), operands[0], flag)
        assert isinstance(expression, Apply)
        return graph(_OPERATORS[expression.operator], *operands)

    described = describe(model)
    wanted = [described[column] for column in columns]
    wanted = wanted or [Read((), model.schema.columns[0]).look_up({}).fill(0)]
    names, second = translate(wanted, graph.constant, operation), graph.whole([1])
    return graph("Concat", *(graph("Unsqueeze", names[x], second) for x in wanted), axis=1)


def _read(graph: _Graph, column: Column) -> str:
    if column.kind == "category":
        return _look_up(graph, column.name, spellings(column) or {"": math.nan})
    if column.kind == "number":
        return column.name
    seconds = graph("Floor", column.name)
    if column.time_zone is None:
        return seconds
    changes, offsets = offsets_of(column.time_zone)
    instants, second = graph.constant([-math.inf, *changes]), graph.whole([1])
    passed = graph("GreaterOrEqual", graph("Unsqueeze", seconds, second), instants)
    count = graph("ReduceSum", graph("Cast", passed, to=TensorProto.INT64), second, keepdims=0)
    return graph("Add", seconds, graph("Gather", graph.constant([0, *offsets]), count))


def _look_up(graph: _Graph, key: str, table: dict[Any, Any]) -> str:
    table = table or {0.0: math.nan}
    is_text = isinstance(next(iter(table)), str)
    place = graph(
        "LabelEncoder",
        key,
        domain=_ML,
        keys_tensor=from_array(np.array(list(table), object if is_text else np.float64)),
        values_tensor=from_array(np.arange(len(table), dtype=np.int64)),
        default_tensor=from_array(np.array([len(table)], np.int64)),
    )
    return graph("Gather", graph.constant([*table.values(), math.nan]), place)


# Each of these gives the graph's outputs. `votes` is rows by trees: the class that each chose.


def _number(graph: _Graph, output: Output, scores: str, votes: None) -> list[ValueInfoProto]:
    linked = graph("Exp", scores) if output.link == "exp" else scores
    return [_port(graph("Squeeze", linked, graph.whole([1]), output="value"), TensorProto.DOUBLE)]


def _classes(graph: _Graph, output: Output, scores: str, votes: str | None) -> list[ValueInfoProto]:
    chosen, probabilities = _answer(graph, output, scores, votes)
    classes = np.array(output.target.classes)
    labels = graph.constant(classes, object if classes.dtype.kind == "U" else None)
    label_type = graph.constants[-1].data_type
    probabilities = graph("Identity", probabilities, output="probabilities")
    return [
        _port(graph("Gather", labels, chosen, output="label"), label_type),
        _port(probabilities, TensorProto.DOUBLE, len(classes)),
    ]


def _answer(graph: _Graph, output: Output, scores: str, votes: str | None) -> tuple[str, str]:
    """Each row's class and probabilities."""
    second = graph.whole([1])
    probabilities = graph("Softmax", scores, axis=1) if output.link == "softmax" else scores
    highest = graph("ReduceMax", probabilities, second)
    # onnxruntime drops a product with a factor so near to 1.
    least = graph("Sub", highest, graph("Mul", highest, graph.constant(output.tolerance)))
    is_tied = graph("GreaterOrEqual", probabilities, least)
    probabilities = graph("Where", is_tied, highest, probabilities)
    if calibration := output.calibration:
        floored = graph("Add", probabilities, graph.constant(calibration.floor))
        odds = graph("Pow", floored, graph.constant(calibration.power))
        probabilities = graph("Div", odds, graph("ReduceSum", odds, second))
    if output.threshold is not None and (positive := output.positive) is not None:
        share = graph("Gather", probabilities, graph.whole(positive), axis=1)
        reaches = graph("GreaterOrEqual", share, graph.constant(output.threshold))
        chosen = graph("Where", reaches, graph.whole(positive), graph.whole(1 - positive))
        return chosen, probabilities
    tied = graph("Cast", is_tied, to=TensorProto.INT32)
    chosen = graph("ArgMax", tied, axis=1)
    if votes:
        candidates = graph("Concat", votes, chosen, axis=1)
        earliest = graph("ArgMax", graph("GatherElements", tied, candidates, axis=1), axis=1)
        chosen = graph("GatherElements", candidates, earliest, axis=1)
    return graph("Squeeze", chosen, second), probabilities


def _linear(graph: _Graph, linear: Linear, model: Model) -> tuple[str, None]:
    weights = linear.coefficients.T if linear.n_features else np.zeros((1, linear.n_classes))
    _require_room(weights.nbytes)
    matrix = _matrix(graph, model, range(linear.n_features))
    product = graph("MatMul", matrix, graph.constant(weights))
    scores = graph("Add", product, graph.constant(linear.intercepts))
    # ONNX has no way to raise an error but an index out of range; the node's name is the message.
    zeros = graph("ReduceSum", graph("Sub", scores, scores), graph.whole([1]))
    unusable = graph("Cast", graph("IsNaN", zeros), to=TensorProto.INT64)
    message = "A row has a missing, unseen or infinite value, which this model cannot take"
    return graph("Add", scores, graph("Gather", graph.constant([0]), unusable, name=message)), None


def _trees(graph: _Graph, ensemble: Ensemble, model: Model) -> tuple[str, str | None]:
    trees, used, nodes = list(votes_of(ensemble)), columns_used(ensemble), ensemble.nodes
    width = max(votes.values.shape[1] for votes in trees)
    value_bytes = 8 * min(2 * width, ensemble.n_outputs) * sum(len(votes.labels) for votes in trees)
    _require_room(_NODE_BYTES * len(nodes.column) + 8 * len(nodes.categories) + value_bytes)
    matrix = _matrix(graph, model, used)

    def walk(count: int, outputs: Sequence[int], amounts: Sequence[NDArray[Any]]) -> str:
        attributes = _ensemble(trees, used, outputs, amounts)
        return graph("TreeEnsemble", matrix, domain=_ML, n_targets=count, **attributes)

    chosen, with_labels = None, model.output.ties == "first_seen"
    fed = [np.unique(votes.outputs[votes.values != 0]).tolist() for votes in trees]
    if max(map(len, fed)) <= 1 and not with_labels:
        outputs = [max(some, default=0) for some in fed]
        total = walk(ensemble.n_outputs, outputs, [votes.values.sum(axis=1) for votes in trees])
    else:
        # A TreeEnsemble leaf feeds one output only, so each tree outputs the number of its vote.
        ends = np.cumsum([len(votes.labels) for votes in trees])
        numbers = walk(len(trees), range(len(trees)), np.split(np.arange(ends[-1]), ends[:-1]))
        numbers = graph("Cast", numbers, to=TensorProto.INT64)
        total = _sum_votes(graph, trees, numbers, width, ensemble.n_outputs)
        if with_labels:
            labels = graph.whole(np.concatenate([votes.labels for votes in trees]))
            chosen = graph("Gather", labels, numbers)
    base, divisor = scaling(ensemble)
    return graph("Add", graph("Div", total, graph.constant(divisor)), graph.constant(base)), chosen


def _sum_votes(graph: _Graph, trees: list[Votes], numbers: str, width: int, n_outputs: int) -> str:
    """Where votes name few of many outputs, each is stored with those only."""
    is_sparse, second = 2 * width < n_outputs, graph.whole([1])
    shape = sum(len(votes.labels) for votes in trees), width if is_sparse else n_outputs
    outputs, values, first = np.zeros(shape, np.int32), np.zeros(shape), 0
    for votes in trees:
        vote, place = votes.values.nonzero()
        at = first + vote, place if is_sparse else votes.outputs[vote, place]
        outputs[at], values[at] = votes.outputs[vote, place], votes.values[vote, place]
        first += len(votes.labels)
    tables = [graph.constant(outputs, np.int32)] if is_sparse else []
    tables.append(graph.constant(values))
    size = graph("Concat", graph("Shape", numbers, end=1), graph.whole([n_outputs]), axis=0)
    total, step = graph("Expand", graph.constant(0), size), max(1, _VALUES_AT_ONCE // shape[1])
    for start in range(0, len(trees), step):
        some = graph("Slice", numbers, graph.whole([start]), graph.whole([start + step]), second)
        found = [graph("Gather", table, some) for table in tables]
        if is_sparse:
            by_row = (graph("Flatten", each) for each in found)
            total = graph("ScatterElements", total, *by_row, axis=1, reduction="add")
        else:
            total = graph("Add", total, graph("ReduceSum", *found, second, keepdims=0))
    return total


_SCORES: dict[type, Any] = {
    Linear: _linear,
    ClassForest: _trees,
    NumberForest: _trees,
    Boosted: _trees,
}


def _ensemble(
    trees: list[Votes], used: list[int], outputs: Sequence[int], amounts: Sequence[NDArray[Any]]
) -> dict[str, Any]:
    """TreeEnsemble's attributes, given each tree's output and what each of its votes adds to it.

    Splits are numbered among the splits, and votes after them. Older onnxruntimes misread a root
    whose two children have one number, even if only one of them is a leaf. So the first leaves
    are unused, one for each split.
    """
    parts, members, roots = [], [np.empty(0)], [0]
    unused = sum(max(1, len(votes.tree) // 2) for votes in trees)
    targets, weights = [0] * unused, [0.0] * unused
    for votes, target, added in zip(trees, outputs, amounts, strict=True):
        tree = votes.tree
        # A lone leaf becomes a split between two copies of that leaf.
        splits = np.flatnonzero(~tree.is_leaf) if len(tree) > 1 else np.zeros(1, np.intp)
        left, right = tree.left[splits], tree.right[splits]
        among = tree.is_category_split[splits]
        number = np.where(
            tree.is_leaf, len(targets) + votes.of_node, roots[-1] + np.cumsum(~tree.is_leaf) - 1
        )
        parts.append(
            {
                "nodes_featureids": np.searchsorted(used, tree.column[splits]),
                "nodes_modes": np.where(among, _AMONG, _AT_MOST).astype(np.uint8),
                "nodes_splits": np.where(among | (left < 0), 0, tree.threshold[splits]),
                "nodes_missing_value_tracks_true": tree.missing_left[splits],
                "nodes_truenodeids": number[left],
                "nodes_trueleafs": tree.is_leaf[left],
                "nodes_falsenodeids": number[right] + (len(tree) == 1),
                "nodes_falseleafs": tree.is_leaf[right],
            }
        )
        ends = tree.category_starts[splits[among] + 1]
        members.append(np.insert(tree.nodes.categories.astype(np.float64), ends, np.nan))
        roots.append(roots[-1] + len(splits))
        leaves = added.tolist() * (2 if len(tree) == 1 else 1)
        targets += [target] * len(leaves)
        weights += leaves
    attributes: dict[str, Any] = {
        "tree_roots": roots[:-1],
        "leaf_targetids": targets,
        "leaf_weights": from_array(np.array(weights, np.float64)),
    }
    for name in parts[0]:
        array = np.concatenate([part[name] for part in parts])
        is_tensor = name in ("nodes_modes", "nodes_splits")
        attributes[name] = from_array(array) if is_tensor else array.astype(np.int64).tolist()
    if len(membership := np.concatenate(members)):
        attributes["membership_values"] = from_array(membership)
    return attributes


def _require_room(size: int) -> None:
    if size > MAX_ONNX_BYTES:
        raise InputError(
            f"This model is too large for ONNX: it needs about {size / 2**30:.1f} GiB, and a "
            "file holds 2. Train a smaller one."
        )
