import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbeam.kernels.runtime.jit import kernel
from hornbeam.kernels.runtime.keys import MISSING_KEY, count_below, keys_of
from hornbeam.kernels.runtime.pointers import allocate, as_pointers

NUMBERS = st.floats(allow_nan=False) | st.sampled_from([0.0, -0.0, 5e-324, -5e-324, 1.0])


@kernel
def counted(edges, values, size, counts):
    return count_below(
        as_pointers(edges), len(edges), as_pointers(values), size, as_pointers(counts)
    )


@settings(derandomize=True, deadline=None)
@given(st.lists(NUMBERS, max_size=70), st.lists(NUMBERS | st.just(np.nan), max_size=30))
def test_counting_keys_equals_searching_the_floats(edges, values):
    edges = np.sort(edges)
    keys = np.full(1 << len(edges).bit_length(), MISSING_KEY)
    keys[: len(edges)] = keys_of(edges)
    own, counts = allocate(len(values), np.float64), allocate(len(values), np.int64)
    own[: len(values)] = values
    assert counted(keys, own.view(np.int64), len(values), counts) == np.isnan(values).any()
    assert counts[: len(values)].tolist() == edges.searchsorted(values).tolist()
