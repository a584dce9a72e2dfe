"""The likelihood's working memory. On the stack, and read without NumPy's views, it can stay in registers."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

MOST_ON_STACK = 4096
"""The most floats to put on the stack. A thread's stack may be as small as a megabyte."""


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def on_stack(typing: Any, count: Any) -> Any:
    """Return a pointer to `count` floats that last until the caller returns. `count` is a constant."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(types.float64), size=count.literal_value)

    return types.CPointer(types.float64)(count), generate


@intrinsic  # type: ignore[untyped-decorator]
def record_at(typing: Any, numbers: Any, place: Any, dtype: Any) -> Any:
    """Return the record of this dtype that begins at index `place` of an array of floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(numbers)(context, builder, arguments[0]).data
        return builder.bitcast(builder.gep(first, [arguments[1]]), context.get_value_type(dtype.dtype))

    return dtype.dtype(numbers, types.intp, dtype), generate
