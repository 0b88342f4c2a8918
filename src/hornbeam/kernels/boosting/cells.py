"""Sampling rows, and packing each one's gradient and hessian into a cell."""

import math

from hornbeam.kernels.boosting.state import Packing, Rows, Rules, Sample
from hornbeam.kernels.growing.random import split_seed
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import (
    LANES,
    WIDE,
    Lanes,
    absolute,
    as_bits,
    broadcast,
    count_bits,
    floats,
    ints,
    lane_numbers,
    load,
    maximum,
    minimum,
    round_down,
    short_floats,
    short_ints,
    square_root,
    store,
    total,
    where,
)
from hornbeam.kernels.runtime.pointers import Pointer

LEAST_L2 = 1e-3  # keeps a step finite where the hessians vanish
_FILL = 0.9  # of a field's range; the rest is room for rounding


@inline
def count_of(packing: Packing, cell: Lanes) -> Lanes:
    return cell & ((1 << packing.hessian_shift) - 1)


@inline
def hessian_of(packing: Packing, cell: Lanes) -> Lanes:
    return (cell & ((1 << packing.gradient_shift) - 1)) >> packing.hessian_shift


@inline
def gradient_of(packing: Packing, cell: Lanes) -> Lanes:
    return cell >> packing.gradient_shift


@inline
def step_of(packing: Packing, cell: int) -> float:
    """Newton's step for those rows, before the learning rate."""
    ratio: float = gradient_of(packing, cell) / (hessian_of(packing, cell) + packing.l2)
    return -ratio * packing.step_unit


@inline
def random_bits(first_row: int, seed: int) -> Lanes:
    """32 for each of eight rows."""
    bits = (lane_numbers(first_row) + seed) * 0x2C1B3C6D
    bits = (bits ^ ((bits >> 15) & 0x1FFFF)) * 0x297A2D39
    return bits ^ ((bits >> 15) & 0x1FFFF)


@inline
def _fraction(bits: Lanes) -> Lanes:
    """From the last 16 bits."""
    return short_floats(bits & 0xFFFF) * 2.0**-16


@inline
def draw_sample(
    rules: Rules,
    rows: Rows,
    gradients: Pointer,
    hessians: Pointer,
    sample: Sample,
    stride: int,
    seed: int,
) -> None:
    """A row drawn by its gradient counts for as many as it stands for, so sums stay unbiased."""
    scale = 0.0
    if rules.by_gradient:
        sizes, n_rows = broadcast(0.0), 0
        for start in range(0, stride, WIDE):
            some = short_floats(0.0)
            for at in range(start, start + WIDE, LANES):
                store(sample.factors, at, _size(load(gradients, at), load(hessians, at)))
                some += load(sample.factors, at)
            sizes += floats(some)
            n_rows += count_bits(rows.learned[start // WIDE])
        scale = rules.row_share * n_rows / (total(sizes) + 1e-20)
    for start in range(0, stride, WIDE):
        bits = 0
        for at in range(start, start + WIDE, LANES):
            chance, factor = short_floats(rules.row_share), short_floats(1.0)
            if rules.by_gradient:
                chance = minimum(maximum(load(sample.factors, at) * scale, chance * 0.1), 1.0)
                factor = 1.0 / chance
            drawn = (_fraction(random_bits(at, seed)) < chance) & (load(rows.weights, at) > 0)
            store(sample.factors, at, where(drawn, factor, 0.0))
            bits |= as_bits(drawn) << (at - start)
        sample.bits[start // WIDE] = bits


@inline
def _size(gradient: Lanes, hessian: Lanes) -> Lanes:
    return square_root(gradient * gradient + hessian * hessian * 0.1)


@inline
def pack_cells(
    rules: Rules, gradients: Pointer, hessians: Pointer, sample: Sample, stride: int, seed: int
) -> Packing:
    """Scale so that the sample's sums just fit their fields, and round at random, without bias."""
    net = gross = squares = curvature = broadcast(0.0)
    n_rows = 0
    for start in range(0, stride, WIDE):
        some_net = some_gross = some_squares = some_curvature = short_floats(0.0)
        for at in range(start, start + WIDE, LANES):
            factor = load(sample.factors, at)
            gradient = load(gradients, at) * factor
            some_net += gradient
            some_gross += absolute(gradient)
            some_squares += gradient * gradient
            some_curvature += load(hessians, at) * factor
        net += floats(some_net)
        gross += floats(some_gross)
        squares += floats(some_squares)
        curvature += floats(some_curvature)
        n_rows += count_bits(sample.bits[start // WIDE])
    count_width = 4
    while n_rows >> count_width:
        count_width += 1
    hessian_width = (63 - count_width) // 2
    gradient_shift = count_width + hessian_width
    one_sign = (total(gross) + abs(total(net))) / 2
    gradient_scale = _FILL * (1 << (63 - gradient_shift)) / (one_sign + 1e-20)
    hessian_scale = _FILL * (1 << hessian_width) / (total(curvature) + 1e-20)
    for at in range(0, stride, LANES):
        factor, bits = load(sample.factors, at), random_bits(at, split_seed(seed, 0))
        gradient = round_down(load(gradients, at) * factor * gradient_scale + _fraction(bits))
        hessian = load(hessians, at) * factor * hessian_scale + _fraction(bits >> 16)
        cells = ints(short_ints(gradient)) << gradient_shift
        cells += ints(short_ints(hessian)) << count_width
        store(sample.cells, at, cells + ints(short_ints(minimum(factor, 1.0))))
    l2 = min(max((rules.l2 + LEAST_L2) * hessian_scale, 1.0), math.pow(2.0, 40))
    chance_gain = total(squares) * gradient_scale**2 / (_FILL * (1 << hessian_width))
    step_unit = hessian_scale / gradient_scale
    return Packing(gradient_shift, count_width, l2, 1 / hessian_scale, chance_gain, step_unit)
