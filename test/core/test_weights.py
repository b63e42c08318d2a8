import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from core_scenes import HOME, scene
from huggingface_hub import hf_hub_download

from rm_tracker_ros.core import Tracker
from rm_tracker_ros.core.presets import MOBILENET
from rm_tracker_ros.core.weights import load_weights


def load_with_no_network(cache):
    with socket.socket() as closed:  # bound, but not listening
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_HUB_CACHE": str(cache), "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        program = "from rm_tracker_ros.core import presets, weights; weights.load_weights(presets.MOBILENET)"
        return subprocess.run(
            [sys.executable, "-c", program], env=os.environ | hub, capture_output=True, text=True
        )


def test_weights_from_a_folder_track_like_the_default(load, tmp_path):
    safetensors.torch.save_file(load_weights(MOBILENET).tensors, tmp_path / "model.safetensors")
    results = []
    for tracker in (load("follow"), Tracker("follow", "cpu", weights=tmp_path)):
        tracker.init(scene(HOME), HOME)
        results.append(tracker.update(scene(HOME)))
    assert results[0] == results[1]


def test_cached_weights_need_no_network_and_must_match_their_checksum(tmp_path):
    content = Path(
        hf_hub_download(MOBILENET.name, "model.safetensors", revision=MOBILENET.revision)
    ).read_bytes()
    snapshot = tmp_path / f"models--{MOBILENET.name.replace('/', '--')}" / "snapshots" / MOBILENET.revision
    snapshot.mkdir(parents=True)
    (snapshot / "model.safetensors").write_bytes(content)
    assert load_with_no_network(tmp_path).returncode == 0
    (snapshot / "model.safetensors").write_bytes(content[: len(content) // 2])
    assert "fails the checksum" in load_with_no_network(tmp_path).stderr


def test_no_network_and_no_cache_names_the_cures(tmp_path):
    assert "use the handcrafted preset" in load_with_no_network(tmp_path).stderr


def test_a_pickle_is_never_loaded(tmp_path):
    torch.save({"weight": torch.zeros(1)}, tmp_path / "model.pth")
    with pytest.raises(OSError, match="not a whole safetensors file"):
        Tracker(weights=tmp_path / "model.pth")


def test_missing_and_foreign_weights_are_named(tmp_path):
    with pytest.raises(OSError, match="no weights at"):
        Tracker(weights=tmp_path / "model.safetensors")
    safetensors.torch.save_file({"weight": torch.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(OSError, match="needs a network like"):
        Tracker(weights=tmp_path)
