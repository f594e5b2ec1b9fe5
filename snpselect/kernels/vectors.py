"""Explicit SIMD for kernels: 64 bytes, as float32, uint64 or uint8 lanes.

LLVM lowers these to whatever the processor has. Its automatic vectoriser won't do: the loops
here are a few vectors long, and end in an arg-max. `load` and `store` take a flat index into a
contiguous array and check no bounds, so callers pad their arrays to whole vectors.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from snpselect.kernels.numba_internals import declare_function

LANES = 16
WORD_LANES = 8
BYTE_LANES = 64
# The side of the square of bytes that is transposed at once.
TILE = 16
# AVX-512 has registers for 32 vectors, and AVX2 for 8. It only decides how many a loop keeps.
HAS_WIDE_REGISTERS = not getattr(config, "CPU_NAME", None) and bool(
    binding.get_host_cpu_features().get("avx512f")
)
_INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, scalar: str, lanes: int) -> None:
        self.scalar = scalar
        self.lanes = lanes
        super().__init__(name=f"Vector({scalar}, {lanes})")

    @property
    def ir_type(self) -> Any:
        element = ir.FloatType() if self.scalar == "f32" else ir.IntType(int(self.scalar[1:]))
        return ir.VectorType(element, self.lanes)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.ir_type)


FLOATS, WORDS, MASK = Vector("f32", LANES), Vector("i64", WORD_LANES), Vector("i1", LANES)
BYTES = Vector("i8", BYTE_LANES)
_VECTOR_OF = {types.float32: FLOATS, types.uint64: WORDS, types.uint8: BYTES}


def _call(builder: Any, name: str, result: Any, arguments: list[Any], fast: bool = False) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = declare_function(builder.module, kind, name)
    return builder.call(function, arguments, fastmath=("nnan", "nsz", "reassoc") if fast else ())


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    element = _element(context, builder, signature, arguments)
    return builder.bitcast(element, _VECTOR_OF[signature.args[0].dtype].ir_type.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return _VECTOR_OF[array.dtype](array, types.intp), emit


@intrinsic
def load_rounded(typing: Any, doubles: Any, index: Any) -> Any:
    """Floats, from an array of float64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = _element(context, builder, signature, arguments)
        address = builder.bitcast(element, ir.VectorType(ir.DoubleType(), LANES).as_pointer())
        return builder.fptrunc(builder.load(address, align=1), FLOATS.ir_type)

    return FLOATS(doubles, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    return types.void(array, types.intp, vector), emit


def _operation(result: Vector | Any, emit: Callable[..., Any], *parameters: Any) -> Any:
    """The typed signature and the code of an operation that needs only the IR builder."""
    return result(*parameters), lambda _, builder, __, arguments: emit(builder, *arguments)


def _in_every_lane(builder: Any, number: Any, ir_type: Any) -> Any:
    first = builder.insert_element(ir_type(ir.Undefined), number, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, ir_type.count)(None))


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """A number in every lane: words for a uint64, bytes for a uint8, else floats."""
    scalar = value if value in _VECTOR_OF else types.float32
    vector = _VECTOR_OF[scalar]

    return _operation(
        vector, lambda builder, number: _in_every_lane(builder, number, vector.ir_type), scalar
    )


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return _operation(FLOATS, lambda builder, *all_: builder.select(*all_), MASK, FLOATS, FLOATS)


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, added: Any) -> Any:
    def emit(builder: Any, *vectors: Any) -> Any:
        return _call(builder, "llvm.fmuladd.v16f32", FLOATS.ir_type, list(vectors))

    return _operation(FLOATS, emit, FLOATS, FLOATS, FLOATS)


def _unary(name: str, vector: Vector, *, reduces: bool = False) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        result = ir.FloatType() if reduces else vector.ir_type
        start = [result(0)] if name.endswith("fadd") else []
        full_name = f"llvm.{name}.v{vector.lanes}{vector.scalar}"
        return _call(builder, full_name, result, [*start, value], fast=reduces)

    return intrinsic(
        lambda typing, value: _operation(types.float32 if reduces else vector, emit, vector)
    )


@intrinsic
def bits_in(typing: Any, word: Any) -> Any:
    return _operation(types.int64, lambda builder, value: builder.ctpop(value), types.uint64)


square_root = _unary("sqrt", FLOATS)
count_bits = _unary("ctpop", WORDS)
largest = _unary("vector.reduce.fmax", FLOATS, reduces=True)
smallest = _unary("vector.reduce.fmin", FLOATS, reduces=True)
total = _unary("vector.reduce.fadd", FLOATS, reduces=True)


@intrinsic
def tagged(typing: Any, vector: Any, first: Any, mask: Any) -> Any:
    """With the low bits of `mask` replaced by a count of the lanes, which starts at `first`.

    The largest of such numbers says where it was found. `first` is a multiple of the lanes.
    """
    integers = ir.VectorType(_INT32, LANES)

    def emit(builder: Any, values: Any, first: Any, mask: Any) -> Any:
        kept = _in_every_lane(builder, builder.not_(mask), integers)
        tags = builder.or_(_in_every_lane(builder, first, integers), integers(list(range(LANES))))
        bits = builder.and_(builder.bitcast(values, integers), kept)
        return builder.bitcast(builder.or_(bits, tags), FLOATS.ir_type)

    return _operation(FLOATS, emit, FLOATS, types.int32, types.int32)


@intrinsic
def four_bytes(typing: Any, text: Any, index: Any) -> Any:
    """As one number, with the first in its low bits."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _INT32.as_pointer()), align=1)

    return types.uint32(text, types.intp), emit


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """Its place, or 64 if there is none."""
    return _operation(
        types.int64, lambda builder, value: builder.cttz(value, ir.IntType(1)(0)), types.uint64
    )


def _compared_with_byte(comparison: str) -> Any:
    """A word, with a bit for each lane. Bytes from 128 up count as negative."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        return builder.bitcast(builder.icmp_signed(comparison, left, right), ir.IntType(BYTE_LANES))

    return intrinsic(lambda typing, left, right: _operation(types.uint64, emit, BYTES, BYTES))


bits_equal = _compared_with_byte("==")
bits_below = _compared_with_byte("<")


@intrinsic
def count_equal(typing: Any, counts: Any, left: Any, right: Any) -> Any:
    """`counts`, with one more in the lanes where the others are equal."""

    def emit(builder: Any, counts: Any, left: Any, right: Any) -> Any:
        equal = builder.icmp_unsigned("==", left, right)
        return builder.sub(counts, builder.sext(equal, BYTES.ir_type))

    return _operation(BYTES, emit, BYTES, BYTES, BYTES)


@intrinsic
def transpose_tile(typing: Any, source: Any, starts: Any, column: Any, out: Any, at: Any) -> Any:
    """Rows begin at `starts` + `column`. Columns go to `out`, a vector apart, from `at`."""
    row_type = ir.VectorType(ir.IntType(8), TILE)
    turns = [lane + side * TILE for lane in range(TILE) for side in (0, 1)]
    halves = [ir.VectorType(_INT32, TILE)(half) for half in (turns[:TILE], turns[TILE:])]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, starts, out = (
            context.make_array(signature.args[each])(context, builder, arguments[each]).data
            for each in (0, 1, 3)
        )
        column, at = arguments[2], arguments[4]

        def row_at(data: Any, first: Any, more: Any) -> Any:
            element = builder.gep(data, [builder.add(first, more)])
            return builder.bitcast(element, row_type.as_pointer())

        firsts = (builder.load(builder.gep(starts, [at.type(row)])) for row in range(TILE))
        rows = [builder.load(row_at(source, first, column), align=1) for first in firsts]
        # Four perfect shuffles of sixteen rows are their transpose.
        for _ in range(4):
            pairs = zip(rows[: TILE // 2], rows[TILE // 2 :], strict=True)
            rows = [builder.shuffle_vector(*pair, half) for pair in pairs for half in halves]
        for number, row in enumerate(rows):
            builder.store(row, row_at(out, at, at.type(number * BYTE_LANES)), align=1)

    return types.void(source, starts, types.intp, out, types.intp), emit


def _define(operation: Any, emitters: dict[Vector, str]) -> None:
    """Give vectors a Python operator, from the name of an IR instruction or comparison."""

    results = {vector: vector if name[0].isalpha() else MASK for vector, name in emitters.items()}

    @type_callable(operation)
    def result_type(context: Any) -> Any:
        return lambda left, right: results.get(left) if left == right else None

    @lower_builtin(operation, Vector, Vector)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = emitters[signature.args[0]]
        if name[0].isalpha():
            return getattr(builder, name)(*arguments)
        return builder.fcmp_ordered(name, *arguments)


_define(operator.add, {FLOATS: "fadd", WORDS: "add"})
_define(operator.sub, {FLOATS: "fsub"})
_define(operator.mul, {FLOATS: "fmul"})
_define(operator.truediv, {FLOATS: "fdiv"})
_define(operator.lt, {FLOATS: "<"})
_define(operator.gt, {FLOATS: ">"})
_define(operator.eq, {FLOATS: "=="})
_define(operator.and_, {WORDS: "and_", MASK: "and_", BYTES: "and_"})
_define(operator.xor, {WORDS: "xor"})


def padded(count: int, lanes: int = LANES) -> int:
    """`count`, rounded up to whole vectors."""
    return -(-count // lanes) * lanes
