"""Checks what a user asks of a tracker, and applies the device and the thread limit."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import torch

from .defaults import MAX_THREADS, THREADS


def choose_device(name: str) -> torch.device:
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise ValueError(f"device is auto, cpu, cuda or cuda:N, not {name!r}")
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index = int(name.partition(":")[2] or 0)
    if index >= torch.cuda.device_count():
        raise ValueError(
            f"device is {name}, but torch {torch.__version__} sees {torch.cuda.device_count()} CUDA GPUs: "
            "use device cpu or auto, or install a CUDA build of torch and its driver"
        )
    return torch.device("cuda", index)


def limit_threads(threads: int) -> int:
    """Give the number of threads to use. A limit that the user set holds for the whole process."""
    if not 0 <= threads <= MAX_THREADS:
        raise ValueError(f"threads is 0 (automatic) to {MAX_THREADS}, not {threads}")
    if threads == 0:
        return min(THREADS, os.cpu_count() or 1)
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    return threads


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
