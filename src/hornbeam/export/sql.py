"""A model as one SQL query."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_SQL_COLUMNS, MAX_SQL_NESTING, MAX_SQL_NODES
from hornbeam.core.schema import Label
from hornbeam.export.expressions import Apply, Expression, Lookup, Read, in_order, translate
from hornbeam.export.pipeline import describe
from hornbeam.export.sql_columns import read, source
from hornbeam.export.sql_query import (
    DOUBLE,
    NULL,
    Query,
    Sql,
    case,
    combine,
    identifier,
    join,
    number,
    string,
    too_large,
)
from hornbeam.export.votes import Votes, columns_used, scaling, votes_of
from hornbeam.model import Model
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.forest import ClassForest, NumberForest
from hornbeam.predictors.linear import SCORE_LIMIT, Linear
from hornbeam.predictors.output import Output
from hornbeam.predictors.structure import Ensemble, TreeStructure

_HEADER = """\
-- A model exported by Hornbeam, for SQLite, DuckDB or PostgreSQL.
-- In PostgreSQL, run SET jit = off first: compiling a large model takes longer than running it.
"""
_OPERATORS = {
    "floor": "floor({0})",
    "equals": "CASE WHEN {0} = {1} THEN 1 WHEN {0} IS NOT NULL THEN 0 END",
    "fill": "COALESCE({0}, {1})",
}
# PostgreSQL cuts a name to this many bytes.
_NAME_BYTES = 63
# A longer list of categories is written as a flag for each category, unless there are very many.
_LONGEST_LIST, _MOST_FLAGS = 4, 1000


def to_sql(model: Model, table: str, keep: Sequence[str]) -> str:
    """The columns in `keep`, then `prediction`, then a probability for each class."""
    query, predictor = Query(), model.predictor
    _require_distinct(model.schema.names)
    results = [(name, query.name(source(name), "kept")) for name in dict.fromkeys(keep)]
    scores, votes, faults = _SCORES[type(predictor)](query, predictor, model)
    answers = (_classes if model.classes else _number)(query, model.output, scores, votes)
    names = [f"probability_{label}" for label in model.classes]
    if clash := {"prediction", *names}.intersection(keep):
        raise InputError(f"Cannot keep {min(clash)!r}: the query makes a column of that name.")
    if faults:
        # One formula reads either the table or earlier stages, never both.
        sorts = [x for x in faults if x.needs], [x for x in faults if not x.needs]
        merge = partial(join, " OR ")
        is_unreadable = merge([query.name(_in_groups(query, x, 100, merge)) for x in sorts if x])
        answers = [combine("CASE WHEN {} THEN NULL ELSE {} END", is_unreadable, x) for x in answers]
    results += zip(["prediction", *names], answers, strict=True)
    return _HEADER + query.select(results, ".".join(map(identifier, table.split("."))))


def _require_distinct(names: Sequence[str]) -> None:
    seen: dict[bytes, str] = {}
    for name in names:
        if (other := seen.setdefault(name.encode().lower()[:_NAME_BYTES], name)) != name:
            raise InputError(
                f"SQL cannot tell the columns {other!r} and {name!r} apart: names must differ in "
                f"more than letter case, within {_NAME_BYTES} bytes. Rename one and train again."
            )


def _features(
    query: Query, model: Model, columns: Sequence[int]
) -> tuple[dict[int, Sql], list[Sql]]:
    """The features, and tests for a cell that they cannot be made from."""
    faults: list[Sql] = []
    described = describe(model)
    wanted = [described[column] for column in columns]
    uses = Counter(x for each in in_order(wanted) for x in each.operands)

    def operation(expression: Expression, operands: list[Sql]) -> Sql:
        match expression:
            case Read(column=column):
                value, fault = read(query, column)
                faults.extend([fault] if fault else [])
                return value
            case Lookup(table=table):
                arms = [(number(key), number(value)) for key, value in table.items()]
                sql = combine(DOUBLE, case(arms, NULL, query.name(operands[0])))
            case Apply(operator=operator):
                sql = combine(_OPERATORS.get(operator, f"({{0}} {operator} {{1}})"), *operands)
        # SQLite's parser follows only so many brackets.
        return query.name(sql) if uses[expression] > 1 or sql.text.count("(") > 8 else sql

    rendered = translate(wanted, number, operation)
    features = {
        column: query.name(combine(DOUBLE, rendered[x]) if x.operands else rendered[x], "x")
        for column, x in zip(columns, wanted, strict=True)
    }
    return features, faults


# Each of these gives the prediction and any probabilities. `votes` has each tree's class.


def _number(query: Query, output: Output, scores: list[Sql], votes: list[Sql]) -> list[Sql]:
    """A row that the model would refuse gets NULL."""
    linked = "exp({0})" if output.link == "exp" else "{0}"
    return [
        combine(f"CASE WHEN abs({{0}}) < {{1}} THEN {linked} END", *scores, number(SCORE_LIMIT))
    ]


def _classes(query: Query, output: Output, scores: list[Sql], votes: list[Sql]) -> list[Sql]:
    shares = _softmax(query, scores) if output.link == "softmax" else scores
    highest = _greatest(query, shares)
    least = combine("{} * (1 - {})", highest, number(output.tolerance))
    tied = [(_whole(place), combine("{} >= {}", p, least)) for place, p in enumerate(shares)]
    if output.threshold is not None and (positive := output.positive) is not None:
        # Tied shares are equal in the model, so that both reach a threshold of one half.
        evened = (case([(test, highest)], p) for (_, test), p in zip(tied, shares, strict=True))
        probabilities = _calibrated(query, output, list(map(query.name, evened)))
        arms = [
            (combine(test, probabilities[positive], number(output.threshold)), _whole(place))
            for test, place in [("{} >= {}", positive), ("{} < {}", 1 - positive)]
        ]
    else:
        probabilities = _calibrated(query, output, shares)
        arms = [(case(tied, NULL, label), label) for label in votes]
        arms += [(test, place) for place, test in tied]
    labels = [(_whole(place), _label(label)) for place, label in enumerate(output.target.classes)]
    return [case(labels, NULL, query.name(case(arms, NULL), "chosen")), *probabilities]


def _calibrated(query: Query, output: Output, shares: list[Sql]) -> list[Sql]:
    if output.calibration is None:
        return shares
    floor, power = number(output.calibration.floor), number(output.calibration.power)
    return _shares(query, [combine("power({} + {}, {})", p, floor, power) for p in shares])


def _softmax(query: Query, scores: list[Sql]) -> list[Sql]:
    """A row that the model would refuse gets NULL throughout."""
    highest = _greatest(query, scores)
    # PostgreSQL takes an underflow for an error.
    power = "CASE WHEN {0} - {1} < -600 THEN 0 ELSE exp({0} - {1}) END"
    odds_of = f"CASE WHEN abs({{0}}) < {{2}} THEN {power} END"
    return _shares(query, [combine(odds_of, x, highest, number(SCORE_LIMIT)) for x in scores])


def _shares(query: Query, odds: list[Sql]) -> list[Sql]:
    odds = list(map(query.name, odds))
    whole = query.name(_sum(query, odds))
    return [query.name(combine("{} / {}", each, whole), "p") for each in odds]


# Each of these gives the scores, the votes that settle a tie, and the tests for unreadable cells.


def _linear(query: Query, linear: Linear, model: Model) -> tuple[list[Sql], ...]:
    features, faults = _features(query, model, range(linear.n_features))
    scores: list[Sql] = []
    for weights, intercept in zip(linear.coefficients, linear.intercepts, strict=True):
        terms = [combine("{} * {}", number(weights[at]), x) for at, x in features.items()]
        is_baseline = linear.n_classes == 2 and not scores and not weights.any()
        score = _sum(query, [*([] if is_baseline else terms), combine(DOUBLE, number(intercept))])
        scores.append(query.name(score, "score"))
    return scores, [], faults


def _trees(query: Query, trees: Ensemble, model: Model) -> tuple[list[Sql], ...]:
    nodes = size = len(trees.nodes.column)
    if isinstance(trees, Boosted):
        size += len(trees.values.values) - len(trees.values.counts)
    if size > MAX_SQL_NODES:
        fewer = len(trees) * MAX_SQL_NODES // size
        raise too_large(
            f"it has {size:,} nodes{' and leaf values' * (size > nodes)}, and past "
            f"{MAX_SQL_NODES:,} a database takes gigabytes to plan the query"
            + f" (about {fewer:,} such trees would fit)"
            * (fewer > 1)
        )
    features, faults = _features(query, model, columns_used(trees))
    terms: list[list[Sql]] = [[] for _ in range(trees.n_outputs)]
    labels, with_labels, zero = [], model.output.ties == "first_seen", number(0)
    # Boosted trees may be too many to name. Each is then written out for every score it feeds.
    are_repeated = (
        isinstance(trees, Boosted)
        and len(trees) > MAX_SQL_COLUMNS // 2
        and nodes * trees.n_outputs <= MAX_SQL_NODES
    )
    for votes in votes_of(trees):
        outputs: dict[int, dict[int, Sql]] = defaultdict(dict)
        for vote, place, value in votes.entries():
            outputs[place][vote] = number(value)
        # A query holds few named values, so a tree that feeds one score gets no name.
        if are_repeated or (len(outputs) == 1 and not with_labels):
            for place, values in outputs.items():
                leaves = [values.get(vote, zero) for vote in range(len(votes.labels))]
                terms[place].append(combine(DOUBLE, _tree(votes, features, leaves)))
            continue
        numbers = list(map(_whole, range(len(votes.labels))))
        found = query.name(_tree(votes, features, numbers), "tree")
        for place, values in outputs.items():
            arms = [(numbers[vote], value) for vote, value in values.items()]
            terms[place].append(combine(DOUBLE, case(arms, Sql("0"), found)))
        if with_labels:
            labels.append(case(zip(numbers, map(_whole, votes.labels), strict=True), NULL, found))
    base, divisor = scaling(trees)
    # DuckDB plans short sums of trees far sooner than long ones, but a query holds few values.
    group = min(100, 3 + 2 * sum(map(len, terms)) // MAX_SQL_COLUMNS)
    totals = (_sum(query, [combine(DOUBLE, zero), *some], group) for some in terms)
    scores = [
        query.name(combine(f"({{}}) / {divisor} + {{}}", total, number(start)), "score")
        for total, start in zip(totals, base, strict=True)
    ]
    return scores, labels, faults


_SCORES: dict[type, Any] = {
    Linear: _linear,
    ClassForest: _trees,
    NumberForest: _trees,
    Boosted: _trees,
}


def _tree(votes: Votes, features: dict[int, Sql], results: list[Sql]) -> Sql:
    """The result that belongs to the leaf's vote.

    A CASE follows one path down, with a WHEN for each side that leaves it. Keeping the bushier
    side on the path nests no deeper than the logarithm of the leaves, however deep the tree.
    """
    tree = votes.tree
    right, vote = tree.right.tolist(), votes.of_node.tolist()
    nesting = [0] * len(tree)
    for node in reversed(range(len(tree))):
        if vote[node] < 0:
            sides = nesting[node + 1], nesting[right[node]]
            nesting[node] = max(*sides, min(sides) + 1)
    if nesting[0] > MAX_SQL_NESTING:
        raise too_large(f"a tree nests {nesting[0]} cases deep, past {MAX_SQL_NESTING}")

    def subtree(node: int) -> Sql:
        arms = []
        while vote[node] < 0:
            is_left = nesting[node + 1] <= nesting[right[node]]
            test = _goes(tree, node, is_left, features[tree.column[node]])
            aside, node = (node + 1, right[node]) if is_left else (right[node], node + 1)
            arms.append((test, subtree(aside)))
        return case(arms, results[vote[node]])

    return subtree(0)


def _goes(tree: TreeStructure, node: int, left: bool, value: Sql) -> Sql:
    threshold = tree.threshold[node]
    if tree.is_category_split[node]:
        test = _is_among(tree.categories(node).tolist() or [-1], left)
    elif threshold == math.inf:
        test = "{0} IS NOT NULL" if left else "1 = 0"
    elif threshold == -math.inf:
        test = f"{{0}} {'<' if left else '>='} {number(-sys.float_info.max).text}"
    else:
        test = f"{{0}} {'<=' if left else '>'} {number(threshold).text}"
    return combine(test + " OR {0} IS NULL" * bool(tree.missing_left[node] == left), value)


def _is_among(codes: list[int], wanted: bool) -> str:
    """DuckDB plans a join for each long IN list, and thousands of joins take it many minutes."""
    if len(codes) <= _LONGEST_LIST or max(codes) > _MOST_FLAGS:
        return f"{{0}} {'IN' if wanted else 'NOT IN'} ({', '.join(map(str, codes))})"
    listed = set(codes)
    flags = "".join("01"[code in listed] for code in range(max(codes) + 1))
    return f"substr('{flags}', CAST({{0}} AS INTEGER) + 1, 1) {'=' if wanted else '<>'} '1'"


def _sum(query: Query, terms: list[Sql], size: int = 100) -> Sql:
    """Sums of `size` terms, which are then added up."""
    add = partial(join, " + ")
    if len(terms) > size:
        terms = [query.name(add(terms[at : at + size])) for at in range(0, len(terms), size)]
    return _in_groups(query, terms, 100, add)


def _greatest(query: Query, values: list[Sql]) -> Sql:
    """The engines share no function for this."""

    def of(some: list[Sql]) -> Sql:
        arms = [
            (join(" AND ", [combine("{} >= {}", one, other) for other in some[place + 1 :]]), one)
            for place, one in enumerate(some[:-1])
        ]
        return case(arms, some[-1])

    return query.name(_in_groups(query, values, 8, of), "highest")


def _in_groups(query: Query, parts: list[Sql], size: int, merge: Callable[[list[Sql]], Sql]) -> Sql:
    """Merge a few at a time, as engines limit how long a formula may be."""
    while len(parts) > size:
        parts = [query.name(merge(parts[i : i + size])) for i in range(0, len(parts), size)]
    return merge(parts)


def _whole(value: int) -> Sql:
    return Sql(str(value))


def _label(label: Label) -> Sql:
    if isinstance(label, str):
        return string(label)
    return combine(DOUBLE, number(label)) if isinstance(label, float) else Sql(str(label).upper())
