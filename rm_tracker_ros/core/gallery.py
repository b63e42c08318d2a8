"""A bounded, varied set of looks."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

Look = NDArray[np.float32]


class Gallery:
    """Keeps its first look for good. When it is full, a new look replaces the most redundant one."""

    def __init__(self, lengths: Sequence[int], capacity: int) -> None:
        self._kinds = [
            slice(end - length, end) for length, end in zip(lengths, accumulate(lengths), strict=True)
        ]
        self._looks = np.zeros((capacity, sum(lengths)), np.float32)
        self._similarity = np.zeros((capacity, capacity))
        self._count = 0

    def compare(self, look: Look) -> NDArray[np.float32]:
        """Cosines, (kinds of feature, capacity). Empty places give zero."""
        # Not a matrix product: BLAS would wake its own threads for this.
        return np.array([np.einsum("ij,j->i", self._looks[:, kind], look[kind]) for kind in self._kinds])

    def add(self, look: Look) -> None:
        if self._count < len(self._looks):
            place = self._count
            self._count += 1
        else:
            place = 1 + int(self._similarity[1:].max(axis=1).argmax())
        self._looks[place] = look
        self._similarity[place] = self._similarity[:, place] = self.compare(look).mean(axis=0)
        self._similarity[place, place] = 0.0
