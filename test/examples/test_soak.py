from dataclasses import replace

import pytest

pytest.importorskip("rclpy")

import soak


def test_a_short_soak_of_the_real_node():
    report = soak.run(frames=1500, retargets=16, cycles=4)
    assert report.faults() == []
    assert 0 < report.memory_error < soak.MAX_MEMORY_ERROR


@pytest.mark.parametrize(
    ("count", "step"), [("megabytes", 3), ("threads", 1), ("descriptors", 1), ("latency", 0.002)]
)
def test_the_soak_notices_growth(count, step):
    first = soak.Sample(frames=0, megabytes=400, threads=9, descriptors=20, latency=0.004, tracking=1.0)
    samples = [replace(first, **{count: getattr(first, count) + n * step}) for n in range(10)]
    report = soak.Report({"phase": samples})
    assert len(report.faults() + report.slowdowns()) == 1
