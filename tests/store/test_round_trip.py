import subprocess
import sys
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.store.arrays import ArrayReader, ArrayWriter
from tests.store.samples import forest_model, linear_model, put_together, take_apart, with_target


def bits(value):
    """Every field of a model, down to its types and the bytes of its arrays."""
    if is_dataclass(value):
        return {field.name: bits(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return [bits(part) for part in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return type(value), value


@pytest.mark.parametrize("make", [forest_model, linear_model])
def test_every_field_comes_back_and_saves_to_the_same_bytes(make, bytes_of, load_bytes):
    file = bytes_of(make())
    loaded = load_bytes(file)
    assert bits(loaded) == bits(make())
    assert bytes_of(loaded) == file


@pytest.mark.parametrize("make", [forest_model, linear_model])
def test_the_documented_format_is_enough_to_read_and_write(make, bytes_of, load_bytes):
    assert bits(load_bytes(put_together(take_apart(bytes_of(make()))))) == bits(make())


@pytest.mark.parametrize("classes", [(0, 1), (-1.0, 1.0), (False, True), ("0", "1"), (1, 2**63)])
def test_labels_keep_their_type(classes, bytes_of, load_bytes):
    model = with_target(linear_model(), "y", classes)
    assert bits(load_bytes(bytes_of(model)).classes) == bits(classes)


NUMBERS = st.floats() | st.floats(width=32) | st.integers(-70_000, 70_000) | st.integers(-1, 256)


@given(st.lists(NUMBERS, max_size=4), st.sampled_from([0, 2000]))
def test_narrowing_loses_no_bit(numbers, leading_zeros):
    values = np.array([0.0] * leading_zeros + numbers, float)
    writer = ArrayWriter()
    entry = writer.add(values)
    back = ArrayReader(memoryview(writer.data)).floats(entry, "values", len(values))
    assert back.tobytes() == values.tobytes()


@pytest.mark.parametrize(
    ("values", "narrowest"),
    [
        ([0.0, 255.0], "uint8"),
        ([-1, 127], "int8"),
        ([256], "uint16"),
        ([-1, 128], "int16"),
        ([2**31 - 1], "int32"),
        ([0.5, np.inf, -0.0], "float32"),
        ([0.1], "float64"),
    ],
)
def test_arrays_take_the_narrowest_exact_type(values, narrowest):
    assert ArrayWriter().add(values).type == narrowest


def test_loading_imports_nothing_heavy(path):
    forest_model().save(path)
    script = "import sys, hornbeam; hornbeam.load(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert "hornbeam.store" in modules
    assert not {"numba", "polars", "sklearn", "scipy", "hornbeam.learners"} & set(modules)
