"""Timing contenders side by side, and printing the results as Markdown."""

import statistics
import time

_LONG_TURN = 2  # seconds
_REST = 0.03  # a library's idle threads go on spinning, and would slow the next contender


def race(contenders, repeats):
    """Each contender's median seconds after a warm-up, and what it last returned.

    They take turns, so that a slow spell of the machine falls on all alike. A long turn is timed
    only once.
    """
    results = {name: work() for name, work in contenders.items()}
    seconds = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, work in contenders.items():
            results[name] = None
            time.sleep(_REST)
            start = time.perf_counter()
            results[name] = work()
            seconds[name].append(time.perf_counter() - start)
        if sum(times[-1] for times in seconds.values()) > _LONG_TURN:
            break
    return {name: statistics.median(times) for name, times in seconds.items()}, results


def print_header(*names):
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells):
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)
