"""ECO's continuous correlation filter: it learns a target, locates it, and keeps its samples."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch import Tensor

from .band import Band
from .box import Box
from .detector import Detector, Observation
from .features import Features
from .image import Image
from .memory import Floats
from .neighbours import neighbours
from .portraits import Portraits
from .presets import Preset
from .scale import ScaleFilter, ScaleModel
from .schedule import Lesson
from .steps import Runtime, Step
from .training import Trainer
from .trunks import Trunk
from .window import crop, size_in_patch, surroundings

ANGLES = (5, -5, 10, -10, 20, -20, 30, -30)
BLURS = ((2.0, 0.2), (0.2, 2.0), (2.0, 2.0))


class CorrelationFilter:
    """Every tensor is made here, once. A new target overwrites them, so the steps are never built again."""

    def __init__(self, preset: Preset, trunk: Trunk | None, runtime: Runtime) -> None:
        self._preset = preset
        self._features = features = Features(preset.patch, trunk, runtime.device)
        self._bands = bands = [Band(config, preset, features, runtime) for config in preset.bands]
        self._scale = ScaleFilter(features.hog, runtime) if preset.scales == 1 else None

        self._views = 2 + len(ANGLES) + len(BLURS) if preset.augment else 1
        self._weights = runtime.zeros(preset.memory.slots)
        groups = [bands] if preset.solver.joint else [[band] for band in bands]
        self._trainers = [Trainer(group, preset, self._views, self._weights, runtime) for group in groups]

        shape, pinned = (preset.patch, preset.patch, 3), runtime.device.type == "cuda"
        self._host_pixels = torch.zeros(shape, dtype=torch.uint8, pin_memory=pinned)
        self._pixels = self._host_pixels.to(runtime.device)
        self.size, self._size = (1.0, 1.0), runtime.zeros(2)  # the target's, in patch sides
        self._detector = Detector(preset, features, bands, self._scale, runtime)
        self._detect = self._detector.step(self._pixels, self._size)
        self._window = Box(0.0, 0.0, 1.0, 1.0)  # of the latest patch
        self.portraits = Portraits(features, runtime)

        self._maps = {
            name: runtime.zeros(features.channels[name], grid.cells**2)
            for name, grid in features.grids.items()
        }
        self._raw = [runtime.zeros(len(band.filter), 2 * len(band.projection)) for band in bands]
        outputs = (self._maps, self._raw, self._scale.latest if self._scale else ())
        self._extract = Step(runtime, self._describe, (self._pixels, self._size), outputs)

    def start(self, image: Image, box: Box, newton_steps: int) -> Floats:
        """Learn a new target. Gives the Gram matrix of the samples that this leaves in the first slots."""
        self.size = size_in_patch(box, self._preset.search_factor)
        self._size.copy_(torch.tensor(self.size))
        stacks = [stack for trainer in self._trainers for stack in trainer.views]
        for index, patch in enumerate(self._first_views(image, surroundings(box, self.size))):
            self._pixels.copy_(torch.from_numpy(patch))
            self._extract()
            for stack, raw in zip(stacks, self._raw, strict=True):
                stack[:, index] = raw
            if index == 0:
                for band in self._bands:
                    band.start(self._maps, *self.size)
                if self._scale:
                    self._scale.start()
        for trainer in self._trainers:
            trainer.fit_first_frame(newton_steps)
        return self.gram(self._views)

    def locate(self, image: Image, around: Box) -> Observation:
        """Find the best match near a box. Its sample becomes the latest."""
        self._window = window = surroundings(around, self.size)
        crop(image, window, self._host_pixels.numpy())
        self._pixels.copy_(self._host_pixels, non_blocking=True)
        self._detect()
        return self._detector.read(window, around)

    def neighbours(self, target: Box) -> Iterator[Box]:
        """What is most like the target in the latest patch, best first. Nothing without a trunk."""
        for deep in self._detector.deep:
            yield from neighbours(deep.cpu().numpy(), self._features.grids["deep"], self._window, target)

    def learn_size(self) -> None:
        if self._scale:
            self._scale.learn()

    def train(self, weights: Floats, lesson: Lesson) -> None:
        self._weights.copy_(torch.from_numpy(weights).float(), non_blocking=True)
        for trainer in self._trainers:
            trainer.train(lesson)

    def blend_latest(self, slot: int, share: float) -> None:
        for band in self._bands:
            band.samples[:, slot].lerp_(band.sample.flatten(1), share)

    def blend_slots(self, slot: int, other: int, share: float) -> None:
        for band in self._bands:
            band.samples[:, slot].lerp_(band.samples[:, other], share)

    def gram(self, slots: int) -> Floats:
        """The first slots' inner products, computed directly."""
        rows = torch.cat([band.samples[:, :slots].transpose(0, 1).flatten(1) for band in self._bands], 1)
        return 2 * (rows.double() @ rows.double().T).cpu().numpy()

    def _first_views(self, image: Image, window: Box) -> Iterator[np.ndarray]:
        plain = crop(image, window, np.empty(self._pixels.shape, np.uint8))
        yield plain
        if self._preset.augment:
            yield cv2.flip(plain, 1)
            yield from (crop(image, window, np.empty_like(plain), degrees) for degrees in ANGLES)
            yield from (cv2.GaussianBlur(plain, (0, 0), sigmaX=x, sigmaY=y) for x, y in BLURS)

    def _describe(
        self, pixels: Tensor, size: Tensor
    ) -> tuple[dict[str, Tensor], list[Tensor], ScaleModel | tuple[()]]:
        maps, grey = self._features(pixels)
        scale = self._scale.describe(grey, size * 0, size) if self._scale else ()
        return maps, [band.raw_spectrum(maps) for band in self._bands], scale
