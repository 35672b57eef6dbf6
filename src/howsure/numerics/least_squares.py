"""A few positive weights that reproduce what very many do."""

from collections.abc import Sequence

import numpy as np

from howsure.numerics.arrays import Floats, Ints


def nonnegative_least_squares(
    columns: Floats, target: Floats, most: int, start: Sequence[float] = ()
) -> tuple[Ints, Floats, float]:
    """Columns and positive weights whose sum is within 1 of `target` in every row, and the miss.

    Lawson and Hanson's non-negative least squares, stopped as soon as it is close enough. SciPy's
    runs to the end, which takes several times the columns. `start` has weights for the last few.
    """
    largest = np.maximum(columns.max(axis=0), 1e-300)
    norms = largest * np.maximum(np.linalg.norm(columns / largest, axis=0), 1)
    columns = columns / norms
    chosen = np.arange(len(norms) - len(start), len(norms))
    weights = norms[chosen] * start
    # A column is judged by the part of it that the chosen ones lack.
    novelty = 1 - np.square(np.linalg.qr(columns[:, chosen])[0].T @ columns).sum(axis=0)
    residual = target - columns[:, chosen] @ weights
    for _ in range(4 * most):
        if np.abs(residual).max() <= 1 or len(chosen) >= min(most, len(target)):
            break
        gain = residual @ columns
        gain[chosen] = 0
        best = (gain / np.sqrt(np.maximum(novelty, 1e-12))).argmax()
        if gain[best] <= 0:
            break
        chosen, weights = np.append(chosen, best), np.append(weights, 0.0)
        size = len(chosen)
        while True:
            basis, triangle = np.linalg.qr(columns[:, chosen])
            triangle += 1e-15 * np.eye(len(chosen))
            wanted = np.linalg.solve(triangle, target @ basis)
            if (wanted > 0).all():
                break
            # Go towards the free solution until the first weight reaches zero, and drop that one.
            reach = np.where(wanted <= 0, weights / np.maximum(weights - wanted, 1e-300), np.inf)
            weights += reach.min() * (wanted - weights)
            chosen, weights = np.delete(chosen, reach.argmin()), np.delete(weights, reach.argmin())
        weights = wanted
        if len(chosen) == size:
            novelty -= np.square(basis[:, -1] @ columns)
        else:
            novelty = 1 - np.square(basis.T @ columns).sum(axis=0)
        residual = target - columns[:, chosen] @ weights
    return chosen, weights / norms[chosen], float(np.abs(residual).max())
