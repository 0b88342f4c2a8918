"""Noticing rows, or groups of rows, that a saved model learned from."""

import math
from dataclasses import replace

import numpy as np

from hornbeam.core.errors import warn
from hornbeam.core.folds import Unscorable
from hornbeam.core.schema import Flags, Indices
from hornbeam.core.sketch import Sketch
from hornbeam.core.wording import quote
from hornbeam.fitting.copies import repeat_share
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.task import Task
from hornbeam.model import Model

_FALSE_ALARMS = 1e-3


def sketch_of(task: Task) -> Sketch:
    hashes = task.rows.row_hashes()
    groups = np.empty(0, np.uint64) if task.group_hashes is None else np.unique(task.group_hashes)
    sketch = Sketch.empty(len(hashes) + len(groups)).adding(np.concatenate([hashes, groups]))
    # Copies are held out whole, so they are no reason to expect repeats among new rows.
    return sketch if task.has_copies else replace(sketch, repeat_share=repeat_share(hashes))


def without_training_rows(model: Model, task: Task) -> tuple[Dataset, str]:
    """The rows that may be scored as held out, and a sentence that says which they are."""
    rows, sketch = task.rows, model.sketch
    if sketch is None:
        return rows, (
            "The model has no record of its training rows. If it learned from any of these, it "
            "will do worse on new ones."
        )
    repeats, what = sketch.repeat_share, "rows"
    repeats += 2 * math.sqrt(repeats * (1 - repeats) / model.provenance.rows)  # its own noise
    known = _known(sketch, rows.row_hashes(), repeats)
    if task.group_hashes is not None:
        groups, which = np.unique(task.group_hashes, return_inverse=True)
        if (of_groups := _known(sketch, groups, 0)[which]).any():
            known, what = (
                known | of_groups,
                f"rows, or from others with their {quote(task.group_by)}",
            )
    if not known.any():
        return (
            rows,
            "They are the rows of the given table, which shows no sign of having been trained on.",
        )
    found = f"The model learned from up to {known.sum():,} of these {len(rows):,} {what}"
    if known.all():
        raise Unscorable(f"{found}, so none is left to score it fairly. Give it new rows.")
    warn(f"{found}, so only the other {np.count_nonzero(~known):,} are scored.")
    return rows.take(np.flatnonzero(~known)), f"{found}. Only the others were scored."


def _known(sketch: Sketch, hashes: Indices, repeat_share: float) -> Flags:
    """Those that the sketch may hold, if they are more than new ones would be; or else none."""
    from scipy.special import bdtrc

    held = sketch.may_hold(hashes)
    expected = min(1.0, repeat_share + (1 - repeat_share) * sketch.false_share)
    # Rows that are equal stand or fall together, so they count as one observation.
    observations = len(np.unique(hashes))
    is_chance = bdtrc(round(held.mean() * observations) - 1, observations, expected) > _FALSE_ALARMS
    return held & (not is_chance)
