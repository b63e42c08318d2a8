import math

import numpy as np
import pytest
import torch

from rm_tracker_ros.core.fourier import (
    Embedding,
    Grid,
    Transform,
    cubic_spectrum,
    gaussian_label,
    half_frequencies,
    turn,
)
from rm_tracker_ros.core.peak import PeakFinder

CPU = torch.device("cpu")


def cubic_kernel(x, a=-0.75):
    x = np.abs(x)
    near, far = (a + 2) * x**3 - (a + 3) * x**2 + 1, a * (x**3 - 5 * x**2 + 8 * x - 4)
    return np.where(x < 1, near, np.where(x < 2, far, 0))


def bump(radius, width, x, y):
    """The spectrum, (2, F), of a Gaussian at x, y."""
    angle = -2 * math.pi * half_frequencies(radius) @ torch.tensor([x, y])
    return turn(gaussian_label(radius, width).unsqueeze(2), angle.view(-1, 1, 1))[..., 0].T


@pytest.mark.parametrize("frequency", [0.0, 0.01, 0.25, 0.5])
def test_cubic_spectrum_is_the_kernels_integral(frequency):
    x = np.linspace(-2, 2, 40_001)
    integral = (cubic_kernel(x) * np.cos(2 * np.pi * frequency * x)).sum() * (x[1] - x[0])
    assert cubic_spectrum(torch.tensor(frequency, dtype=torch.float64)) == pytest.approx(integral, abs=1e-6)


def test_transform_equals_an_fft_of_the_windowed_and_interpolated_map():
    cells, radius, fine = 12, 5, 480
    grid = Grid(patch=48, stride=4, first_centre=1.5)
    values = np.random.default_rng(0).normal(size=(cells, cells))
    centres = (1.5 + 4 * np.arange(cells)) / 48 - 0.5
    offsets = (np.arange(fine)[:, None] / fine - centres + 0.5) % 1 - 0.5
    spread = cubic_kernel(offsets * cells) * np.cos(np.pi * centres * cells / (cells + 1)) ** 2
    kx, ky = half_frequencies(radius).long().numpy().T
    expected = (np.fft.fft2(spread @ values @ spread.T) / fine**2)[ky, kx]

    spectrum = Transform(grid, radius, [1.0], CPU)(torch.tensor(values).float().view(-1, 1))[0, :, :, 0]

    np.testing.assert_allclose(spectrum.numpy(), np.stack([expected.real, expected.imag], 1), atol=1e-6)


def test_a_scaled_transform_reads_a_larger_target_as_the_plain_one_reads_the_original():
    grid = Grid(patch=128, stride=4, first_centre=2)
    y, x = torch.meshgrid(grid.positions.float(), grid.positions.float(), indexing="ij")

    def blob(scale):
        return torch.exp(-((x / scale - 0.1) ** 2 + (y / scale) ** 2) / 0.005).view(-1, 1)

    plain, scaled = Transform(grid, 8, [1.0], CPU), Transform(grid, 8, [1.1], CPU)
    original = plain(blob(1.0))
    scaled_error, plain_error = ((transform(blob(1.1)) - original).norm() for transform in (scaled, plain))
    assert scaled_error < 0.02 * original.norm() < plain_error


def test_embedding_keeps_each_coefficient_at_its_frequency():
    embedding, coarse, fine = Embedding(2, 5, CPU), half_frequencies(2), half_frequencies(5)
    assert torch.equal(embedding.narrow(fine), coarse)
    assert torch.equal(embedding.widen(coarse), fine * (fine.abs().amax(1, keepdim=True) <= 2))


@pytest.mark.parametrize(("x", "y"), [(0.0, 0.0), (0.0031, -0.0044), (-0.3137, 0.2012)])
def test_peak_is_found_between_grid_points(x, y):
    finder, response = PeakFinder(20, 80, CPU), bump(20, 0.03, x, y)
    start = finder.highest(finder.evaluate(response))
    position, height = finder.refine(response.unsqueeze(0), start)
    assert position[0].tolist() == pytest.approx([x, y], abs=2e-5)
    assert height.item() == pytest.approx(1.0, abs=1e-3)


def test_second_peak_is_found_beside_the_first():
    finder = PeakFinder(20, 80, CPU)
    surface = finder.evaluate(bump(20, 0.03, 0.1, 0.0) + 0.5 * bump(20, 0.03, -0.2, 0.25))
    height = finder.highest_beside(surface, finder.highest(surface), torch.tensor([0.2, 0.2]))
    assert height.item() == pytest.approx(0.5, abs=1e-3)


def test_a_flat_response_stays_where_it_is():
    position, height = PeakFinder(4, 16, CPU).refine(torch.zeros(1, 2, 41), torch.zeros(1, 2))
    assert position.tolist() == [[0, 0]]
    assert height.item() == 0
