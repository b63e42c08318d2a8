"""The early stages of two ImageNet networks, as functions of their timm weights, batch norm folded in."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from .presets import MOBILENET, RESNET, Model

Layer = Callable[[Tensor], Tensor]

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class Normaliser:
    """Takes (1, 3, S, S) BGR in 0..255 to ImageNet's mean and spread, still in BGR order."""

    def __init__(self, device: torch.device) -> None:
        self._gain = (1 / (255 * torch.tensor(IMAGENET_STD))).flip(0).view(1, 3, 1, 1).to(device)
        self._mean = (255 * torch.tensor(IMAGENET_MEAN)).flip(0).view(1, 3, 1, 1).to(device)

    def __call__(self, patch: Tensor) -> Tensor:
        return (patch - self._mean) * self._gain


class Trunk:
    """Maps (1, 3, S, S) BGR in 0..255 to a shallow, a middle and a deep map, at strides 2, 8 and 16."""

    shallow_channels: int
    deep_channels: int
    _middle_depth: int  # in blocks

    def __init__(self, tensors: dict[str, Tensor], device: torch.device) -> None:
        self._tensors, self._device = tensors, device
        self._normalise = Normaliser(device)
        self._stem, self._blocks = self._build()
        del self._tensors

    def __call__(self, patch: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        maps = [self._stem(self._normalise(patch))]
        for block in self._blocks:
            maps.append(block(maps[-1]))
        return maps[0], maps[self._middle_depth], maps[-1]

    def _build(self) -> tuple[Layer, list[Layer]]:
        raise NotImplementedError

    def _conv(self, name: str, norm: str | None = None, stride: int = 1) -> Layer:
        weight = self._tensors[f"{name}.weight"].float()
        if norm is None:
            bias = self._tensors[f"{name}.bias"].float()
        else:
            gain, shift, mean, variance = (
                self._tensors[f"{norm}.{part}"].float()
                for part in ("weight", "bias", "running_mean", "running_var")
            )
            gain = gain / (variance + 1e-5).sqrt()
            weight, bias = weight * gain.view(-1, 1, 1, 1), shift - mean * gain
        if weight.shape[1] == 3:
            weight = weight.flip(1)  # The networks were trained on RGB.
        groups, padding = len(weight) if weight.shape[1] == 1 else 1, weight.shape[-1] // 2
        weight, bias = weight.to(self._device), bias.to(self._device)
        return lambda maps: functional.conv2d(maps, weight, bias, stride, padding, groups=groups)


class ResNet18(Trunk):
    """He et al. (2016), up to `layer3`."""

    shallow_channels = 64
    deep_channels = 256
    _middle_depth = 5

    def _build(self) -> tuple[Layer, list[Layer]]:
        stem = self._conv("conv1", "bn1", stride=2)
        blocks = [self._residual(f"layer{stage}.{index}") for stage in (1, 2, 3) for index in (0, 1)]
        return lambda patch: stem(patch).relu(), [lambda maps: functional.max_pool2d(maps, 3, 2, 1), *blocks]

    def _residual(self, name: str) -> Layer:
        halves = f"{name}.downsample.0.weight" in self._tensors
        first = self._conv(f"{name}.conv1", f"{name}.bn1", stride=2 if halves else 1)
        second = self._conv(f"{name}.conv2", f"{name}.bn2")
        skip = self._conv(f"{name}.downsample.0", f"{name}.downsample.1", stride=2) if halves else None
        return lambda maps: (second(first(maps).relu()) + (skip(maps) if skip else maps)).relu()


class MobileNetV3(Trunk):
    """Howard et al. (2019), the large model, up to its last stage at stride 16."""

    shallow_channels = 16
    deep_channels = 112
    _middle_depth = 6

    def _build(self) -> tuple[Layer, list[Layer]]:
        stem = self._conv("conv_stem", "bn1", stride=2)
        spatial = self._conv("blocks.0.0.conv_dw", "blocks.0.0.bn1")
        mix = self._conv("blocks.0.0.conv_pw", "blocks.0.0.bn2")
        blocks: list[Layer] = [lambda maps: mix(spatial(maps).relu()) + maps]
        for stage, depth in enumerate((2, 3, 4, 2), start=1):
            blocks += [self._inverted_residual(stage, index) for index in range(depth)]
        return lambda patch: functional.hardswish(stem(patch)), blocks

    def _inverted_residual(self, stage: int, index: int) -> Layer:
        name = f"blocks.{stage}.{index}"
        activate = torch.relu if stage < 3 else functional.hardswish
        expand = self._conv(f"{name}.conv_pw", f"{name}.bn1")
        spatial = self._conv(f"{name}.conv_dw", f"{name}.bn2", stride=2 if index == 0 and stage < 4 else 1)
        project = self._conv(f"{name}.conv_pwl", f"{name}.bn3")
        excite = self._excitation(f"{name}.se") if stage in (2, 4) else None

        def block(maps: Tensor) -> Tensor:
            wide = activate(spatial(activate(expand(maps))))
            narrow = project(excite(wide) if excite else wide)
            return narrow + maps if index else narrow

        return block

    def _excitation(self, name: str) -> Layer:
        reduce, expand = self._conv(f"{name}.conv_reduce"), self._conv(f"{name}.conv_expand")
        return lambda maps: (
            maps * functional.hardsigmoid(expand(reduce(functional.adaptive_avg_pool2d(maps, 1)).relu()))
        )


def build_trunk(model: Model, tensors: dict[str, Tensor], device: torch.device) -> Trunk:
    try:
        return {RESNET: ResNet18, MOBILENET: MobileNetV3}[model](tensors, device)
    except KeyError as missing:
        raise OSError(f"the weights lack {missing}: this preset needs a network like {model.name}") from None
