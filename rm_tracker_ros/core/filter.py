"""ECO's continuous correlation filter: all of a tracker's tensors, and the steps that work on them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from .band import Band, search_scales
from .box import Box
from .features import Features
from .fourier import times_i
from .image import Image
from .memory import Floats
from .peak import PeakFinder
from .presets import Preset
from .scale import ScaleFilter, ScaleModel
from .steps import Runtime, Step
from .training import Trainer
from .trunks import Trunk
from .window import crop, size_in_patch, surroundings

ANGLES = (5, -5, 10, -10, 20, -20, 30, -30)
BLURS = ((2.0, 0.2), (0.2, 2.0), (2.0, 2.0))


@dataclass(frozen=True)
class Observation:
    box: Box
    peak: float
    products: Floats  # of its sample with each slot of memory, and then with itself


class BandModel(NamedTuple):
    projection: Tensor
    filter: Tensor
    samples: Tensor


class CorrelationFilter:
    def __init__(self, preset: Preset, trunk: Trunk | None, runtime: Runtime) -> None:
        self._preset, device = preset, runtime.device
        self._features = features = Features(preset.patch, trunk, device)
        self._bands = bands = [Band(config, preset, features, runtime) for config in preset.bands]
        self._peaks = PeakFinder(preset.bands[0].radius, preset.patch // 2, device)
        self._log_scales = torch.tensor(search_scales(preset)).log().to(device)
        directions = [(1.0, 1.0)] + [(1.0, -1.0)] * bool(preset.aspect) if preset.scales == 1 else []
        self._sizers = [ScaleFilter(features.hog, runtime, preset.size_side, d) for d in directions]

        slots = preset.memory.active + preset.memory.frozen
        self._views = 2 + len(ANGLES) + len(BLURS) if preset.augment else 1
        self._weights = runtime.zeros(slots)
        groups = [bands] if preset.solver.joint else [[band] for band in bands]
        self._trainers = [Trainer(group, preset, self._views, self._weights, runtime) for group in groups]

        shape = (preset.patch, preset.patch, 3)
        self._host_pixels = torch.zeros(shape, dtype=torch.uint8, pin_memory=device.type == "cuda")
        self._pixels = self._host_pixels.to(device)
        self._size = runtime.zeros(2)
        self.size = (1.0, 1.0)
        self._readout = runtime.zeros(5 + slots + 1)
        models = [BandModel(band.projection, band.filter, band.samples) for band in bands]
        latest = [sizer.latest for sizer in self._sizers]
        self._locate = Step(
            runtime,
            self._detect,
            (self._pixels, self._size, models, [sizer.model for sizer in self._sizers]),
            (self._readout, [band.sample for band in bands], latest),
        )
        self._maps = {
            name: runtime.zeros(features.channels[name], (grid.patch // grid.stride) ** 2)
            for name, grid in features.grids.items()
        }
        self._raw = [runtime.zeros(len(band.filter), 2 * len(band.projection)) for band in bands]
        self._extract = Step(
            runtime, self._describe, (self._pixels, self._size), (self._maps, self._raw, latest)
        )

    def start(self, image: Image, box: Box, newton_steps: int) -> Floats:
        """Learn a new target. Gives the Gram matrix of the samples that this leaves in the first slots."""
        self.size = size_in_patch(box, self._preset.search_factor)
        self._size.copy_(torch.tensor(self.size))
        views = [view for trainer in self._trainers for view in trainer.views]
        for index, patch in enumerate(self._first_views(image, surroundings(box, self.size))):
            self._pixels.copy_(torch.from_numpy(patch))
            self._extract()
            for stack, raw in zip(views, self._raw, strict=True):
                stack[:, index] = raw
            if index == 0:
                for band in self._bands:
                    band.aim(*self.size)
                    band.start_projection(self._maps)
                    band.samples.zero_()
                for sizer in self._sizers:
                    sizer.learn(1.0)
        for trainer in self._trainers:
            trainer.fit_first_frame(newton_steps)
        return self.gram(self._views)

    def locate(self, image: Image, around: Box) -> Observation:
        window = surroundings(around, self.size)
        crop(image, window, self._host_pixels.numpy())
        self._pixels.copy_(self._host_pixels, non_blocking=True)
        self._locate()
        readout = self._readout.cpu().numpy().astype(np.float64)
        dx, dy, peak, growth, stretch = readout[:5].tolist()
        stretch *= self._preset.aspect
        x, y = window.centre
        box = Box.from_centre(
            x + dx * window.w,
            y + dy * window.h,
            around.w * math.exp(growth + stretch),
            around.h * math.exp(growth - stretch),
        )
        return Observation(box, peak, readout[5:])

    def learn_size(self) -> None:
        for sizer in self._sizers:
            sizer.learn(self._preset.size_rate)

    def train(self, weights: Floats, iterations: int) -> None:
        self._weights.copy_(torch.from_numpy(weights).float(), non_blocking=True)
        for trainer in self._trainers:
            trainer.begin_update()
            trainer.train(iterations)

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

    def _first_views(self, image: Image, window: Box) -> Iterator[Image]:
        plain = crop(image, window, self._host_pixels.numpy()).copy()
        yield plain
        if self._preset.augment:
            yield plain[:, ::-1].copy()
            yield from (crop(image, window, np.empty_like(plain), degrees) for degrees in ANGLES)
            yield from (cv2.GaussianBlur(plain, (0, 0), sigmaX=x, sigmaY=y) for x, y in BLURS)

    def _describe(
        self, pixels: Tensor, size: Tensor
    ) -> tuple[dict[str, Tensor], list[Tensor], list[ScaleModel]]:
        maps, grey = self._features(pixels)
        sizes = [sizer.describe(grey, size * 0, size) for sizer in self._sizers]
        return maps, [band.raw_spectrum(maps) for band in self._bands], sizes

    def _detect(
        self, pixels: Tensor, size: Tensor, models: list[BandModel], scale_models: list[ScaleModel]
    ) -> tuple[Tensor, list[Tensor], list[ScaleModel]]:
        maps, grey = self._features(pixels)
        spectra, parts = [], []
        for band, model in zip(self._bands, models, strict=True):
            spectrum = band.spectra(maps, model.projection)
            pair = torch.stack([model.filter.flatten(1), times_i(model.filter).flatten(1)], 1)
            part = (spectrum.flatten(2).unsqueeze(2) * pair).sum(3).permute(1, 2, 0)
            spectra.append(spectrum)
            parts.append(band.embedding.widen(part * band.config.share))
        responses = sum(parts[1:], parts[0])

        surface = self._peaks.evaluate(responses[..., self._preset.scales // 2])
        start = self._peaks.positions.index_select(0, surface.argmax(0, keepdim=True)).T
        positions, heights = self._peaks.refine(responses, start)
        best = heights.argmax(0, keepdim=True)
        position, peak = positions.index_select(1, best).view(2), heights.index_select(0, best)
        growth = self._log_scales.index_select(0, best)

        samples, products = [], []
        for band, model, spectrum in zip(self._bands, models, spectra, strict=True):
            sample = band.recentre(spectrum.index_select(0, best)[0], position)
            row = sample.flatten(1).unsqueeze(1)
            samples.append(sample)
            products.append(
                torch.cat([(row @ model.samples.transpose(1, 2)).sum(0)[0], (row * row).sum().view(1)])
            )

        position = position * growth.exp()
        changes, latest = [growth, growth * 0], []
        for index, (sizer, scale_model) in enumerate(zip(self._sizers, scale_models, strict=True)):
            changes[index], seen = sizer.estimate(scale_model, sizer.describe(grey, position, size))
            latest.append(seen)
        return torch.cat([position, peak, *changes, 2 * sum(products[1:], products[0])]), samples, latest
