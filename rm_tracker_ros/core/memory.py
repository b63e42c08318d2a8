"""The active and frozen memories of Ge et al. (2021), section 3.2, on ECO's mixture of samples."""

from __future__ import annotations

from collections import Counter
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .presets import MemoryConfig
from .result import MemoryState

Floats = NDArray[np.float64]


class Slots(Protocol):
    """Where the samples themselves are."""

    def blend_latest(self, slot: int, share: float) -> None:
        """Move a slot this share of the way to the latest sample."""

    def blend_slots(self, slot: int, other: int, share: float) -> None:
        """Move a slot this share of the way to another."""


class Memory:
    """Decides where samples go, from their inner products alone.

    Both memories share one set of slots and one Gram matrix, so freezing a component moves no data. The Gram
    matrix has one more row and column, which stand for the sample on its way in.
    """

    def __init__(self, config: MemoryConfig, slots: Slots, first: Floats) -> None:
        """`first` is the Gram matrix of the first frame's samples, which are in the first slots."""
        self._config, self._slots = config, slots
        self._frozen_capacity = config.frozen if config.freeze else 0
        self._new = config.slots
        self._lightest_kept = config.learning_rate * (1 - config.learning_rate) ** (2 * config.active)
        self.active, self.frozen = list(range(len(first))), list[int]()
        self.gram = np.zeros((self._new + 1, self._new + 1))
        self.gram[: len(first), : len(first)] = first
        self._weights = np.zeros(self._new + 1)
        self._weights[self.active] = 1 / len(first)
        self._totals = Counter(stored=1)

    def training_weights(self) -> Floats:
        """For every slot. Those of the active memory add up to one, and the rest are zero."""
        weights = np.zeros(self._new)
        weights[self.active] = self._weights[self.active]
        return weights

    def distance_to(self, products: Floats, frozen_too: bool = False) -> float:
        """From a sample to the nearest active component. `products` are with each slot, and then itself."""
        slots = self.active + self.frozen if frozen_too else self.active
        squared = products[-1] + self.gram.diagonal()[slots] - 2 * products[slots]
        return float(np.sqrt(max(squared.min(), 0.0)))

    def reject(self) -> None:
        self._totals["rejected"] += 1

    def store(self, products: Floats) -> None:
        """Algorithm 1, for the latest sample."""
        self.gram[self._new] = self.gram[:, self._new] = products
        if len(self.active) == self._config.active:
            lightest = self.active[self._weights[self.active].argmin()]
            if self._weights[lightest] < self._lightest_kept:
                self._retire(lightest)
        rate = self._config.learning_rate
        self._weights[self.active] *= (1 - rate) / self._weights[self.active].sum()
        self._weights[self._new] = rate
        if len(self.active) < self._config.active:
            self._insert()
        else:
            self._insert_by_merging()
        self._totals["stored"] += 1

    def state(self, train_iterations: int) -> MemoryState:
        return MemoryState(
            active_count=len(self.active),
            active_capacity=self._config.active,
            frozen_count=len(self.frozen),
            frozen_capacity=self._frozen_capacity,
            active_weights=tuple(self._weights[self.active].tolist()),
            stored_total=self._totals["stored"],
            rejected_total=self._totals["rejected"],
            merged_total=self._totals["merged"],
            frozen_total=self._totals["frozen"],
            exchanged_total=self._totals["exchanged"],
            train_iterations=train_iterations,
        )

    def _retire(self, slot: int) -> None:
        """Freeze a faded component, or exchange it for its closest frozen one. ECO would drop it."""
        self.active.remove(slot)
        if not self._frozen_capacity:
            return
        if len(self.frozen) == self._frozen_capacity:
            returning, distance = self._nearest(slot, self.frozen)
            if not self._merge_closest_pair(self.frozen, within=distance):
                self.frozen[self.frozen.index(returning)] = slot
                self.active.append(returning)
                self._weights[returning] = self._config.learning_rate
                self._totals["exchanged"] += 1
                return
        self.frozen.append(slot)
        self._totals["frozen"] += 1

    def _insert(self) -> None:
        slot = min(set(range(self._new)).difference(self.active, self.frozen))
        self.active.append(slot)
        self._weights[slot] = 0.0
        self._merge(slot, self._new)

    def _insert_by_merging(self) -> None:
        nearest, distance = self._nearest(self._new, self.active)
        if self._merge_closest_pair(self.active, within=distance):
            self._insert()
        else:
            self._merge(nearest, self._new)
            self._totals["merged"] += 1

    def _merge_closest_pair(self, members: list[int], within: float) -> bool:
        """Free a slot, unless even the closest pair is further apart than `within`."""
        distances = self._distances(members, members)
        np.fill_diagonal(distances, np.inf)
        row, column = np.unravel_index(distances.argmin(), distances.shape)
        if distances[row, column] > within:
            return False
        lighter, heavier = sorted((members[row], members[column]), key=lambda slot: self._weights[slot])
        self._merge(heavier, lighter)
        members.remove(lighter)
        self._totals["merged"] += 1
        return True

    def _merge(self, slot: int, other: int) -> None:
        """Equation 6. Blending the row and then the column gives the diagonal its cross term."""
        self._weights[slot] += self._weights[other]
        share = float(self._weights[other] / self._weights[slot])
        self.gram[slot] = (1 - share) * self.gram[slot] + share * self.gram[other]
        self.gram[:, slot] = (1 - share) * self.gram[:, slot] + share * self.gram[:, other]
        if other == self._new:
            self._slots.blend_latest(slot, share)
        else:
            self._slots.blend_slots(slot, other, share)

    def _nearest(self, slot: int, members: list[int]) -> tuple[int, float]:
        distances = self._distances([slot], members)[0]
        return members[distances.argmin()], distances.min()

    def _distances(self, rows: list[int], columns: list[int]) -> Floats:
        """Squared."""
        norms = self.gram.diagonal()
        return np.maximum(norms[rows, None] + norms[columns] - 2 * self.gram[np.ix_(rows, columns)], 0.0)
