"""The array types of the maths, and running it over long arrays."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = Floats | float

_Task = TypeVar("_Task")
_Done = TypeVar("_Done")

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
    """`work(*columns)`, a slice at a time."""
    starts = range(0, len(columns[0]), size)
    if len(starts) <= 1:
        return work(*columns)
    slices = ([column[start : start + size] for column in columns] for start in starts)
    parts = on_all_cores(lambda some: work(*some), slices)
    return tuple(np.concatenate(pieces) for pieces in zip(*parts, strict=True))


def on_all_cores(work: Callable[[_Task], _Done], tasks: Iterable[_Task]) -> Iterator[_Done]:
    """`map` in threads, since NumPy releases the GIL. Only a few tasks are taken ahead."""
    from concurrent.futures import ThreadPoolExecutor

    threads = min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(threads) as pool:
        futures = (pool.submit(work, task) for task in tasks)
        ahead = deque(islice(futures, 2 * threads))
        while ahead:
            yield ahead.popleft().result()
            ahead.extend(islice(futures, 1))
