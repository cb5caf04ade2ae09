"""The solver's innermost loop, which takes nearly all its time against a network.

Its arrays are [row, lane]. A row's lanes are held as one vector in the processor's registers. Numba would not do that
by itself for so few lanes, so the four steps at the bottom tell it how.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from agents.exact.graph import Indices
from chase_env.compiling.jit import compiled

Floats = NDArray[np.float64]


def multiply_add(
    out: Floats, out_rows: Indices, weights: Floats, weight_rows: Indices, values: Floats, value_rows: Indices
) -> None:
    """out[out_rows] += weights[weight_rows] x values[value_rows], in order. Weights may have one lane for all."""
    weights, values = np.ascontiguousarray(weights, np.float64), np.ascontiguousarray(values, np.float64)
    assert out.flags.c_contiguous and out.dtype == np.float64
    assert values.shape[1] == out.shape[1] and weights.shape[1] in (1, out.shape[1])
    if len(out_rows):
        # The length of a tuple is part of its type, so each number of lanes gets its own machine code.
        _multiply_add((0,) * out.shape[1], out, out_rows, weights, weight_rows, values, value_rows)


@compiled
def _multiply_add(
    lanes: tuple[int, ...],
    out: Floats,
    out_rows: Indices,
    weights: Floats,
    weight_rows: Indices,
    values: Floats,
    value_rows: Indices,
) -> None:
    """Edges often come in runs with one row of `out`, whose sum then need not leave the registers."""
    row = out_rows[0]
    total = _load(lanes, out, row)
    for edge in range(len(out_rows)):
        if out_rows[edge] != row:
            _store(total, out, row)
            row = out_rows[edge]
            total = _load(lanes, out, row)
        by = weight_rows[edge]
        weight = _load(lanes, weights, by) if weights.shape[1] == len(lanes) else _repeat(lanes, weights, by)
        total = _add_product(total, weight, _load(lanes, values, value_rows[edge]))
    _store(total, out, row)


class _Vector(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Vector({count})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.DoubleType(), vector.count))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> Any:
    """Of the row that the last two arguments name, in an array with `count` lanes."""
    first = context.make_array(signature.args[-2])(context, builder, arguments[-2]).data
    start = builder.gep(first, [builder.mul(arguments[-1], arguments[-1].type(count))])
    return builder.bitcast(start, ir.VectorType(ir.DoubleType(), count).as_pointer())


_step = cast(Callable[..., Callable[..., Any]], intrinsic)


@_step
def _load(_: Any, lanes: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes.count), align=8)

    return _Vector(lanes.count)(lanes, array, types.int64), generate


@_step
def _repeat(_: Any, lanes: Any, array: Any, row: Any) -> Any:
    """The one lane of a row, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        one = builder.load(_address(context, builder, signature, arguments, 1), align=8)
        return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), lanes.count)([0] * lanes.count))

    return _Vector(lanes.count)(lanes, array, types.int64), generate


@_step
def _store(_: Any, vector: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[0], _address(context, builder, signature, arguments, vector.count), align=8)

    return types.void(vector, array, types.int64), generate


@_step
def _add_product(_: Any, total: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(arguments[0], builder.fmul(*arguments[1:]))

    return total(total, left, right), generate
