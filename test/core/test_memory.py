import numpy as np
import pytest

from rm_tracker_ros.core.memory import Memory
from rm_tracker_ros.core.presets import MemoryConfig


class Points:
    """A memory of plain vectors."""

    def __init__(self, first, *, active, frozen=2, rate=0.1, freeze=True):
        self.slots = np.zeros((active + frozen, np.size(first)))
        self.slots[0] = first
        gram = self.slots[:1] @ self.slots[:1].T
        self.memory = Memory(MemoryConfig(active, frozen, rate, freeze), self, gram)

    def products(self, sample):
        self.latest = np.atleast_1d(sample).astype(float)
        return np.append(self.slots @ self.latest, self.latest @ self.latest)

    def store(self, *samples):
        for sample in samples:
            self.memory.store(self.products(sample))
        return self

    def blend_latest(self, slot, share):
        self.slots[slot] += share * (self.latest - self.slots[slot])

    def blend_slots(self, slot, other, share):
        self.slots[slot] += share * (self.slots[other] - self.slots[slot])

    def fade(self, value, then):
        """Store `then` until the component at `value` has left the active memory."""
        for _ in range(100):
            if value not in self.active:
                return self
            self.store(then)
        raise AssertionError(f"{value} stayed active")

    @property
    def active(self):
        weights = self.memory.training_weights()
        return {round(float(self.slots[slot, 0]), 6): weights[slot] for slot in self.memory.active}

    @property
    def frozen(self):
        return sorted(self.slots[self.memory.frozen, 0])


def test_a_free_slot_takes_the_sample():
    assert Points(0, active=3).store(10, 30).active == pytest.approx({0: 0.81, 10: 0.09, 30: 0.1})


def test_a_sample_merges_into_a_near_component():
    merged = round((0.09 * 30 + 0.1 * 31) / 0.19, 6)
    points = Points(0, active=3).store(10, 30, 31)
    assert points.active == pytest.approx({0: 0.729, 10: 0.081, merged: 0.19})
    assert points.memory.state(0).merged_total == 1


def test_a_new_look_makes_the_closest_pair_merge():
    assert Points(0, active=3).store(10, 30, 90).active == pytest.approx({1: 0.81, 30: 0.09, 90: 0.1})


def test_a_faded_component_is_frozen_and_does_not_train():
    points = Points(0, active=2).store(10).fade(10, then=0)
    assert points.frozen == [10]
    assert points.memory.training_weights()[points.memory.frozen] == 0
    assert points.memory.state(0).frozen_total == 1


def test_without_frozen_memory_it_is_dropped():
    state = Points(0, active=2, freeze=False).store(10).fade(10, then=0).memory.state(0)
    assert (state.frozen_count, state.frozen_capacity, state.frozen_total) == (0, 0, 0)


def filled(*values):
    points = Points(0, active=2)
    for value in values:
        points.store(value).fade(value, then=0)
    return points


def test_a_full_frozen_memory_exchanges_its_closest_component():
    points = filled(10, 50, 55)
    assert points.frozen == [10, 55]
    assert points.active[50] == pytest.approx(0.1 * 0.9, rel=0.1)
    assert points.memory.state(0).exchanged_total == 1


def test_a_full_frozen_memory_fuses_a_closer_pair_instead():
    points = filled(10, 12, 55)
    assert points.frozen == pytest.approx([11, 55], abs=0.1)
    assert points.memory.state(0).exchanged_total == 0


@pytest.mark.parametrize("seed", range(3))
def test_gram_matrix_and_distances_stay_equal_to_direct_ones(seed):
    rng = np.random.default_rng(seed)
    places = 5 * rng.normal(size=(12, 6))
    points = Points(places[0], active=6, frozen=3, rate=0.05)
    for step in range(900):
        sample = places[step // 25 % 12] + 0.3 * rng.normal(size=6)
        nearest = np.linalg.norm(points.slots[points.memory.active] - sample, axis=1).min()
        assert points.memory.distance_to(points.products(sample)) == pytest.approx(nearest)
        points.store(sample)
    used = points.memory.active + points.memory.frozen
    state = points.memory.state(0)
    assert len(set(used)) == 9
    np.testing.assert_allclose(
        points.memory.gram[np.ix_(used, used)], points.slots[used] @ points.slots[used].T
    )
    assert sum(state.active_weights) == pytest.approx(1)
    assert min(state.merged_total, state.frozen_total, state.exchanged_total) > 0
