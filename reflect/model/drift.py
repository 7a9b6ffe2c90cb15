"""Whether two samples of vectors come from one distribution: maximum mean discrepancy with a permutation test."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Discrepancy(NamedTuple):
    mmd: float
    """The unbiased estimate of the squared discrepancy, which is near 0 for one distribution."""
    p_value: float


def discrepancy(old: NDArray[Any], new: NDArray[Any], *, permutations: int = 1999, seed: int = 0) -> Discrepancy:
    """With an RBF kernel as wide as the median distance. Each sample needs two rows or more."""
    points = np.concatenate([old, new]).astype(np.float64)
    lengths = (points**2).sum(axis=1)
    distances = lengths[:, None] + lengths[None, :] - 2 * points @ points.T
    if not (apart := distances[distances > 1e-9]).size:
        return Discrepancy(0.0, 1.0)
    kernel = np.exp(-distances / np.median(apart))
    np.fill_diagonal(kernel, 0)
    m, n = len(old), len(new)
    # Each row marks the points that count as old: first as observed, and then shuffled.
    observed = np.repeat([1.0, 0.0], [m, n])
    splits = np.vstack([observed, np.random.default_rng(seed).permuted(np.tile(observed, (permutations, 1)), axis=1)])
    to_old = splits @ kernel
    within_old, across = (to_old * splits).sum(axis=1), (to_old * (1 - splits)).sum(axis=1)
    within_new = kernel.sum() - within_old - 2 * across
    values = within_old / (m * (m - 1)) + within_new / (n * (n - 1)) - 2 * across / (m * n)
    return Discrepancy(float(values[0]), float((values >= values[0] - 1e-12).mean()))


def significant(p_values: Mapping[str, float], false_share: float = 0.05) -> list[str]:
    """Benjamini and Hochberg's rule, so that testing a hundred entities does not flag five by chance."""
    ranked = sorted(p_values, key=lambda name: (p_values[name], name))
    passing = (rank for rank, name in enumerate(ranked, 1) if p_values[name] <= false_share * rank / len(ranked))
    return ranked[: max(passing, default=0)]
