"""From a patch of pixels to normalised feature maps."""

from __future__ import annotations

import torch
from torch import Tensor

from .fourier import Grid
from .handcrafted import CELL, ColourNames, Hog
from .trunks import Trunk

LUMA = (0.114, 0.587, 0.299)


class Features:
    """Computes the maps that presets name: `hog`, `colour` and, with a trunk, `shallow` and `deep`."""

    def __init__(self, patch: int, trunk: Trunk | None, device: torch.device) -> None:
        self.hog, self._colour, self._trunk = Hog(device), ColourNames(device), trunk
        self._luma = torch.tensor(LUMA).view(1, 3).to(device)
        self._patch = patch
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
        grey = (self._luma @ patch.view(3, -1)).view(1, 1, self._patch, self._patch)
        maps = {"hog": self.hog(grey), "colour": self._colour(patch)}
        if self._trunk:
            maps["shallow"], maps["deep"] = self._trunk(patch)
        return {
            name: _normalise(cells.reshape(self.channels[name], -1)) for name, cells in maps.items()
        }, grey


def _normalise(cells: Tensor) -> Tensor:
    return cells * ((cells * cells).mean() + 1e-8).rsqrt()
