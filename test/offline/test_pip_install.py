"""The package as pip installs it: outside the checkout, with no ROS, on the newest NumPy and OpenCV."""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest
from offline_parts import BOX, QUICK, REPOSITORY, boxes_of, read_csv, truth, write_video

pytestmark = pytest.mark.skipif(
    not os.environ.get("RM_TRACKER_TEST_INSTALL"), reason="downloads packages: set RM_TRACKER_TEST_INSTALL=1"
)
PROBE = """
import cv2, importlib.util, numpy, rm_tracker_ros
assert numpy.__version__ >= "2" and cv2.__version__ >= "5" and cv2.TrackerCSRT_create
assert "site-packages" in rm_tracker_ros.__file__ and not importlib.util.find_spec("rclpy")
"""


def test_a_wheel_and_a_git_url_both_give_a_command_that_tracks(tmp_path):
    def run(*program):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run(program, cwd=tmp_path, env=environment, check=True)

    source, venv = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(
        REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "build", "results", "__pycache__")
    )
    run("git", "init", "--quiet", source)
    run("git", "-C", source, "add", ".")
    run("git", "-C", source, "-c", "user.name=test", "-c", "user.email=", "commit", "--quiet", "-m", "Test")

    run(sys.executable, "-m", "venv", venv)
    # torch is lent, because it is a download of gigabytes. pip resolves everything else afresh.
    torch, packages = distribution("torch"), Path(sysconfig.get_path("purelib", vars={"base": venv}))
    for name in {file.parts[0] for file in torch.files} - {".."}:
        (packages / name).symlink_to(torch.locate_file(name))
    pip = venv / "bin/pip", "--quiet"
    run(*pip, "wheel", "--no-deps", source)

    video = write_video(tmp_path / "in.avi", 10)
    for number, package in enumerate([next(tmp_path.glob("*.whl")), f"git+{source.as_uri()}"]):
        run(*pip, "install", "--no-compile", package)
        run(venv / "bin/python", "-c", PROBE)
        outputs = "--out", f"{number}.csv", "--out-bag", f"bag{number}"
        run(venv / "bin/rm-tracker", "track", video, "--box", BOX, *outputs, *QUICK)
        np.testing.assert_allclose(boxes_of(read_csv(tmp_path / f"{number}.csv")), truth(10), atol=4)
        run(*pip, "uninstall", "--yes", "rm_tracker_ros")
