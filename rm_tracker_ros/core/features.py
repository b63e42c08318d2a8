"""From a patch of pixels to normalised feature maps."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from .fourier import Grid
from .handcrafted import CELL, ColourNames, Hog
from .trunks import Trunk

LUMA = (0.114, 0.587, 0.299)


class Features:
    """Computes the maps that presets name: `hog`, `colour` and, with a trunk, `shallow` and `deep`."""

    def __init__(self, patch: int, trunk: Trunk | None, device: torch.device) -> None:
        self.hog, self._colour, self.trunk = Hog(device), ColourNames(device), trunk
        self._luma = torch.tensor(LUMA).view(1, 3).to(device)
        cells = Grid(patch, CELL, CELL / 2)
        self.grids = {"hog": cells, "colour": cells}
        self.channels = {"hog": Hog.channels, "colour": ColourNames.channels}
        if trunk:
            # A padded, strided convolution is centred on the first pixel of its cell, not on the middle.
            self.grids |= {"shallow": Grid(patch, 4, 1.5), "deep": Grid(patch, 16, 0.5)}
            self.channels |= {"shallow": trunk.shallow_channels, "deep": trunk.deep_channels}

    def __call__(self, pixels: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """(S, S, 3) bytes to maps (D, N * N) of unit mean square, and the grey patch (1, 1, S, S)."""
        patch = pixels.float().permute(2, 0, 1).contiguous().unsqueeze(0)
        grey = self._grey(patch)
        maps = {"hog": self.hog(grey), "colour": self._colour(patch)}
        if self.trunk:
            shallow, _, deep = self.trunk(patch)
            maps |= {"shallow": functional.avg_pool2d(shallow, 2), "deep": deep}
        flat = {name: cells.reshape(self.channels[name], -1) for name, cells in maps.items()}
        return {name: _normalise(cells) for name, cells in flat.items()}, grey

    def of_close_up(self, patch: Tensor) -> tuple[Tensor, Tensor]:
        """(1, 3, S, S) in 0..255 to two maps (1, D, N, N), at stride 16 with a trunk and 8 without."""
        if self.trunk:
            _, middle, deep = self.trunk(patch)
            return functional.avg_pool2d(middle, 2), deep
        shares = (self._colour(patch) + 1 / ColourNames.channels).clamp(min=0.0)
        hog = self.hog(self._grey(patch))
        return functional.pixel_unshuffle(hog, 2), functional.pixel_unshuffle(shares.sqrt(), 2)

    def _grey(self, patch: Tensor) -> Tensor:
        return (self._luma @ patch.view(3, -1)).view(1, 1, int(patch.shape[2]), -1)


def _normalise(cells: Tensor) -> Tensor:
    return cells * ((cells * cells).mean() + 1e-8).rsqrt()
