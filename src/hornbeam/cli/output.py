"""Printing: results to standard output, notices and progress to standard error.

Nothing here reads markup, and control characters are spelled out, so users' text stays text.
"""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from hornbeam.core.errors import spell_options
from hornbeam.core.json_values import as_json
from hornbeam.core.progress import Progress
from hornbeam.core.wording import format_table, plain


def say(text: object = "") -> None:
    print(plain(text))


def notice(text: object) -> None:
    print(plain(spell_options(str(text), as_flags=True)), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    """Strict JSON: NumPy values become plain ones, and NaN and the infinities null."""
    print(json.dumps(as_json(value), indent=2, allow_nan=False))


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    say(format_table(header, rows))


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Gives a function to call with the share that is done. Quick work shows nothing.

    A terminal gets a bar; a log gets a line now and then.
    """
    terminal = sys.stderr.isatty()
    due, bar = time.monotonic() + (0.5 if terminal else 2), None

    def report(share: float) -> None:
        nonlocal due, bar
        if (now := time.monotonic()) < due:
            return
        if not terminal:
            due = now + 5
            notice(f"{label}: {share:.0%}")
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress as Bar

            bar = Bar(console=Console(stderr=True), transient=True, redirect_stdout=False)
            stack.enter_context(bar).add_task(label, total=1)
        bar.update(bar.task_ids[0], completed=share)

    with ExitStack() as stack:
        yield report
