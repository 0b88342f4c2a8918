"""Keeping count of categories that training never saw."""

from collections import Counter
from collections.abc import Iterable

from hornbeam.core.errors import warn
from hornbeam.core.wording import listed, quote

EXAMPLES = 3


class Unseen:
    """For each column, how many cells held an unseen category, and the first few of those."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}

    def add(self, column: str, categories: Iterable[str], count: int) -> None:
        if count:
            self.counts[column] += count
            examples = dict.fromkeys([*self.examples.get(column, ()), *categories])
            self.examples[column] = list(examples)[:EXAMPLES]

    def messages(self) -> list[str]:
        return [
            f"Column {quote(column)} has a category unseen in training in {count:,} "
            f"row{'s' * (count > 1)}, treated as missing: "
            f"{'such as ' * (len(self.examples[column]) == EXAMPLES)}"
            f"{listed(self.examples[column], show=quote)}."
            for column, count in self.counts.items()
        ]

    def warn(self) -> None:
        for message in self.messages():
            warn(message)
