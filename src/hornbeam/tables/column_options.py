"""Which columns to read and as what, matched to the names that the table has."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Column, Kind, Reading, Schema
from hornbeam.core.wording import quote
from hornbeam.tables.names import escaped, find_columns, match_columns, require_distinct
from hornbeam.tables.options import ReadOptions


class ColumnActions(NamedTuple):
    """What to do with each column, keyed by the table's own names."""

    names: dict[str, str]  # the columns to keep, and what to call each
    kinds: dict[str, Kind]  # where it is not left to the cells
    known: dict[str, Column]  # the model's columns
    untouched: set[str]  # handed over as written
    missing: dict[str, list[str]]  # the user's spellings of a missing value
    target: str | None
    drops_useless: bool  # whether training is to leave out columns such as constants


@dataclass(frozen=True)
class ColumnOptions:
    options: ReadOptions
    schema: Schema | None = None
    columns: Sequence[str] | None = None
    drop: Sequence[str] = ()
    as_written: Sequence[str] | None = ()  # None for all
    target: str | None = None  # its cells are labels, which must not be merged

    @property
    def reading(self) -> Reading | None:
        """For the choices that hold for a whole file. None only for a model that kept none."""
        return self.schema.columns[0].reading if self.schema and self.schema.columns else Reading()

    @property
    def expected(self) -> Sequence[str]:
        return self.schema.names if self.schema else self.columns or ()

    def are_all_read(self, present: Sequence[str]) -> bool:
        """Whether a model reads each of these columns."""
        return self.schema is not None and len(present) == len(self.schema.columns)

    def categories(self, name: str) -> Sequence[str]:
        """Those that a model knows for one of the table's columns."""
        columns = self.schema.columns if self.schema else ()
        return next((c.categories for c in columns if match_columns([c.name], [name])), ())

    def actions(self, present: Sequence[str]) -> ColumnActions:
        options = self.options
        kinds: dict[str, Kind] = {}
        flagged: dict[Kind, Sequence[str]] = {
            "category": options.categorical,
            "number": options.numeric,
            "date": options.dates,
        }
        for kind, wanted in flagged.items():
            for name in find_columns(wanted, present):
                if kinds.setdefault(name, kind) != kind:
                    raise InputError(f"Column {quote(name)} is given two kinds.")
        kept = set(present if self.columns is None else find_columns(self.columns, present))
        kept -= set(find_columns(self.drop, present))
        missing = declared_missing(options.missing, present)
        known: dict[str, Column] = {}
        if self.schema:
            found = find_columns(self.schema.names, present)
            for name, column in zip(found, self.schema.columns, strict=True):
                known[name] = column
                if not column.empty:
                    kinds[name] = column.kind
                if column.missing:
                    missing.setdefault(name, []).extend(column.missing)
        kept |= known.keys()
        names = {n: escaped(known[n].name) if n in known else n for n in present if n in kept}
        require_distinct(list(names.values()))
        untouched = names.keys() - kinds.keys() if self.schema else set()
        target = self.target_in(present)
        drops_useless = target is not None and self.columns is None
        return ColumnActions(names, kinds, known, untouched, missing, target, drops_useless)

    def target_in(self, present: Sequence[str]) -> str | None:
        return (
            None if self.target is None else match_columns([self.target], present).get(self.target)
        )

    def used(self, present: Sequence[str]) -> Collection[str]:
        """The columns that reading needs. What the others hold can stop nothing."""
        if self.options.names or (self.columns is None and not self.drop):
            return present
        return self.actions(list(dict.fromkeys(present))).names

    def may_be_typed(self, present: Sequence[str]) -> set[str]:
        """The columns whose plain numbers need not stay text."""
        actions = self.actions(present)
        texts = present if self.as_written is None else find_columns(self.as_written, present)
        return {
            n
            for n in actions.names.keys() - actions.untouched - set(texts)
            if actions.kinds.get(n, "number") == "number"
        }


def declared_missing(
    spellings: Sequence[str], present: Sequence[str], strict: bool = True
) -> dict[str, list[str]]:
    """For each column, the declared missing values that apply. If `strict`, none is ignored."""
    missing: dict[str, list[str]] = {}
    for spelling in spellings:
        names = present
        # A column's name may have an equals sign of its own.
        prefixes = [spelling[:place] for place, sign in enumerate(spelling) if sign == "="]
        if prefixes and prefixes[0].strip("<>! "):
            column = next(
                (name for name in prefixes if match_columns([name], present)), prefixes[0]
            )
            found = (
                find_columns([column], present)
                if strict
                else match_columns([column], present).values()
            )
            names, spelling = list(found), spelling[len(column) + 1 :]
        for name in names:
            missing.setdefault(name, []).append(spelling.strip())
    return missing
