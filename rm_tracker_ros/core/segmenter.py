"""SAM 2.1 on a crop: the box around whatever a rough box holds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .box import Box
from .image import Image
from .presets import Model
from .steps import Runtime, Step
from .trunks import Normaliser
from .weights import load_weights
from .window import crop

SIDE = 224  # The encoder's attention windows tile it exactly.
# The decoder is told that the crop is the middle of a picture this large. It was trained on things that fill
# little of a large picture, and given the crop as the whole, it mostly returns its prompt.
CANVAS = 1536
POSITIONS = ("shared_image_embedding", "prompt_encoder.shared_embedding")
CONTEXT = 2.8  # the crop's side over the box's longer side
SLACK = 1.2  # The mask seldom leaves the prompt, so the prompt is this much larger than the box.
MAX_STRETCH = 1.2  # A thin target is widened this much at most, to give it more of the mask's cells.


@dataclass(frozen=True)
class Outline:
    box: Box
    quality: float  # the model's own estimate of its mask's IoU


class Segmenter:
    def __init__(self, weights: Model, device: torch.device, threads: int) -> None:
        try:
            from transformers import Sam2Config, Sam2Model, __version__
        except ImportError as error:
            raise ImportError(
                "the precise preset needs transformers: pip install 'transformers>=4.56'"
            ) from error
        config = Sam2Config(
            vision_config={"backbone_feature_sizes": [[SIDE // stride] * 2 for stride in (4, 8, 16)]},
            prompt_encoder_config={"image_size": SIDE},
            mask_decoder_config={"dynamic_multimask_via_stability": False},
        )
        model, tensors = Sam2Model(config), load_weights(weights).tensors
        for name in POSITIONS:
            tensors[f"{name}.positional_embedding"] *= SIDE / CANVAS
        # Its own, so that a failure to capture this model does not slow the filter.
        runtime = Runtime(device, threads, f"{weights} {__version__}")
        model.load_state_dict({name: tensors[name] for name in model.state_dict()})
        self._model = model.requires_grad_(False).eval().to(runtime.device)
        self._normalise = Normaliser(runtime.device)
        self._patch = np.zeros((SIDE, SIDE, 3), np.uint8)
        self._pixels = torch.from_numpy(self._patch).to(runtime.device)
        self._prompt, self._readout = runtime.zeros(1, 1, 4), runtime.zeros(2 * SIDE // 4 + 1)
        self._segment = Step(runtime, self._profiles, (self._pixels, self._prompt), self._readout)

    def outline(self, image: Image, box: Box) -> Outline | None:
        width, height = (CONTEXT * max(side, max(box.w, box.h) / MAX_STRETCH) for side in (box.w, box.h))
        window = Box.from_centre(*box.centre, width, height)
        self._pixels.copy_(torch.from_numpy(crop(image, window, self._patch)))
        x, y, w, h = Box.from_centre(SIDE / 2, SIDE / 2, box.w / width, box.h / height).resized(SLACK * SIDE)
        self._prompt.copy_(torch.tensor([x, y, x + w, y + h]) - 0.5)
        self._segment()
        readout = self._readout.cpu().numpy()
        if readout[:-1].max() <= 0:
            return None
        (left, right), (top, bottom) = map(_extent, np.split(readout[:-1], 2))
        found = Box(
            window.x + left * width, window.y + top * height, (right - left) * width, (bottom - top) * height
        )
        return Outline(found, float(readout[-1]))

    def _profiles(self, pixels: Tensor, prompt: Tensor) -> Tensor:
        """The mask's highest logit in each column, then in each row, and then its quality."""
        patch = self._normalise(pixels.float().permute(2, 0, 1).unsqueeze(0)).flip(1)
        answer = self._model(pixel_values=patch, input_boxes=prompt, multimask_output=False)
        logits = answer.pred_masks[0, 0, 0]
        return torch.cat([logits.amax(0), logits.amax(1), answer.iou_scores.view(1)])


def _extent(profile: np.ndarray) -> tuple[float, float]:
    """Where the run of positive logits around the highest begins and ends, as shares of the side."""
    points = (np.arange(SIDE) + 0.5) / SIDE
    fine = np.interp(points, (np.arange(len(profile)) + 0.5) / len(profile), profile)
    gaps, top = np.flatnonzero(fine <= 0), fine.argmax()
    first, end = gaps[gaps < top].max(initial=-1) + 1, gaps[gaps > top].min(initial=SIDE)
    return float(first / SIDE), float(end / SIDE)
