"""The summaries of a model's training columns in the file."""

from collections.abc import Sequence

import msgspec

from hornbeam.core.schema import Feature
from hornbeam.core.summary import ColumnSummary
from hornbeam.store.checks import require
from hornbeam.store.header import SummaryEntry


def write_summary(summary: ColumnSummary) -> SummaryEntry:
    return SummaryEntry(**{key: value for key, value in vars(summary).items() if key != "name"})


def read_summaries(
    entries: Sequence[SummaryEntry], features: Sequence[Feature]
) -> tuple[ColumnSummary, ...]:
    require(len(entries) == len(features), "it does not have a summary for each feature")
    summaries = []
    for entry, feature in zip(entries, features, strict=True):
        if feature.categories is None:
            fits = len(entry.edges) == len(entry.shares) and entry.edges == tuple(
                sorted(entry.edges)
            )
        else:
            fits = not entry.edges and len(entry.shares) <= len(feature.categories)
        require(
            fits and (not entry.shares or any(entry.shares) or bool(entry.edges)),
            "a summary does not fit its column",
        )
        summaries.append(ColumnSummary(feature.name, **msgspec.structs.asdict(entry)))
    return tuple(summaries)
