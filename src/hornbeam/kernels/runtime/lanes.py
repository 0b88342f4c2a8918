"""Eight numbers at a time.

Kernels compute on `Lanes` with the ordinary operators, and a plain number counts as eight copies
of itself. They become LLVM's portable vectors, so each processor uses the widest it has.
Loads and stores touch all eight lanes: every array that they reach has `LANES` spare elements.
Bytes also come `WIDE` at a time, with a bit of one integer for each.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from hornbeam.kernels.runtime.bounds import address_of, unchecked

LANES = 8
WIDE = 64
Lanes: TypeAlias = Any

_INT32 = ir.IntType(32)
_WORDS = ir.VectorType(_INT32, LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int = LANES) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"lanes({dtype}, {width})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


_FLAGS, _INTS, _FLOATS = map(_Lanes, (types.boolean, types.int64, types.float64))
_SHORT_INTS, _SHORT_FLOATS = _Lanes(types.int32), _Lanes(types.float32)


def _operation(typer: Callable[..., Any], *operators: Any) -> Callable[..., Any]:
    """Make a function that emits instructions callable from kernels, or the meaning of operators.

    `typer` maps the arguments' types to the result's type followed by those they convert to.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def infer(template: Any, kinds: Any, keywords: Any) -> Any:
            if operators and not any(isinstance(kind, _Lanes) for kind in kinds):
                return None
            return typer(*kinds)[0](*kinds)

        def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
            result, *wanted = typer(*call.args)
            pairs = zip(values, call.args, wanted, strict=True)
            value = emit(builder, *(_convert(context, builder, *pair) for pair in pairs))
            return context.get_dummy_value() if result is types.void else value

        for key in operators or [emit]:
            template = type("Template", (AbstractTemplate,), {"key": key, "generic": infer})
            infer_global(key, types.Function(template))
            mixed = [(_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)]
            for pattern in mixed if operators else [(types.VarArg(types.Any),)]:
                lower_builtin(key, *pattern)(lower)
        return emit

    return define


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if kind == wanted:
        return value
    if not isinstance(wanted, _Lanes):
        return context.cast(builder, value, kind, wanted)
    vector = context.get_value_type(wanted)
    if not isinstance(kind, _Lanes):
        number = context.cast(builder, value, kind, wanted.dtype)
        first = builder.insert_element(vector(None), number, _INT32(0))
        return _shuffle(builder, first, [0] * wanted.width)
    widen = kind.dtype.bitwidth < wanted.dtype.bitwidth
    if _holds_floats(kind) and _holds_floats(wanted):
        return (builder.fpext if widen else builder.fptrunc)(value, vector)
    # AVX2 would convert between floats and 64-bit integers a lane at a time.
    if {kind, wanted} == {_INTS, _FLOATS} and _has("avx2") and not _has("avx512dq"):
        return (_long_to_float if kind == _INTS else _float_to_long)(builder, value, vector)
    if _holds_floats(kind) or _holds_floats(wanted):
        return (builder.fptosi if _holds_floats(kind) else builder.sitofp)(value, vector)
    extend = builder.sext if kind.dtype.signed else builder.zext
    return (extend if widen else builder.trunc)(value, vector)


def _long_to_float(builder: Any, lanes: Any, result: Any) -> Any:
    """Each half of an integer goes into the last bits of a large float."""
    high = builder.lshr(lanes, _copies(lanes.type, 32))
    high = builder.xor(high, _copies(lanes.type, 0x4530000080000000))
    low = builder.and_(lanes, _copies(lanes.type, 0xFFFFFFFF))
    low = builder.or_(low, _copies(lanes.type, 0x4330000000000000))
    high = builder.fsub(bitcast(builder, high), _copies(result, 2.0**84 + 2.0**63 + 2.0**52))
    return builder.fadd(high, bitcast(builder, low))


def _float_to_long(builder: Any, lanes: Any, result: Any) -> Any:
    """Adding a large float leaves a half of the integer in the last bits."""
    whole = _call(builder, f"llvm.trunc.{_suffix(lanes)}", lanes.type, lanes)
    high = builder.fadd(whole, _copies(lanes.type, 1.5 * 2.0**84))
    low = builder.fsub(whole, builder.fsub(high, _copies(lanes.type, 1.5 * 2.0**84)))
    low = bitcast(builder, builder.fadd(low, _copies(lanes.type, 1.5 * 2.0**52)))
    low = builder.sub(low, _copies(result, 0x4338000000000000))
    return builder.add(builder.shl(bitcast(builder, high), _copies(result, 32)), low)


def _copies(vector: Any, number: float) -> Any:
    return vector([number] * LANES)


def _has(feature: str) -> bool:
    """Whether the processor that we compile for has it."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return f"+{feature}" in features


def _holds_floats(kind: _Lanes) -> bool:
    return isinstance(kind.dtype, types.Float)


def _common(*kinds: Any) -> _Lanes:
    """The widest of the lanes among the types; a plain number takes their type."""
    lanes = [kind for kind in kinds if isinstance(kind, _Lanes)] or [
        _Lanes(types.unliteral(kinds[0]))
    ]
    return max(lanes, key=lambda kind: (_holds_floats(kind), getattr(kind.dtype, "bitwidth", 1)))


def _alike(*kinds: Any) -> Any:
    return [_common(*kinds)] * (len(kinds) + 1)


def _shuffle(builder: Any, lanes: Any, order: list[int]) -> Any:
    """The lanes at the given positions; position `LANES` gives zero."""
    return builder.shuffle_vector(lanes, lanes.type(None), ir.VectorType(_INT32, len(order))(order))


def _is_float(lanes: Any) -> bool:
    return isinstance(lanes.type.element, ir.DoubleType | ir.FloatType)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _suffix(lanes: Any) -> str:
    return f"v{LANES}{lanes.type.element.intrinsic_name}"


def _address(builder: Any, pointer: Any, index: Any, width: int = LANES) -> Any:
    vector = ir.VectorType(unchecked(builder, pointer).type.pointee, width)
    return address_of(builder, pointer, index, vector)


def _define_arithmetic(name: str, on_ints: str, on_floats: str = "") -> None:
    @_operation(_alike, getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__"))
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, on_floats if _is_float(left) else on_ints)(left, right)


def _define_comparison(name: str, sign: str) -> None:
    def typer(*kinds: Any) -> Any:
        return [_Lanes(types.boolean, _common(*kinds).width), *_alike(*kinds)[1:]]

    @_operation(typer, getattr(operator, name))
    def emit(builder: Any, left: Any, right: Any) -> Any:
        compare = builder.fcmp_ordered if _is_float(left) else builder.icmp_signed
        return compare(sign, left, right)


_define_arithmetic("add", "add", "fadd")
_define_arithmetic("sub", "sub", "fsub")
_define_arithmetic("mul", "mul", "fmul")
_define_arithmetic("truediv", "sdiv", "fdiv")
_define_arithmetic("and", "and_")
_define_arithmetic("or", "or_")
_define_arithmetic("xor", "xor")
_define_arithmetic("lshift", "shl")
_define_arithmetic("rshift", "ashr")
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define_comparison(_name, _sign)


@_operation(_alike)
def broadcast(builder: Any, number: Any) -> Any:
    """Eight copies."""
    return number


@_operation(lambda first: [_Lanes(types.int32)] * 2)
def lane_numbers(builder: Any, first: Any) -> Any:
    """first, first + 1, ..."""
    return builder.add(first, first.type(list(range(LANES))))


@_operation(lambda lanes: [_FLOATS, _FLOATS])
def floats(builder: Any, lanes: Any) -> Any:
    return lanes


@_operation(lambda lanes: [_INTS, _INTS])
def ints(builder: Any, lanes: Any) -> Any:
    return lanes


@_operation(lambda lanes: [_SHORT_FLOATS, _SHORT_FLOATS])
def short_floats(builder: Any, lanes: Any) -> Any:
    """As float32."""
    return lanes


@_operation(lambda lanes: [_SHORT_INTS, _SHORT_INTS])
def short_ints(builder: Any, lanes: Any) -> Any:
    """As int32: a float loses its fraction, and a longer integer its leading bits."""
    return lanes


@_operation(_alike)
def shift_down(builder: Any, lanes: Any, distance: Any) -> Any:
    """Like `>>`, but it fills with zeros, which costs less."""
    return builder.lshr(lanes, distance)


def _define_halves(half: int) -> Any:
    @_operation(lambda lanes: [_SHORT_INTS, _INTS])
    def emit(builder: Any, lanes: Any) -> Any:
        halves = builder.bitcast(lanes, ir.VectorType(_INT32, 2 * LANES))
        return _shuffle(builder, halves, [2 * lane + half for lane in (0, 1, 4, 5, 2, 3, 6, 7)])

    return emit


# 32 bits of each integer. The lanes come in the order that processors make most quickly.
low_halves = _define_halves(0)
high_halves = _define_halves(1)

_TWINS = {_FLOATS: _INTS, _SHORT_FLOATS: _SHORT_INTS, types.float64: types.int64}
_TWINS |= {twin: kind for kind, twin in _TWINS.items()}
_LLVM_TWINS = {
    "double": ir.IntType(64),
    "float": _INT32,
    "i64": ir.DoubleType(),
    "i32": ir.FloatType(),
}


@_operation(lambda kind: [_TWINS[kind], kind])
def bitcast(builder: Any, numbers: Any) -> Any:
    """Floats as the integers with their bits, and back; lanes or one number."""
    is_lanes = isinstance(numbers.type, ir.VectorType)
    own = numbers.type.element if is_lanes else numbers.type
    other = _LLVM_TWINS[str(own)]
    return builder.bitcast(numbers, ir.VectorType(other, LANES) if is_lanes else other)


def _chosen_types(flags: Any, *kinds: Any) -> Any:
    kind = _common(*kinds) if isinstance(flags, _Lanes) else types.unliteral(kinds[0])
    return [kind, flags, kind, kind]


@_operation(_chosen_types)
def where(builder: Any, flags: Any, if_set: Any, otherwise: Any) -> Any:
    """Lanes or one number, with no branch for the processor to guess wrongly."""
    chosen = builder.select(flags, if_set, otherwise)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


@_operation(_alike)
def minimum(builder: Any, left: Any, right: Any) -> Any:
    compare = builder.fcmp_ordered if _is_float(left) else builder.icmp_signed
    return builder.select(compare("<", left, right), left, right)


@_operation(_alike)
def maximum(builder: Any, left: Any, right: Any) -> Any:
    compare = builder.fcmp_ordered if _is_float(left) else builder.icmp_signed
    return builder.select(compare(">", left, right), left, right)


@_operation(_alike)
def multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.{_suffix(left)}", left.type, left, right, addend)


@_operation(_alike)
def absolute(builder: Any, lanes: Any) -> Any:
    return _call(builder, f"llvm.fabs.{_suffix(lanes)}", lanes.type, lanes)


@_operation(_alike)
def round_down(builder: Any, lanes: Any) -> Any:
    return _call(builder, f"llvm.floor.{_suffix(lanes)}", lanes.type, lanes)


@_operation(_alike)
def square_root(builder: Any, lanes: Any) -> Any:
    return _call(builder, f"llvm.sqrt.{_suffix(lanes)}", lanes.type, lanes)


def _define_reduction(combine: Callable[..., Any]) -> Any:
    @_operation(lambda lanes: [lanes.dtype, lanes])
    def emit(builder: Any, lanes: Any) -> Any:
        for distance in (4, 2, 1):
            swapped = _shuffle(builder, lanes, [lane ^ distance for lane in range(LANES)])
            lanes = combine(builder, lanes, swapped)
        return builder.extract_element(lanes, _INT32(0))

    return emit


lowest = _define_reduction(minimum)
highest = _define_reduction(maximum)
total = _define_reduction(
    lambda builder, a, b: (builder.fadd if _is_float(a) else builder.add)(a, b)
)


@_operation(_alike)
def running_total(builder: Any, lanes: Any) -> Any:
    """Each integer plus all before it."""
    for distance in (1, 2, 4):
        earlier = [lane - distance if lane >= distance else LANES for lane in range(LANES)]
        lanes = builder.add(lanes, _shuffle(builder, lanes, earlier))
    return lanes


@_operation(_alike)
def last(builder: Any, lanes: Any) -> Any:
    """Eight copies of the last lane."""
    return _shuffle(builder, lanes, [LANES - 1] * LANES)


@_operation(lambda flags: [types.int64, _FLAGS])
def count(builder: Any, flags: Any) -> Any:
    return builder.ctpop(builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64)))


@_operation(lambda flags: [types.int64, flags])
def as_bits(builder: Any, flags: Any) -> Any:
    """An integer whose lowest bit is the first flag."""
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), ir.IntType(64))


@_operation(lambda bits: [types.int64] * 2)
def count_bits(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_operation(lambda bits: [types.int64] * 2)
def lowest_bit(builder: Any, bits: Any) -> Any:
    """Its position; 64 if none is set."""
    return builder.cttz(bits, cgutils.false_bit)


@_operation(lambda pointer, index: [_Lanes(pointer.dtype), pointer, types.int64])
def load(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.load(_address(builder, pointer, index), align=1)


@_operation(lambda pointer, index: [_Lanes(pointer.dtype, WIDE), pointer, types.int64])
def load_wide(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.load(_address(builder, pointer, index, WIDE), align=1)


def _stored_types(pointer: Any, index: Any, lanes: Any) -> Any:
    return [types.void, pointer, types.int64, _Lanes(pointer.dtype, getattr(lanes, "width", LANES))]


@_operation(_stored_types)
def store(builder: Any, pointer: Any, index: Any, lanes: Any) -> Any:
    builder.store(lanes, _address(builder, pointer, index, lanes.type.count), align=1)


@_operation(lambda pointer, indices, shift: [_Lanes(types.int32), pointer, indices, types.int64])
def gather(builder: Any, pointer: Any, indices: Any, shift: Any) -> Any:
    """The 32 bits at each of the elements `indices[:8] << shift`."""
    lanes = ir.VectorType(_INT32, LANES)(None)
    for lane in map(_INT32, range(LANES)):
        index = builder.zext(builder.load(address_of(builder, indices, lane)), shift.type)
        word = builder.load(
            address_of(builder, pointer, builder.shl(index, shift), _INT32), align=1
        )
        lanes = builder.insert_element(lanes, word, lane)
    return lanes


@_operation(lambda pointer, index, lanes, flags: [types.void, pointer, types.int64, lanes, _FLAGS])
def store_flagged(builder: Any, pointer: Any, index: Any, lanes: Any, flags: Any) -> Any:
    """Store the flagged lanes side by side. The rest of the eight elements get zeros or lanes."""
    bits = bitcast(builder, lanes) if _is_float(lanes) else lanes
    # Elsewhere LLVM's compress is slow, and with Arm's SVE it gives the wrong lanes.
    if _has("avx512f"):
        name = f"llvm.experimental.vector.compress.{_suffix(bits)}"
        packed = _call(builder, name, bits.type, bits, flags, bits.type(None))
        store(builder, pointer, index, builder.bitcast(packed, lanes.type))
        return
    # Eight 32-bit words are permuted in one step, so longer numbers go four at a time.
    width, flag_bits = LANES * 32 // bits.type.element.width, as_bits(builder, flags)
    for first in range(0, LANES, width):
        words = builder.bitcast(_shuffle(builder, bits, [*range(first, first + width)]), _WORDS)
        pattern = builder.lshr(flag_bits, flag_bits.type(first))
        pattern = builder.and_(pattern, pattern.type((1 << width) - 1))
        row = builder.gep(_flagged_words(builder, width), [_INT32(0), pattern])
        packed = _permute(builder, words, builder.load(row, align=4))
        builder.store(packed, address_of(builder, pointer, index, _WORDS), align=1)
        index = builder.add(index, builder.ctpop(pattern))


def _flagged_words(builder: Any, width: int) -> Any:
    """A table with a row for each pattern of `width` flags: its words, and then the others."""
    rows = [
        _WORDS(sorted(range(LANES), key=lambda word: ~pattern >> word * width // LANES & 1))
        for pattern in range(1 << width)
    ]
    name = f"flagged_words_{width}"
    return builder.module.globals.get(name) or cgutils.global_constant(
        builder, name, ir.ArrayType(_WORDS, len(rows))(rows)
    )


def _permute(builder: Any, words: Any, sources: Any) -> Any:
    if _has("avx2"):  # LLVM does not find this instruction by itself
        return _call(builder, "llvm.x86.avx2.permd", _WORDS, words, sources)
    moved = _WORDS(None)
    for lane in map(_INT32, range(LANES)):
        word = builder.extract_element(words, builder.extract_element(sources, lane))
        moved = builder.insert_element(moved, word, lane)
    return moved
