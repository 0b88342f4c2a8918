"""The few operations in which a model's features are described to every format.

An expression is one float for each row, or missing. Only "fill" turns missing into a value.
Expressions compare by identity, so one that is shared is computed once.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

from hornbeam.core.schema import Column

Operator: TypeAlias = Literal["+", "-", "*", "/", "floor", "equals", "fill"]
Rendered = TypeVar("Rendered")


@dataclass(frozen=True, eq=False, repr=False)
class Expression:
    operands: tuple["Expression | float", ...]

    def __add__(self, other: "Expression | float") -> "Expression":
        return Apply((self, other), "+")

    def __sub__(self, other: "Expression | float") -> "Expression":
        return Apply((self, other), "-")

    def __mul__(self, other: float) -> "Expression":
        return Apply((self, other), "*")

    def __truediv__(self, other: float) -> "Expression":
        return Apply((self, other), "/")

    def __floordiv__(self, other: float) -> "Expression":
        return Apply((self / other,), "floor")

    def __mod__(self, other: float) -> "Expression":
        return self - self // other * other

    def equals(self, value: float) -> "Expression":
        """1 or 0."""
        return Apply((self, value), "equals")

    def fill(self, other: "Expression | float") -> "Expression":
        return Apply((self, other), "fill")

    def look_up(self, table: dict[float, float]) -> "Expression":
        return Lookup((self,), table)


@dataclass(frozen=True, eq=False, repr=False)
class Read(Expression):
    """A raw column: its number, its category's code, or its date in seconds since 1970."""

    column: Column


@dataclass(frozen=True, eq=False, repr=False)
class Apply(Expression):
    operator: Operator


@dataclass(frozen=True, eq=False, repr=False)
class Lookup(Expression):
    """Missing for a value that the table lacks."""

    table: dict[float, float]


def in_order(wanted: Iterable[Expression]) -> list[Expression]:
    """All that `wanted` needs, each once and after its operands."""
    done: dict[Expression, None] = {}
    stack = list(wanted)[::-1]
    while stack:
        needed = [x for x in stack[-1].operands if isinstance(x, Expression) and x not in done]
        if needed:
            stack += needed
        else:
            done[stack.pop()] = None
    return list(done)


def translate(
    wanted: Iterable[Expression],
    constant: Callable[[float], Rendered],
    operation: Callable[[Expression, list[Rendered]], Rendered],
) -> dict[Expression, Rendered]:
    """Render each expression that `wanted` needs, given its rendered operands."""
    done: dict[Expression, Rendered] = {}
    for each in in_order(wanted):
        operands = [
            done[x] if isinstance(x, Expression) else constant(float(x)) for x in each.operands
        ]
        done[each] = operation(each, operands)
    return done
