"""Finds, checks and reads pretrained weights."""

from __future__ import annotations

import hashlib
import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from .presets import Model

log = logging.getLogger(__name__)

FILE_NAME = "model.safetensors"
MAX_BYTES = 1 << 30
HUB_NAME = re.compile(r"[A-Za-z0-9][^/]*/[^/]+")


@dataclass(frozen=True)
class Weights:
    tensors: dict[str, Tensor]
    sha256: str


def load_weights(model: Model, source: str | os.PathLike[str] | None = None) -> Weights:
    """Read the model's pinned weights, or those of `source`: a file, a folder or a Hugging Face name."""
    pinned = not source or source == model.name
    path = _from_hub(model.name, model.revision) if pinned else _locate(os.fspath(source or ""))
    if path.stat().st_size > MAX_BYTES:
        raise OSError(f"{path} is over {MAX_BYTES >> 20} MiB, so it is not weights like {model.name}")
    content = path.read_bytes()
    sha256 = hashlib.sha256(content).hexdigest()
    if pinned and sha256 != model.sha256:
        raise OSError(f"{path.resolve()} fails the checksum of {model.name}: delete it to download it again")
    try:
        return Weights(safetensors.torch.load(content), sha256)
    except SafetensorError as error:
        raise OSError(f"{path} is not a whole safetensors file, the only format read: {error}") from None


def _locate(source: str) -> Path:
    path = Path(source).expanduser()
    if path.is_dir():
        path /= FILE_NAME
    elif not path.exists() and path.suffix != ".safetensors" and HUB_NAME.fullmatch(source):
        return _from_hub(source, "main")
    if not path.is_file():
        raise FileNotFoundError(f"there are no weights at {path}: give a .safetensors file or its folder")
    return path


def _from_hub(name: str, revision: str) -> Path:
    """The cache comes first, so that a robot with no network does not wait for one."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, FILE_NAME, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        log.info("Downloading %s from Hugging Face", name)
        return Path(hf_hub_download(name, FILE_NAME, revision=revision))
    except Exception as error:  # The hub's errors share no base class with its HTTP client's.
        raise OSError(
            f"could not download {name} from Hugging Face ({type(error).__name__}): connect once, set "
            "`weights` to a copy of its model.safetensors, or use the handcrafted preset"
        ) from error
