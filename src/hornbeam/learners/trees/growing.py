"""Spreading the growth of trees over threads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from operator import call
from threading import Event

import numpy as np

from hornbeam.core.progress import Progress
from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.core.threads import in_threads, per_thread
from hornbeam.kernels.growing import grow
from hornbeam.kernels.growing.grow import Grower, Sample
from hornbeam.kernels.growing.memory import make_grower, make_sample
from hornbeam.kernels.growing.state import GrowthRules, Ranked
from hornbeam.predictors.nodes import Nodes

# Work is counted in codes read. Ctrl-C waits for a running kernel, so a call lasts about 0.1 s.
_CODES_PER_CALL = 20_000_000
_CODES_PER_JOB = 4_000_000
_CODES_PER_THREAD = 500_000  # less work is not worth a thread's own memory
_CODES_PER_THREAD_OF_ONE_TREE = 3_000_000
_TYPICAL_DEPTH = 12

Job = Callable[[], list[Nodes]]
Pending = tuple[int, ...]  # one entry of `Grower.pending`


@dataclass(frozen=True)
class Growth:
    """One fit's table and rules."""

    matrix: Matrix
    ranked: Ranked
    rules: GrowthRules
    weight_unit: float  # what a weight of 1 in `ranked` stands for
    abandoned: Event = field(default_factory=Event)

    def trees(self, trees: range, threads: int, progress: Progress | None) -> Iterator[Nodes]:
        """The trees' nodes in order, a part at a time."""
        per_tree = self.ranked.n_rows * self.rules.columns_per_split * _TYPICAL_DEPTH
        least = _CODES_PER_THREAD if len(trees) > 1 else _CODES_PER_THREAD_OF_ONE_TREE
        threads = min(threads, 1 + per_tree * len(trees) // least)
        if len(trees) == 1 and threads > 1:
            jobs = self._subtree_jobs(trees, threads)
        else:
            per_job = max(1, min(_CODES_PER_JOB // per_tree, -(-len(trees) // threads)))
            jobs = self._tree_jobs(trees, per_job)
        try:
            for done, parts in enumerate(in_threads(call, jobs, threads), 1):
                yield from parts
                if progress:
                    progress(done / len(jobs))
        finally:
            self.abandoned.set()

    def _tree_jobs(self, trees: range, per_job: int) -> list[Job]:
        own_memory = per_thread(
            lambda: (make_sample(self.ranked), make_grower(self.ranked, self.rules))
        )

        def grow_trees(own: range) -> list[Nodes]:
            sample, grower = own_memory()
            grower.progress[[grow.TREE, grow.END_TREE]] = own.start, own.stop
            return self._finish(sample, grower)

        starts = range(0, len(trees), per_job)
        return [partial(grow_trees, trees[start : start + per_job]) for start in starts]

    def _subtree_jobs(self, tree: range, threads: int) -> list[Job]:
        """Split the largest nodes one by one, then hand each subtree below them to a thread."""
        sample, top = make_sample(self.ranked), make_grower(self.ranked, self.rules)
        top.progress[[grow.TREE, grow.END_TREE]] = tree.start, tree.stop
        self._advance(sample, top, 1)
        pieces: list[Nodes | Pending] = [*_pending(top)]
        for _ in range(4 * threads):
            sizes = [0 if isinstance(piece, Nodes) else piece[1] - piece[0] for piece in pieces]
            largest = int(np.argmax(sizes))
            # A node that would be copied to this thread's block cannot be shared out.
            if sizes[largest] <= max(self.ranked.n_rows / (threads + 0.5), top.block.n_rows):
                break
            _resume(top, pieces[largest])
            pieces[largest : largest + 1] = [self._advance(sample, top, 1), *_pending(top)]
        own_grower = per_thread(lambda: make_grower(self.ranked, self.rules), callers=top)
        # A copy, because `top` shuffles its own list while it searches a node.
        columns = top.search.columns.copy()

        def grow_subtree(piece: Nodes | Pending) -> list[Nodes]:
            if isinstance(piece, Nodes):
                return [piece]
            grower = own_grower()
            grower.search.columns[:] = columns
            _resume(grower, piece)
            return self._finish(sample, grower)

        return [partial(grow_subtree, piece) for piece in pieces]

    def _finish(self, sample: Sample, grower: Grower) -> list[Nodes]:
        progress, parts = grower.progress, []
        while progress[grow.PENDING] or progress[grow.TREE] < progress[grow.END_TREE]:
            if self.abandoned.is_set():
                break
            parts.append(self._advance(sample, grower, _CODES_PER_CALL))
        return parts

    def _advance(self, sample: Sample, grower: Grower, budget: int) -> Nodes:
        """Run the kernel once, and take what it wrote."""
        grow.grow(self.ranked, self.rules, sample, grower, budget)
        nodes, splits, listed, leaves, votes = grower.progress[grow.NODES :].tolist()
        grower.progress[grow.NODES :] = 0
        output = grower.output
        column = output.column[:nodes].copy()
        return Nodes(
            column=column,
            label=output.label[:nodes].copy(),
            threshold=self._thresholds(
                column[column >= 0], output.below[:splits], output.above[:splits]
            ),
            missing_left=output.missing_left[:splits].astype(bool),
            categories=output.categories[:listed].copy(),
            rows=output.rows[:leaves].copy(),
            votes=output.votes[:leaves].copy(),
            vote_class=output.vote_class[:votes].copy(),
            vote_weight=output.vote_weight[:votes] * self.weight_unit,
        )

    def _thresholds(self, columns: Indices, below: Indices, above: Indices) -> Floats:
        low, high = self.matrix[np.where(above < 0, 0, below), columns], self.matrix[above, columns]
        with np.errstate(over="ignore", invalid="ignore", under="ignore"):
            middle = (low + high) / 2
            middle = np.where(np.isfinite(middle), middle, low / 2 + high / 2)
        middle = np.where(middle < high, middle, low) + 0.0
        middle[above < 0] = np.inf
        return np.where(self.ranked.category_counts[columns] > 0, below, middle)


def _pending(grower: Grower) -> list[Pending]:
    """The nodes that are still to grow, in preorder."""
    entries = grower.pending.reshape(-1, grow.PENDING_WIDTH)[: grower.progress[grow.PENDING]]
    return [tuple(entry) for entry in entries[::-1].tolist()]


def _resume(grower: Grower, node: Nodes | Pending) -> None:
    grower.pending[: grow.PENDING_WIDTH] = node
    grower.progress[[grow.PENDING, grow.BLOCK_END]] = 1, 0
    grower.search.constant_until[:] = 0
