"""A model as one Python module: the text of `python_runtime`, then the model's own part."""

import json
from dataclasses import astuple
from importlib.resources import files
from typing import Any

from hornbeam.core.time_zones import offsets_of
from hornbeam.export.expressions import Apply, Expression, Lookup, Read, translate
from hornbeam.export.pipeline import describe, loose_spellings, missing_words
from hornbeam.export.votes import Votes, scaling, votes_of
from hornbeam.model import Model
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.forest import ClassForest, NumberForest
from hornbeam.predictors.linear import Linear
from hornbeam.predictors.structure import Ensemble

_OPERATORS = {
    "floor": "{0} // 1",
    "equals": "math.nan if math.isnan({0}) else float({0} == {1})",
    "fill": "{1} if math.isnan({0}) else {0}",
}


def to_python(model: Model) -> str:
    """Users' text appears only as `repr` writes it, so it can never become code."""
    columns, output = model.schema.columns, model.output
    calibration = output.calibration and astuple(output.calibration)
    categories = {
        column.name: (
            {name: code for code, name in enumerate(column.categories)},
            loose_spellings(column),
        )
        for column in columns
        if column.kind == "category"
    }
    missing = {
        column.name: missing_words(column) for column in columns if column.kind != "category"
    }
    zones = {c.name: tuple(offsets_of(c.time_zone)) for c in columns if c.time_zone}
    rule = output.link, output.tolerance, output.ties, calibration
    lines = [
        files(__package__).joinpath("python_runtime.py").read_text(encoding="utf-8"),
        "",
        *_features(model),
        "",
        "",
        "MODEL = Model(",
        f"    columns={ {column.name: column.kind for column in columns}!r},",
        f"    categories={categories!r},",
        f"    missing={missing!r},",
        f"    classes={list(model.classes)!r},",
        "    features=_features,",
        *(f"    {line}" for line in _PREDICTORS[type(model.predictor)](model.predictor, model)),
        f"    output=Output{(*rule, output.positive, output.threshold)!r},",
        f"    zones={zones!r},",
        ")\n",
    ]
    return "\n".join(lines).replace("import math\n", "import json\nimport math\n", 1)


def _features(model: Model) -> list[str]:
    tables: list[str] = []
    body: list[str] = []

    def operation(expression: Expression, operands: list[str]) -> str:
        match expression:
            case Read(column=column):
                code = f"row[{column.name!r}]"
            case Lookup(table=table):
                code = f"_TABLE_{len(tables)}.get({operands[0]}, math.nan)"
                tables.append(f"_TABLE_{len(tables)} = {table!r}")
            case Apply(operator=operator):
                code = _OPERATORS.get(operator, f"{{0}} {operator} {{1}}").format(*operands)
        body.append(f"    v{len(body)} = {code}")
        return f"v{len(body) - 1}"

    features = describe(model)
    names = translate(features, repr, operation)
    result = f"    return [{', '.join(names[feature] for feature in features)}]"
    return ["def _features(row):", *body, result, *(["", "", *tables] if tables else [])]


def _linear(linear: Linear, model: Model) -> list[str]:
    return [
        "predictor=Linear(",
        f"    coefficients={_loaded(linear.coefficients.tolist())},",
        f"    intercepts={linear.intercepts.tolist()!r},",
        f"    sources={[feature.source for feature in model.features]!r},",
        "),",
    ]


def _trees(trees: Ensemble, model: Model) -> list[str]:
    base, divisor = scaling(trees)
    lines = (f"    {_loaded(_tree(votes))}," for votes in votes_of(trees))
    return [f"predictor=Trees({base.tolist()!r}, {divisor}, [", *lines, "]),"]


_PREDICTORS: dict[type, Any] = {
    Linear: _linear,
    ClassForest: _trees,
    NumberForest: _trees,
    Boosted: _trees,
}


def _tree(votes: Votes) -> list[Any]:
    tree = votes.tree
    tests: list[Any] = tree.threshold.tolist()
    for node in tree.is_category_split.nonzero()[0].tolist():
        tests[node] = tree.categories(node).tolist()
    missing_left = tree.missing_left.astype(int).tolist()
    splits = zip(tree.column.tolist(), tests, missing_left, tree.right.tolist(), strict=True)
    leaves = votes.of_node.tolist()
    table: list[list[Any]] = [[label] for label in votes.labels.tolist()]
    for vote, output, value in votes.entries():
        table[vote].append((output, value))
    return [
        [split if vote < 0 else vote for split, vote in zip(splits, leaves, strict=True)],
        table,
    ]


def _loaded(value: Any) -> str:
    # Python compiles a literal of this size far more slowly than it parses JSON.
    return f"json.loads({json.dumps(value, separators=(',', ':'))!r})"
