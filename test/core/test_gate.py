import pytest

from rm_tracker_ros.core.gate import Gate
from rm_tracker_ros.core.presets import GateConfig


def settled(**margins):
    """A gate past its warm-up, with r = 1 and every confidence 0.5."""
    gate = Gate(GateConfig(**margins))
    for _ in range(50):
        gate.adapt(gate.judge(0.5, 1.0))
    gate.threshold = 1.0
    return gate


@pytest.mark.parametrize(
    ("peak", "distance", "weights", "threshold"),
    [
        pytest.param(0.6, 0.8, (1, 1, 1), 1.0, id="near and confident"),
        pytest.param(0.6, 1.25, (0, 1, 0), 1 + (0.2 + 0.6 * 1.25) * 0.25, id="a confident new look"),
        pytest.param(0.4, 0.8, (1, 0, 0), 1 - (0.2 + 0.6 * 1.25) * 0.2, id="a doubtful familiar look"),
        pytest.param(0.4, 1.25, (0, 0, 0), 1.0, id="far and doubtful"),
    ],
)
def test_each_branch(peak, distance, weights, threshold):
    gate = settled()
    verdict = gate.judge(peak, distance)
    gate.adapt(verdict)
    assert (verdict.distance_weight, verdict.confidence_weight, verdict.weight) == weights
    assert verdict.stored == bool(weights[2])
    assert gate.threshold == pytest.approx(threshold)
    assert gate.judge(0, 0).mean_peak == pytest.approx((50 * 0.5 + peak) / 51)


def test_the_first_fifty_are_stored_and_set_the_threshold():
    gate, verdicts = Gate(GateConfig()), []
    for frame in range(51):
        verdicts.append(gate.judge(0.5, 2.0 + frame))
        gate.adapt(verdicts[-1])
    assert [verdict.stored for verdict in verdicts] == [True] * 50 + [False]
    assert not any(verdict.weight for verdict in verdicts)
    assert [verdict.distance_threshold for verdict in verdicts[:3]] == [0, 1, 2]


def test_margins_loosen_both_tests():
    assert settled(distance_margin=1.3, peak_margin=0.7).judge(0.4, 1.25).weight == 1


def test_a_repeated_frame_leaves_the_threshold_finite_and_positive():
    gate = settled()
    for peak, distance in [(0.1, 0.0), (0.9, 1.0), (0.1, 0.0), (0.9, 1.0)]:
        gate.adapt(gate.judge(peak, distance))
        assert 0 < gate.threshold <= 2
