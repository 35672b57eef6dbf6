"""Root finding and whole-number search, for many problems at once.

`scipy.optimize` would add half again to the command line's start-up time.
"""

from collections.abc import Callable

import numpy as np

from howsure.numerics.arrays import Bools, Floats, Ints, Numbers

Newton = Callable[[Floats, Ints], tuple[Floats, Floats, Numbers]]
"""Trial points and their problems' indices, to the value, the slope, and the step that is small
enough to be the last."""

_MAX_STEPS = 300


@np.errstate(all="ignore")
def solve(
    newton: Newton, start: Floats, low: Numbers, high: Numbers, resolution: float = 0.0
) -> Floats:
    """Where each rising function crosses zero: Newton's method, bisecting when a step strays."""
    x = np.minimum(np.maximum(start, low), high)
    roots, index = x.copy(), np.arange(len(x))
    older: Numbers = np.inf
    last = np.full_like(x, np.inf)
    for _ in range(_MAX_STEPS):
        value, slope, tolerance = newton(x, index)
        step = np.where(value == 0, 0, value / slope)
        proposal = x - step
        settled = (np.abs(step) <= tolerance) & ((slope < np.inf) | (value == 0))
        if settled.all():
            roots[index] = proposal
            break
        low, high = np.where(value < 0, x, low), np.where(value < 0, high, x)
        useful = (proposal > low) & (proposal < high) & (np.abs(step) < 0.5 * older)
        proposal = np.where(settled | useful, proposal, 0.5 * (low + high))
        roots[index] = proposal
        going = ~settled & (high - low > 4e-16 * np.abs(x) + resolution)
        if not going.any():
            break
        older, last = last[going], np.abs(proposal - x)[going]
        x, low, high, index = proposal[going], low[going], high[going], index[going]
    return roots


def first_true(
    holds: Callable[[Ints, Ints], Bools],
    low: Ints | int,
    high: Ints | int,
    *,
    guess: Ints | None = None,
    batch: int = 96,
) -> Ints:
    """The least whole number in low..high from which `holds` is true, or high + 1 if none.

    `holds` gets trial numbers and their problems' indices, about `batch` at a time: when a test is
    cheap, the cost of a call outweighs it. With a `guess`, the search widens from there.
    """
    false, true = (np.array(end, np.int64, ndmin=1) for end in np.broadcast_arrays(low, high))
    false, true = false - 1, true + 1
    reach = 1
    while (index := np.flatnonzero(true - false > 1)).size:
        left, right = false[index, None], true[index, None]
        if guess is None:
            count = int(min(max(batch // index.size, 1), (right - left).max() - 1))
            trials = left + (right - left) * np.arange(1, count + 1) // (count + 1)
        else:
            trials = guess[index, None] + np.array([-reach, reach - 1])
        trials = np.minimum(np.maximum(trials, left + 1), right - 1)
        found = holds(trials.ravel(), np.repeat(index, trials.shape[1])).reshape(trials.shape)
        right = np.where(found, trials, right).min(axis=1, keepdims=True)
        left = np.where(~found & (trials < right), trials, left).max(axis=1, keepdims=True)
        false[index], true[index] = left[:, 0], right[:, 0]
        reach *= 4
        if (true - false).max() <= 2 * reach:
            guess = None
    return true
