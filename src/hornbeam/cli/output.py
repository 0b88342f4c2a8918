"""Printing: results to standard output, notices and progress to standard error.

Nothing here reads markup, and control characters are spelled out, so users' text stays text.
"""

import json
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hornbeam.core.errors import spell_options
from hornbeam.core.json_values import as_json
from hornbeam.core.progress import Progress
from hornbeam.core.wording import format_table, plain

_SECONDS_PER_LINE = 4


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

    A terminal gets a bar; a log gets a line now and then. Both show the time taken, and go on
    while one long step, such as compiling, reports nothing.
    """
    done, start, ended = 0.0, time.monotonic(), threading.Event()

    def report(share: float) -> None:
        nonlocal done
        done = share

    def write_lines() -> None:
        while not ended.wait(_SECONDS_PER_LINE):
            notice(f"{label}: {done:.0%} after {time.monotonic() - start:.0f} s")

    def draw_bar() -> None:
        if ended.wait(0.5):
            return
        from rich.console import Console
        from rich.progress import BarColumn, TaskProgressColumn, TimeElapsedColumn
        from rich.progress import Progress as Bar

        columns = label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        console = Console(stderr=True)
        with Bar(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=1)
            while not ended.wait(0.1):
                bar.update(task, completed=min(done, 0.99))  # a full bar would stop the clock

    thread = threading.Thread(target=draw_bar if sys.stderr.isatty() else write_lines, daemon=True)
    thread.start()
    try:
        yield report
    finally:
        ended.set()
        thread.join()
