"""What the growing kernels pass around."""

from typing import NamedTuple

from hornbeam.kernels.runtime.pointers import Pointer

MISSING = 2**31 - 1  # the code of a missing value, above all others
# A regression node's tallies. Its row counts follow the first two, as they follow two classes.
WEIGHTS, MOMENTS, ROWS, NEGATIVE_MOMENTS = range(4)


class RankedColumns(NamedTuple):
    """Some rows of a matrix, with each value replaced by its rank in its column."""

    n_rows: int
    n_columns: int
    codes: Pointer  # bytes, a column after another; a code of all ones is a missing value
    starts: Pointer  # where each column starts in `codes`
    shifts: Pointer  # a column's codes take 1 << shift bytes each
    category_counts: Pointer  # 0 for a number; a category's code is its own
    origins: Pointer  # each row's position in the matrix


class SortedRows(NamedTuple):
    """The rows that a tree learns from, sorted by class, or else as one class sorted by target."""

    ranked: RankedColumns
    uninformative: Pointer  # for each column, whether it must clearly beat chance to split a node
    labels: Pointer
    class_ends: Pointer
    weights: Pointer  # all above zero
    targets: Pointer  # the numbers to predict; empty for classes


class GrowthRules(NamedTuple):
    """A learner's settings as plain numbers."""

    entropy: bool
    first_seen: bool
    whole_weights: bool  # small whole numbers, with which Gini's products are exact
    weights_are_repeats: bool
    max_depth: int
    max_leaves: int  # above 0, the tree grows best first
    min_rows_split: int
    min_rows_leaf: int
    min_weight_share: float
    min_gain_share: float
    columns_per_tree: int
    columns_per_split: int
    draws: int  # of a bootstrap; 0 takes each row once
    thinned: bool  # whether any of `keep` is below 1
    keep: Pointer  # for each class, the chance that a bootstrap keeps a draw
    seed: int


class Spread(NamedTuple):
    """A regression node's targets. All but `mean` are in the units of its moments."""

    mean: float
    scale: float  # moment per integer weight, for a unit of the target
    lowest: float  # distance from the mean
    width: float  # from the lowest to the highest
    cost: float  # the weighted sum of squared distances
    most_gain: float  # no split gains more


class Node(NamedTuple):
    """A node being split.

    Its weights are scaled to 61-bit integers, so their sums are exact in any order. So are a
    regression node's moments: each row's weight times its target's distance from the node's mean.
    """

    regression: bool
    n_rows: int
    n_classes: int  # present in it; in regression 2, for WEIGHTS and MOMENTS, or 1 if it is pure
    n_tallies: int  # the classes, and one more for counting rows if `min_rows` needs it
    totals: Pointer  # for each tally
    weight: int
    scale: float  # integer weight per unit of weight
    entropy: bool
    whole_weights: bool  # if so, the integers have only zeros in their lower 32 bits
    min_rows: int
    min_weight: int
    slack: float  # gains closer than this, plus their own rounding, are equal
    weight_slack: int  # weights closer than this are equal
    spread: Spread


class Items(NamedTuple):
    """One column of a node: rows, or groups of rows, in a run for each class."""

    size: int
    codes: Pointer  # padded with MISSING
    weights: Pointer
    moments: Pointer
    rows: Pointer  # how many each stands for
    ends: Pointer  # of the runs, after a leading 0


class Cut(NamedTuple):
    """The best cut so far in one column: codes up to `code` go left."""

    gain: float  # the node's weight x impurity, less its children's
    place: int  # 2 * code + (missing goes left), so the lowest wins a tie; -1 for none yet


class Scratch(NamedTuple):
    """One thread's working memory for the split search."""

    stride: int  # of the tallies in `lefts` and `finer`
    lefts: Pointer  # for each tally and cut, the weight that goes left
    finer: Pointer  # the same for cuts inside buckets
    missing: Pointer  # for each tally
    running: Pointer  # for each tally
    cuts: Pointer
    gains: Pointer
    live: Pointer  # for each bucket, whether a cut inside it could still win
    buckets: Pointer  # for each item
    keys: Pointer
    spare_keys: Pointer
