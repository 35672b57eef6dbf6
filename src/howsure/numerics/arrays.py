"""The array types of the maths, and running it over long arrays."""

import os
from collections.abc import Callable
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = Floats | float

# Small enough that a chunk's temporaries stay in the processor's cache.
CHUNK = 16_384


@overload
def floats(first: Any, second: Any, /) -> tuple[Floats, Floats]: ...
@overload
def floats(*values: Any) -> tuple[Floats, ...]: ...
def floats(*values: Any) -> tuple[Floats, ...]:
    """The values as float arrays of one shape, with at least one axis."""
    arrays = [np.array(value, dtype=np.float64, ndmin=1, copy=None) for value in values]
    if all(array.shape == arrays[0].shape for array in arrays):
        return tuple(arrays)
    return tuple(np.broadcast_arrays(*arrays))


def log_sum(logs: Floats, axis: int = 0) -> Floats:
    """log(sum(exp(logs))). SciPy's logsumexp costs a hundred times more on short arrays."""
    if logs.size < 100:
        return np.asarray(np.logaddexp.reduce(logs, axis=axis))
    # Where all are minus infinity, subtracting the largest would give NaN.
    largest = np.maximum(logs.max(axis=axis, keepdims=True), -1e300)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.exp(logs - largest).sum(axis=axis)) + largest.squeeze(axis))


def in_chunks(
    work: Callable[..., tuple[NDArray[Any], ...]], *columns: NDArray[Any], size: int = CHUNK
) -> tuple[NDArray[Any], ...]:
    """`work(*columns)`, a slice at a time on every core: ufuncs release the GIL."""
    starts = range(0, len(columns[0]), size)
    if len(starts) <= 1:
        return work(*columns)
    from concurrent.futures import ThreadPoolExecutor

    def on_slice(start: int) -> tuple[NDArray[Any], ...]:
        return work(*(column[start : start + size] for column in columns))

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        parts = list(pool.map(on_slice, starts))
    return tuple(np.concatenate(pieces) for pieces in zip(*parts, strict=True))
