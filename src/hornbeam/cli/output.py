"""Printing: results to standard output, notices and progress to standard error.

Nothing here reads markup, and control characters are spelled out, so users' text stays text.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hornbeam.core.errors import spell_options
from hornbeam.core.json_values import as_json
from hornbeam.core.wording import format_table, plain

_BAR_WIDTH = 24


def say(text: object = "") -> None:
    print(plain(text))


def notice(text: object) -> None:
    clear_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(clear_bar + plain(spell_options(str(text), as_flags=True)), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    """Strict JSON: NumPy values become plain ones, and NaN and the infinities null."""
    print(json.dumps(as_json(value), indent=2, allow_nan=False))


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    say(format_table(header, rows))


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share that is done. Quick work shows nothing.

    A terminal gets a bar; a log gets a line now and then.
    """
    terminal = sys.stderr.isatty()
    due = time.monotonic() + (0.5 if terminal else 2)

    def report(share: float) -> None:
        nonlocal due
        if (now := time.monotonic()) < due:
            return
        due = now + (0.1 if terminal else 5)
        if terminal:
            bar = "#" * round(share * _BAR_WIDTH)
            sys.stderr.write(f"\r{plain(label)} [{bar:{_BAR_WIDTH}}] {share:.0%}")
            sys.stderr.flush()
        else:
            notice(f"{label}: {share:.0%}")

    try:
        yield report
    finally:
        if terminal:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()
