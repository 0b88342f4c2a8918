"""Spreading the growth of trees over threads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from operator import call
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from hornbeam.core.progress import Progress
from hornbeam.core.schema import Indices
from hornbeam.core.threads import in_threads, per_thread
from hornbeam.kernels.growing import grow
from hornbeam.kernels.growing.grow import Grower, Sample
from hornbeam.kernels.growing.memory import make_grower, make_sample
from hornbeam.kernels.growing.random import draw
from hornbeam.kernels.growing.state import GrowthRules, SortedRows
from hornbeam.kernels.growing.thresholds import fill_thresholds
from hornbeam.kernels.runtime.pointers import locate
from hornbeam.learners.data import TrainingData
from hornbeam.learners.trees.many_categories import regularise_many_categories
from hornbeam.learners.trees.ranking import rank_columns
from hornbeam.predictors.nodes import LEAF, ClassVotes, LeafMeans, Nodes, join_trees, run_positions

# Work is counted in codes read. Ctrl-C waits for a running kernel, so a call lasts about 0.1 s.
_CODES_PER_CALL = 20_000_000
_CODES_PER_JOB = 4_000_000
_CODES_PER_THREAD = 500_000  # less work is not worth a thread's own memory
_CODES_PER_THREAD_OF_ONE_TREE = 3_000_000
_TYPICAL_DEPTH = 12
_COLUMNS_PER_NODE = 3  # weighing and parting a node's rows costs as much as searching these

Pending = tuple[int, ...]  # one entry of `Grower.pending`


class Bag(NamedTuple):
    """What one tree learned from."""

    counts: Indices  # for each row of the dataset, how often it was drawn
    columns: Indices


class _Part(NamedTuple):
    """Consecutive nodes."""

    nodes: Nodes
    votes: Any  # `ClassVotes` or `LeafMeans`


Job = Callable[[], list[_Part]]


@dataclass(frozen=True)
class Growth:
    """One fit's table and rules."""

    data: TrainingData
    table: SortedRows
    rules: GrowthRules
    weight_unit: float  # what a weight of 1 in `table` stands for
    abandoned: Event = field(default_factory=Event)

    def grow(self, trees: range, threads: int, progress: Progress | None) -> tuple[Nodes, Any]:
        rank_columns(self.data, self.table.ranked, threads)
        regularise_many_categories(self.table, self.rules.weights_are_repeats)
        return join_trees(self._parts(trees, threads, progress))

    def bag(self, tree: int) -> Bag:
        ranked = self.table.ranked
        counts, drawn = np.zeros(len(self.data), np.int32), np.empty(ranked.n_rows, np.int32)
        columns = np.empty(ranked.n_columns + 1, np.int64)
        draw(self.table, self.rules, tree, drawn, columns)
        counts[ranked.origins] = drawn
        return Bag(counts, columns[: self.rules.columns_per_tree])

    def _parts(self, trees: range, threads: int, progress: Progress | None) -> Iterator[_Part]:
        """The trees' nodes in order, a part at a time."""
        per_row = (self.rules.columns_per_split + _COLUMNS_PER_NODE) * _TYPICAL_DEPTH
        # A regression tree goes on splitting down to single rows.
        per_tree = self.table.ranked.n_rows * per_row * (1 if self.data.classes else 2)
        least = _CODES_PER_THREAD if len(trees) > 1 else _CODES_PER_THREAD_OF_ONE_TREE
        threads = min(threads, 1 + per_tree * len(trees) // least)
        try:
            if len(trees) == 1 and threads > 1 and not self.rules.max_leaves:
                jobs, sizes = self._subtree_jobs(trees, threads)
                # With the largest first, the threads finish together.
                order = np.argsort(sizes)[::-1]
                found = list(_run([jobs[at] for at in order], threads, progress))
                for at in np.argsort(order):
                    yield from found[at]
            else:
                per_job = max(1, min(_CODES_PER_JOB // per_tree, -(-len(trees) // threads)))
                for parts in _run(self._tree_jobs(trees, per_job), threads, progress):
                    yield from parts
        finally:
            self.abandoned.set()

    def _tree_jobs(self, trees: range, per_job: int) -> list[Job]:
        own_memory = per_thread(
            lambda: (make_sample(self.table), make_grower(self.table, self.rules))
        )

        def grow_trees(own: range) -> list[_Part]:
            sample, grower = own_memory()
            grower.progress[[grow.TREE, grow.END_TREE]] = own.start, own.stop
            return self._finish(sample, grower)

        starts = range(0, len(trees), per_job)
        return [partial(grow_trees, trees[start : start + per_job]) for start in starts]

    def _subtree_jobs(self, tree: range, threads: int) -> tuple[list[Job], list[int]]:
        """Split the largest nodes one by one. Gives a job for each subtree below, and its rows."""
        sample, top = make_sample(self.table), make_grower(self.table, self.rules)
        top.progress[[grow.TREE, grow.END_TREE]] = tree.start, tree.stop
        self._advance(sample, top, 1)
        pieces: list[_Part | Pending] = [*_pending(top)]
        for _ in range(4 * threads):
            sizes = _rows_left(pieces)
            largest = int(np.argmax(sizes))
            # A node that would be copied to this thread's block cannot be shared out.
            if sizes[largest] <= max(
                self.table.ranked.n_rows / (threads + 0.5), top.block.ranked.n_rows
            ):
                break
            _resume(top, pieces[largest])
            pieces[largest : largest + 1] = [self._advance(sample, top, 1)[0], *_pending(top)]
        own_grower = per_thread(lambda: make_grower(self.table, self.rules), callers=top)
        own_sample = per_thread(lambda: make_sample(self.table))
        # A copy, because `top` shuffles its own list while it searches a node.
        columns = top.search.columns.copy()

        def grow_subtree(piece: _Part | Pending) -> list[_Part]:
            if isinstance(piece, _Part):
                return [piece]
            grower = own_grower()
            grower.search.columns[:] = columns
            _resume(grower, piece)
            # A node writes past its own rows for a moment, so threads cannot share a sample.
            own, stretch = own_sample(), slice(*piece[:2])
            for copy, shared in zip(own[:3], sample[:3], strict=True):
                copy[stretch] = shared[stretch]
            return self._finish(own._replace(total_weight=sample.total_weight), grower)

        return [partial(grow_subtree, piece) for piece in pieces], _rows_left(pieces)

    def _finish(self, sample: Sample, grower: Grower) -> list[_Part]:
        progress, found = grower.progress, []
        while not self.abandoned.is_set() and (
            progress[grow.PENDING]
            or progress[grow.FRONTIER]
            or progress[grow.TREE] < progress[grow.END_TREE]
        ):
            found.append(self._advance(sample, grower, _CODES_PER_CALL))
        parts = [part for part, _ in found]
        if not self.rules.max_leaves or self.abandoned.is_set():
            return parts
        return [self._in_preorder(*join_trees(parts), *np.hstack([places for _, places in found]))]

    def _in_preorder(
        self, nodes: Nodes, votes: ClassVotes | LeafMeans, start: Indices, depth: Indices
    ) -> _Part:
        """Best-first growth lists nodes as it searched them, with the splits that it never made."""
        order = np.lexsort((depth, start, np.cumsum(depth == 0)))
        is_split = np.append(np.diff(depth[order]) == 1, False)
        has_split = nodes.column != LEAF
        splits, leaves = (np.cumsum(has_split) - 1)[order[is_split]], order[~is_split]
        is_category = self.table.ranked.category_counts[nodes.column[has_split]] > 0
        listed = run_positions(np.where(is_category, nodes.threshold, 0).astype(np.intp), splits)
        return _Part(
            Nodes(
                np.where(is_split, nodes.column[order], LEAF),
                nodes.threshold[splits],
                nodes.missing_left[splits],
                nodes.categories[listed],
                nodes.rows[leaves],
            ),
            votes.take(order, leaves),
        )

    def _advance(self, sample: Sample, grower: Grower, budget: int) -> tuple[_Part, Any]:
        """Run the kernel once. Gives what it wrote and, if best first, the starts and depths."""
        kernel = grow.grow_for_classes if self.data.classes else grow.grow_for_numbers
        kernel(self.table, self.rules, sample, grower, budget)
        size, splits, listed, leaves, entries = grower.progress[grow.NODES :].tolist()
        grower.progress[grow.NODES :] = 0
        output = grower.output
        column = output.column[:size].copy()
        thresholds, counts = np.empty(splits), self.table.ranked.category_counts
        tested = column.compress(column != LEAF)
        fill_thresholds(
            locate(self.data.matrix), counts, tested, output.below, output.above, thresholds
        )
        nodes = Nodes(
            column,
            thresholds,
            output.missing_left[:splits].astype(bool),
            output.categories[:listed].copy(),
            output.rows[:leaves].copy(),
        )
        weights = output.vote_weight[:entries] * self.weight_unit
        votes: ClassVotes | LeafMeans
        if self.data.classes:
            label, counts = output.label[:size].copy(), output.votes[:leaves].copy()
            votes = ClassVotes(label, counts, output.vote_class[:entries].copy(), weights)
        else:
            votes = LeafMeans(weights, output.mean[:leaves].copy(), output.variance[:leaves].copy())
        places = self.rules.max_leaves and np.array([output.start[:size], output.depth[:size]])
        return _Part(nodes, votes), places


def _run(jobs: list[Job], threads: int, progress: Progress | None) -> Iterator[list[_Part]]:
    for done, parts in enumerate(in_threads(call, jobs, threads), 1):
        yield parts
        if progress:
            progress(done / len(jobs))


def _rows_left(pieces: list[_Part | Pending]) -> list[int]:
    return [0 if isinstance(piece, _Part) else piece[1] - piece[0] for piece in pieces]


def _pending(grower: Grower) -> list[Pending]:
    """The nodes that are still to grow, in preorder."""
    entries = grower.pending.reshape(-1, grow.PENDING_WIDTH)[: grower.progress[grow.PENDING]]
    return [tuple(entry) for entry in entries[::-1].tolist()]


def _resume(grower: Grower, node: _Part | Pending) -> None:
    grower.pending[: grow.PENDING_WIDTH] = node
    grower.progress[[grow.PENDING, grow.BLOCK_END]] = 1, 0
    grower.search.constant_until[:] = 0
