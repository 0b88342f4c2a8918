import numpy as np

from hornbeam.kernels.runtime.jit import kernel
from hornbeam.kernels.runtime.lanes import LANES, floats, ints, load, store
from hornbeam.kernels.runtime.pointers import as_pointers


@kernel
def convert(integers, reals, to_reals, to_integers):
    for at in range(0, len(integers), LANES):
        store(as_pointers(to_reals), at, floats(load(as_pointers(integers), at)))
        store(as_pointers(to_integers), at, ints(load(as_pointers(reals), at)))


def test_long_integers_and_floats_convert_as_in_numpy():
    random = np.random.default_rng(0)
    integers = random.integers(-(2**63), 2**63, 8000) >> random.integers(0, 64, 8000)
    integers[:6] = 0, -1, 2**31, -(2**31), 2**63 - 1, -(2**63)
    reals = integers * random.choice([0.5, 0.3], 8000)
    to_reals, to_integers = np.empty_like(reals), np.empty_like(integers)
    convert(integers, reals, to_reals, to_integers)
    assert np.array_equal(to_reals, integers.astype(float))
    assert np.array_equal(to_integers, reals.astype(np.int64))
