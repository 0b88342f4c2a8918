"""What the boosting kernels pass around."""

from typing import NamedTuple

from hornbeam.kernels.runtime.pointers import Pointer

BINS = 256  # the most that a column has, with the one for missing values
ENTRIES_AT_ONCE = 4
GROUP = 8  # the most columns whose codes share a word
TOP_LEVELS = 2  # of a tree, where any gain will do and exact values always get their say


class BinnedTable(NamedTuple):
    """Rows with each value replaced by its bin. A column's last bin holds its missing values."""

    n_rows: int
    stride: int  # the rows, padded to whole words of a bit for each
    n_columns: int
    codes: Pointer  # bytes, a column after another
    # The first columns are dense, and counted a group at a time.
    n_groups: int
    group_starts: Pointer  # each one's first column, then the sparse columns', then their end
    words: Pointer  # for each group and row, the codes of its columns
    # The others are sparse: a row lists only its bins that are not their column's commonest.
    entry_starts: Pointer  # for each row, and where the last ends
    entries: Pointer  # positions among all bins, in fours; bins past the last fill a four up
    origins: Pointer  # each row's position in the matrix
    # For each column.
    sources: Pointer  # its position in the matrix
    starts: Pointer  # where its bins start among all bins, and where the last column's end
    missing: Pointer  # its last bin; spare ones follow, up to a whole number of lanes
    commonest: Pointer  # bin
    is_category: Pointer
    is_coarse: Pointer  # whether any of its bins is mixed
    directions: Pointer  # 1 or -1 if the scores must rise or fall with it, or else 0
    # For each bin.
    edges: Pointer  # the threshold after it, or its category
    is_mixed: Pointer  # whether it holds different numbers


class Rules(NamedTuple):
    """How trees are grown, as plain numbers."""

    learning_rate: float
    max_leaves: int
    max_depth: int
    min_rows: int
    l2: float
    row_share: float
    by_gradient: bool  # whether rows with larger gradients are sampled more often
    columns_per_split: int
    cuts_per_column: int  # how many are drawn at random, under LANES; 0 tries them all
    is_monotone: bool
    shares_trees: bool  # whether a round has one tree for all outputs, or one for each
    category_smoothing: float  # added to each category's hessian when they are put in order
    least_gain: float  # of a split below the top levels, as a multiple of the gain by chance
    seed: int


class Rows(NamedTuple):
    """What one member knows of each row. Where there are several outputs, one follows another."""

    targets: Pointer
    weights: Pointer  # zero for a row that it does not learn from
    held_out_weights: Pointer
    is_weighted: bool  # whether `weights` holds anything but 0 and 1
    learned: Pointer  # a bit for each row with weight
    scores: Pointer
    gradients: Pointer
    hessians: Pointer


class Sample(NamedTuple):
    """The rows that choose one tree's splits."""

    bits: Pointer
    factors: Pointer  # by which a row's gradient and hessian count; zero if it is not sampled
    cells: Pointer  # for each row, as in `Packing`
    leaf_of: Pointer  # for every row, sampled or not
    marked: Pointer  # bits: the rows to list next


class Packing(NamedTuple):
    """How a gradient, a hessian and a count of rows share one integer, called a cell.

    One addition then sums all three, and a sum is the same in any order.
    """

    gradient_shift: int
    hessian_shift: int
    l2: float  # in the units of the hessian
    hessian_unit: float
    chance_gain: float  # what a given cut gains on average where the gradients are only noise
    step_unit: float  # what a gradient of 1 over a hessian of 1 stands for


class Leaves(NamedTuple):
    """The leaves of the growing tree, each with its best split."""

    total: Pointer  # a cell
    rows: Pointer  # that it learns from, sampled or not
    node: Pointer
    depth: Pointer
    lowest: Pointer  # the bounds that monotone constraints put on its step
    highest: Pointer
    gain: Pointer  # zero if it has no split
    column: Pointer
    cut: Pointer  # the last bin that goes left; -1 if only exact values may give a split
    left: Pointer  # a cell
    missing_left: Pointer
    goes_left: Pointer  # for each of BINS, on a category column
    # On a number column.
    next_bin: Pointer  # the first after the cut that holds a row
    below: Pointer  # the sum of the cells in the cut's own bin
    above: Pointer  # of those in the next
    missing: Pointer  # of those with no value


class Tree(NamedTuple):
    """The growing tree's nodes, in the order in which they were made."""

    following: Pointer  # the next node in preorder, or 0
    column: Pointer  # in the table; for a leaf, its number inverted
    threshold: Pointer
    missing_left: Pointer
    goes_left: Pointer  # by the leaf that a category split made, for each of BINS


class Search(NamedTuple):
    """The search for two leaves' splits, which threads share a group of columns at a time."""

    board: Pointer
    leaves: Pointer  # the one whose rows are marked, and its sibling or -1
    packing: Pointer  # the tree's, as floats
    n_histograms: int  # leaves from this number on share one more
    histograms: Pointer  # for each leaf and bin, the sum of the column's cells up to that bin
    sparse_counts: Pointer  # cells by position among all bins; all zero between uses
    # For each of the two leaves and each column, its best cut.
    gains: Pointer  # below zero for a column that is not tried
    merits: Pointer
    also_left: Pointer  # the sum of the missing values' cells, if they go left


class Scratch(NamedTuple):
    """What each thread has for itself."""

    listed: Pointer  # the rows of one leaf
    listed_cells: Pointer
    listing: Pointer  # for which search they were listed, and how many they are
    counts: Pointer  # one group's cells by bin; all zero between uses
    ordered: Pointer  # as a histogram, for one column's categories or exact values
    places: Pointer  # what belongs to each of those categories or cuts
    ranges: Pointer  # of the bins whose rows move: the first, and how many
    columns: Pointer
    keys: Pointer
    spare_keys: Pointer
    sums: Pointer
    steps: Pointer  # for each leaf


class Grower(NamedTuple):
    """One member's working memory."""

    sample: Sample
    leaves: Leaves
    tree: Tree
    search: Search
    scratch: Scratch


class TreeLists(NamedTuple):
    """Finished trees: the lists of `Nodes`, and what the leaves hold."""

    sizes: Pointer  # how many nodes, splits, categories and leaves there are
    column: Pointer
    threshold: Pointer
    missing_left: Pointer
    categories: Pointer
    rows: Pointer
    weights: Pointer
    values: Pointer  # for each leaf and each output of its tree
