import logging

import pytest
import torch
from core_scenes import HOME, moved, scene
from torch._subclasses.fake_tensor import FakeTensorMode

from rm_tracker_ros.core import PRESETS, Tracker, steps
from rm_tracker_ros.core.filter import CorrelationFilter
from rm_tracker_ros.core.steps import Runtime, Step
from rm_tracker_ros.core.trunks import build_trunk
from rm_tracker_ros.core.weights import load_weights

FILTER_PRESETS = ["follow", "paper", "handcrafted"]
CPU = torch.device("cpu")

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "rm_tracker_ros"


def boxes(tracker):
    tracker.init(scene(HOME), HOME)
    return torch.tensor([tracker.update(scene(moved(HOME, 3.3 * frame))).box for frame in range(1, 14)])


def eager_boxes(monkeypatch, preset, device):
    monkeypatch.setattr(Step, "__call__", Step.run_eager)
    return boxes(Tracker(preset, device))


@pytest.mark.parametrize("name", FILTER_PRESETS)
def test_steps_have_fixed_shapes_and_never_read_a_value(name):
    """Meta tensors hold no values and do not mix with the host's, so a sync or a stray CPU tensor raises."""
    preset, meta = PRESETS[name], torch.device("meta")
    trunk = preset.trunk and build_trunk(preset.trunk, load_weights(preset.trunk).tensors, meta)
    runtime = Runtime(meta, 1, name)
    CorrelationFilter(preset, trunk, runtime)
    assert len(runtime.steps) >= 7
    for step in runtime.steps:
        with FakeTensorMode(allow_non_fake_inputs=True):
            results = step.compute(*step.inputs)
        assert [(x.shape, x.device) for x in results] == [(x.shape, meta) for x in step.outputs]


@pytest.mark.parametrize("preset", FILTER_PRESETS)
def test_onnxruntime_equals_eager(load, monkeypatch, preset):
    assert load(preset).backend == "onnxruntime"
    torch.testing.assert_close(boxes(load(preset)), eager_boxes(monkeypatch, preset, "cpu"), atol=0.5, rtol=0)


@needs_gpu
@pytest.mark.parametrize("preset", FILTER_PRESETS)
def test_cuda_graphs_equal_eager_and_agree_with_the_cpu(load, monkeypatch, preset):
    tracker = Tracker(preset, "cuda")
    replayed, on_cpu = boxes(tracker), boxes(load(preset))
    assert tracker.backend == "cuda graphs"
    torch.testing.assert_close(replayed, on_cpu, atol=1.0, rtol=0)
    torch.testing.assert_close(replayed, eager_boxes(monkeypatch, preset, "cuda"), atol=0.05, rtol=0)


def count_to_three(function):
    runtime, count = Runtime(CPU, 1, "count"), torch.zeros(2)
    step = Step(runtime, function, (count,), count)
    for _ in range(3):
        step()
    assert count.tolist() == [3, 3]
    return runtime.backend


def add_one(count):
    return count + 1


def test_a_step_carries_state_and_is_cached(cache):
    assert count_to_three(add_one) == "onnxruntime"
    (model,) = cache.iterdir()
    written = model.stat().st_mtime_ns
    assert count_to_three(add_one) == "onnxruntime"
    assert model.stat().st_mtime_ns == written


def test_a_step_that_differs_from_eager_runs_eager_and_says_so(cache, caplog):
    def wrong_when_exported(count):
        return count + (2 if torch.jit.is_tracing() else 1)

    with caplog.at_level(logging.WARNING):
        assert count_to_three(wrong_when_exported) == "eager"
    assert "differs from eager" in caplog.text


def test_a_damaged_cache_is_survived_and_then_rebuilt(cache):
    count_to_three(add_one)
    next(cache.iterdir()).write_bytes(b"damaged")
    assert count_to_three(add_one) == "eager"
    assert count_to_three(add_one) == "onnxruntime"


def test_a_dead_link_in_a_symlink_install_is_no_obstacle(tmp_path, monkeypatch):
    (tmp_path / "steps.py").symlink_to(steps.__file__)
    (tmp_path / "removed.py").symlink_to(tmp_path / "nowhere.py")
    expected = Runtime(CPU, 1, "count").cache_path("step")
    monkeypatch.setattr(steps, "__file__", str(tmp_path / "steps.py"))
    assert Runtime(CPU, 1, "count").cache_path("step") == expected


def test_a_cache_that_cannot_be_written_costs_no_speed(cache):
    cache.write_text("a file in the folder's place")
    assert count_to_three(add_one) == "onnxruntime"
