"""The solver's innermost loop, which takes nearly all of its time against a network.

Its arrays are [row, lane], with up to 16 lanes. Numba does not use the processor's vector instructions for so short a
loop, so `_add_product` asks LLVM for them directly. With a plain loop, an equilibrium takes 1.7 times as long.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from agents.exact.graph import EdgeColumn
from chase_env.compiling.jit import compiled, unsigned

Floats = NDArray[np.float64]


def multiply_add(
    out: Floats, out_rows: EdgeColumn, weights: Floats, weight_rows: EdgeColumn, values: Floats, value_rows: EdgeColumn
) -> None:
    """Compute out[out_rows] += weights[weight_rows] x values[value_rows], one edge after another.

    `weights` may have a single lane, which then serves all.
    """
    weights = np.ascontiguousarray(weights, np.float64)
    values = np.ascontiguousarray(values, np.float64)
    assert out.flags.c_contiguous and out.dtype == np.float64
    assert values.shape[1] == out.shape[1] and weights.shape[1] in (1, out.shape[1])
    # The length of a tuple is part of its type, so each number of lanes gets its own machine code.
    _multiply_add((0,) * out.shape[1], out, out_rows, weights, weight_rows, values, value_rows)


@compiled
def _multiply_add(
    lanes: tuple[int, ...],
    out: Floats,
    out_rows: EdgeColumn,
    weights: Floats,
    weight_rows: EdgeColumn,
    values: Floats,
    value_rows: EdgeColumn,
) -> None:
    for edge in range(len(out_rows)):
        total = out[unsigned(out_rows[edge])]
        weight = weights[unsigned(weight_rows[edge])]
        if len(weight) == 1:
            _add_product(lanes, total, weight[0], values[unsigned(value_rows[edge])])
        else:
            _add_product(lanes, total, weight, values[unsigned(value_rows[edge])])


@cast(Callable[..., Callable[..., None]], intrinsic)
def _add_product(_: Any, lanes: Any, total: Any, weight: Any, value: Any) -> Any:
    """Compute total += weight x value, for rows as long as the tuple `lanes`. The weight may be one number instead."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), lanes.count)

        def address(row: Any) -> Any:
            return builder.bitcast(context.make_array(total)(context, builder, row).data, vector.as_pointer())

        if weight == types.float64:
            first_lane = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
            weights = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), lanes.count)(None))
        else:
            weights = builder.load(address(arguments[2]), align=8)
        product = builder.fmul(weights, builder.load(address(arguments[3]), align=8))
        so_far = builder.load(address(arguments[1]), align=8)
        builder.store(builder.fadd(so_far, product), address(arguments[1]), align=8)

    return types.void(lanes, total, weight, value), generate
