"""The hardware and the versions that a timing belongs to."""

import os
import platform
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import cv2


def describe_machine(gpu: bool) -> dict[str, str]:
    facts = {"processor": platform.machine(), "cores": str(os.cpu_count())}
    with suppress(OSError):
        if name := re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            facts["processor"] = name[1]
    if gpu:
        import torch

        facts["gpu"] = torch.cuda.get_device_name()
    facts |= {"system": platform.platform(), "python": platform.python_version(), "opencv": cv2.__version__}
    for package in ("rm_tracker_ros", "torch", "numpy", "onnxruntime"):
        with suppress(PackageNotFoundError):
            facts[package] = version(package)
    return facts
