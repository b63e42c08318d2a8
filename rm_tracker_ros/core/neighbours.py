"""The things in the search patch that are most like the target, by deep features."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .box import Box
from .fourier import Grid

APART = 0.9  # box sides between the centres of two things


def neighbours(deep: NDArray[np.float32], grid: Grid, window: Box, target: Box) -> Iterator[Box]:
    """Best first. `deep` is the window's map, (D, N * N).

    The filter learns to ignore look-alikes, so its own response is a poor place to look for them.
    """
    cells = grid.positions.numpy()
    xs, ys = np.meshgrid(window.centre[0] + cells * window.w, window.centre[1] + cells * window.h)

    def distances(box: Box) -> NDArray[np.float64]:
        x, y = box.centre
        return np.maximum(abs(xs - x) / box.w, abs(ys - y) / box.h).ravel()

    centred = deep - deep.mean(axis=1, keepdims=True)
    # Not matrix products: BLAS would wake its own threads for these.
    pattern = np.einsum("dn,n->d", centred, np.exp(-8 * distances(target) ** 2))
    scores = np.einsum("dn,d->n", centred, pattern) / (np.linalg.norm(centred, axis=0) + 1e-6)
    box = target
    while True:
        scores[distances(box) < APART] = 0.0
        best = int(scores.argmax())
        if scores[best] <= 0:
            return
        scores[best] = 0.0
        box = Box.from_centre(float(xs.flat[best]), float(ys.flat[best]), target.w, target.h)
        yield box
