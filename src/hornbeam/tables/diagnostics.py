"""What the reader found out about a file, and the notices and errors that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hornbeam.core.errors import InputError, warn
from hornbeam.core.schema import Percent


@dataclass
class Diagnostics:
    format: str = "frame"
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: Sequence[int] | None = None  # its lines; None for a format that needs none
    skipped: dict[str, list[int]] = field(default_factory=dict)  # the first lines, by reason
    decimals: dict[str, str] = field(default_factory=dict)  # by column, where it showed one
    date_orders: dict[str, str] = field(default_factory=dict)
    percents: dict[str, Percent] = field(default_factory=dict)  # where it had percentages
    time_zones: dict[str, str] = field(default_factory=dict)  # where its text had offsets
    missing_words: dict[str, list[str]] = field(default_factory=dict)  # found among its numbers
    lines: Sequence[int] = ()  # where each row starts in its source, once all are read
    stored_index: Sequence[str] = ()  # the columns that the file's metadata calls a frame's index
    # A list here collects faulty rows and columns, which otherwise stop the reading.
    problems: list[str] | None = None
    _noted: set[str] = field(default_factory=set)

    def place(self, line: int) -> str:
        return f"{'Line' if self.format in ('csv', 'arff', 'jsonl') else 'Row'} {line}"

    def place_of_row(self, row: int) -> str:
        """For the middle of a sentence."""
        return self.place(self.lines[row]).lower()

    def skip(self, reason: str, lines: Sequence[int], quietly: bool = False) -> None:
        if not len(lines):
            return
        self.skipped[reason] = [*self.skipped.get(reason, ()), *lines[:10]][:10]
        if not quietly:
            more = f" and {len(lines) - 1:,} more" if len(lines) > 1 else ""
            self.note(f"Skipped {self.place(lines[0]).lower()}{more}: {reason}.")

    def note(self, message: str) -> None:
        if message not in self._noted:
            self._noted.add(message)
            warn(message)

    def refuse(self, message: str) -> None:
        if self.problems is None:
            raise InputError(message)
        if len(self.problems) < 20:
            self.problems.append(message)
