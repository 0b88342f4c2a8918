"""Building one query in the SQL that SQLite, DuckDB and PostgreSQL share."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_SQL_COLUMNS


class Sql(NamedTuple):
    text: str
    needs: frozenset[str] = frozenset()  # the named values that it reads


class Query:
    """Named values, each computed once in the earliest stage that has all it needs."""

    def __init__(self) -> None:
        self._values: dict[str, Sql] = {}
        self._stage: dict[str, int] = {}

    def name(self, value: Sql, stem: str = "v") -> Sql:
        if value.text in self._values:
            return value
        name = f"{stem}{len(self._values) + 1}"
        self._values[name] = value
        self._stage[name] = 1 + max((self._stage[need] for need in value.needs), default=0)
        return Sql(name, frozenset([name]))

    def select(self, results: Sequence[tuple[str, Sql]], table: str) -> str:
        """The whole query. Values that need no others read `table` as `source`."""
        wanted = frozenset().union(*(value.needs for _, value in results))
        last = max((self._stage[name] for name in wanted), default=1)
        final = [f"{value.text} AS {identifier(name)}" for name, value in results]
        stages: list[str] = []
        for stage in range(last, 0, -1):
            names = sorted(wanted, key=lambda name: (len(name), name))
            new = {name: self._values[name] for name in names if self._stage[name] == stage}
            items = [f"{new[name].text} AS {name}" if name in new else name for name in names]
            origin = f"hornbeam_{stage - 1}" if stage > 1 else f"{table} AS source"
            # Without MATERIALIZED, an engine copies a value's formula into each place that uses it.
            stages.append(f"hornbeam_{stage} AS MATERIALIZED (\n{_select(items, origin)}\n)")
            wanted = wanted.difference(new).union(*(value.needs for value in new.values()))
        return "WITH " + ",\n".join(stages[::-1]) + f"\n{_select(final, f'hornbeam_{last}')};\n"


def _select(items: list[str], origin: str) -> str:
    if len(items) > MAX_SQL_COLUMNS:
        raise too_large(
            f"it needs {len(items):,} values at once (columns, trees or classes), and a query "
            f"can hold {MAX_SQL_COLUMNS:,}"
        )
    return "SELECT\n  " + ",\n  ".join(items or ["1"]) + f"\nFROM {origin}"


def too_large(reason: str) -> InputError:
    return InputError(
        f"This model is too large for SQL: {reason}. Train a smaller one, or export it as "
        "ONNX or Python."
    )


def combine(template: str, *parts: Sql) -> Sql:
    """`template` is ours; users' text comes in through `parts` only."""
    return Sql(template.format(*(part.text for part in parts)), _needs(parts))


def join(separator: str, parts: Sequence[Sql]) -> Sql:
    return Sql(separator.join(part.text for part in parts), _needs(parts))


def case(arms: Iterable[tuple[Sql, Sql]], otherwise: Sql, of: Sql | None = None) -> Sql:
    whens = [combine("WHEN {} THEN {}", *arm) for arm in arms]
    if not whens:
        return otherwise
    ending = [] if otherwise == NULL else [Sql("ELSE"), otherwise]
    return join(" ", [Sql("CASE"), *([of] if of else []), *whens, *ending, Sql("END")])


def _needs(parts: Iterable[Sql]) -> frozenset[str]:
    return frozenset().union(*(part.needs for part in parts))


NULL = Sql("CAST(NULL AS INTEGER)")
DOUBLE = "CAST({} AS DOUBLE PRECISION)"


def number(value: float) -> Sql:
    """With an exponent, or DuckDB would read a decimal and round it otherwise."""
    if 0 < abs(value) < 1e-250:  # SQLite loses digits as it reads numbers this small
        return combine("({} / {})", number(value * 2.0**300), number(2.0**300))
    text = repr(float(value))
    # SQLite rounds twice as it reads, which goes wrong for digits that lie near halfway
    # between two floats. More digits lie nearer to the float that is meant.
    if abs(Decimal(text) - Decimal(value)) > Decimal(math.ulp(value)) * Decimal("0.48"):
        text = f"{value:.17e}"
    text = text if "e" in text else f"{text.removesuffix('.0')}e0"
    return Sql(f"({text})" if text.startswith("-") else text)


def string(text: str) -> Sql:
    return Sql(_quoted(text, "'"))


def identifier(name: str) -> str:
    return _quoted(name, '"')


def _quoted(text: str, mark: str) -> str:
    if "\0" in text or (mark == '"' and not text):
        raise InputError(f"SQL has no way to write {text!r}. Export as ONNX or Python.")
    return mark + text.replace(mark, mark * 2) + mark
