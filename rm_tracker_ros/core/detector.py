"""The step that runs on every frame: from a patch to the target's place, size and sample."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .band import Band, search_scales
from .box import Box
from .features import Features
from .fourier import times_i
from .memory import Floats
from .peak import PeakFinder
from .presets import Preset
from .scale import ScaleFilter, ScaleModel
from .steps import Runtime, Step

STILL = 7e-4  # patch sides. A smaller shift is the filter's own bias, and would make a still box creep
SCALARS = 5  # at the head of the readout: x, y, growth, the peak and the rival's


@dataclass(frozen=True)
class Observation:
    box: Box
    peak: float
    products: Floats  # of its sample with each slot of memory, and then with itself
    rival_peak: float  # the highest response beside the box


class BandModel(NamedTuple):
    projection: Tensor
    filter: Tensor
    samples: Tensor


class Detector:
    """All that the host needs of a frame comes back in one vector, so a GPU is waited for once."""

    def __init__(
        self,
        preset: Preset,
        features: Features,
        bands: list[Band],
        scale: ScaleFilter | None,
        runtime: Runtime,
    ) -> None:
        self._features, self._bands, self._scale, self._runtime = features, bands, scale, runtime
        self._peaks = PeakFinder(preset.bands[0].radius, preset.patch // 2, runtime.device)
        self._log_scales = torch.tensor(search_scales(preset)).log().to(runtime.device)
        self._believed_peaks = preset.believed_peaks
        self._readout = runtime.zeros(SCALARS + preset.memory.slots + 1)
        # The latest patch's deep map, if there is one. It stays on the device until someone asks for it.
        grid = features.grids.get("deep")
        self.deep = [runtime.zeros(features.channels["deep"], grid.cells**2)] if grid else []

    def step(self, pixels: Tensor, size: Tensor) -> Step:
        """`pixels` is the patch, (S, S, 3), and `size` the target's in patch sides, (2,)."""
        models = [BandModel(band.projection, band.filter, band.samples) for band in self._bands]
        scale_model, latest_scale = (self._scale.model, self._scale.latest) if self._scale else ((), ())
        outputs = (self._readout, [band.sample for band in self._bands], latest_scale, self.deep)
        return Step(self._runtime, self._detect, (pixels, size, models, scale_model), outputs)

    def read(self, window: Box, around: Box) -> Observation:
        """The step's result, for the patch that was cut from `window` around a box."""
        readout = self._readout.cpu().numpy().astype(np.float64)
        dx, dy, growth, peak, rival_peak = readout[:SCALARS].tolist()
        if math.hypot(dx, dy) < STILL:
            dx = dy = 0.0
        faint, clear = self._believed_peaks
        belief = min(max((peak - faint) / (clear - faint), 0.0), 1.0)
        (x, y), factor = window.centre, math.exp(belief * growth)
        box = Box.from_centre(x + dx * window.w, y + dy * window.h, around.w * factor, around.h * factor)
        return Observation(box, peak, readout[SCALARS:], rival_peak)

    def _detect(
        self, pixels: Tensor, size: Tensor, models: list[BandModel], scale_model: ScaleModel
    ) -> tuple[Tensor, list[Tensor], ScaleModel, list[Tensor]]:
        maps, grey = self._features(pixels)
        spectra = [
            band.spectra(maps, model.projection) for band, model in zip(self._bands, models, strict=True)
        ]
        responses = self._respond(spectra, models)

        surface = self._peaks.evaluate(responses[len(self._log_scales) // 2])
        positions, heights = self._peaks.refine(responses, self._peaks.highest(surface))
        best = heights.argmax(0, keepdim=True)
        position, peak, growth = (x.index_select(0, best) for x in (positions, heights, self._log_scales))
        samples = [
            band.recentre(spectrum.index_select(0, best)[0], position)
            for band, spectrum in zip(self._bands, spectra, strict=True)
        ]

        position = position * growth.exp()
        rival_peak = self._peaks.highest_beside(surface, position, size)
        if self._scale:
            seen = self._scale.describe(grey, position[0], size)
            growth, scale_model = self._scale.estimate(scale_model, seen)
        readout = [position[0], growth, peak, rival_peak, _products(samples, models)]
        return torch.cat(readout), samples, scale_model, [maps["deep"]] if self.deep else []

    def _respond(self, spectra: list[Tensor], models: list[BandModel]) -> Tensor:
        """Each band's (scales, F, 2, C) to the summed response, (scales, 2, F)."""
        parts = []
        for band, spectrum, model in zip(self._bands, spectra, models, strict=True):
            products = [(spectrum * f).flatten(2).sum(2) for f in (model.filter, times_i(model.filter))]
            parts.append(band.embedding.widen(torch.stack(products).permute(2, 1, 0) * band.config.share))
        return sum(parts[1:], parts[0]).permute(1, 2, 0)


def _products(samples: list[Tensor], models: list[BandModel]) -> Tensor:
    parts = []
    for sample, model in zip(samples, models, strict=True):
        row = sample.flatten(1).unsqueeze(1)
        parts.append(torch.cat([(row @ model.samples.transpose(1, 2)).sum(0)[0], (row * row).sum().view(1)]))
    return 2 * sum(parts[1:], parts[0])
