from functools import partial

import numpy as np
import pytest
import torch

from rm_tracker_ros.core.fourier import Embedding, gaussian_label, half_frequencies, pair_weights
from rm_tracker_ros.core.objective import (
    Data,
    FilterObjective,
    Linearisation,
    ProjectionObjective,
    correlate,
    correlate_adjoint,
)
from rm_tracker_ros.core.presets import BandConfig
from rm_tracker_ros.core.regulariser import Regulariser, axis_kernels
from rm_tracker_ros.core.solver import SolverState, dot, iterate

CPU = torch.device("cpu")
RADII, CHANNELS, SAMPLES = (3, 2), (2, 3), 4


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def spectrum(radius, *shape):
    """Of a random real function."""
    values = torch.randn(len(half_frequencies(radius)), 2, *shape)
    values[0, 1] = 0
    return values


def make_data(channels):
    bands = [
        BandConfig((), radius, 0.1, centre_penalty=0.1, edge_penalty=0.2, sparsity=0.1) for radius in RADII
    ]
    return Data(
        [spectrum(r, SAMPLES, c).transpose(1, 2).flatten(2) for r, c in zip(RADII, channels, strict=True)],
        torch.tensor([0.4, 0.3, 0.2, 0.1]),
        gaussian_label(RADII[0], 0.1).unsqueeze(2),
        [Regulariser.for_target(band, 0.3, 0.5) for band in bands],
    )


def make_filters():
    return [spectrum(radius, channels) for radius, channels in zip(RADII, CHANNELS, strict=True)]


def make_objective():
    return FilterObjective([Embedding(radius, RADII[0], CPU) for radius in RADII])


def in_space(coefficients, radius, points=64):
    """(F, 2) to the function's values."""
    grid = np.arange(points) / points
    kx, ky = half_frequencies(radius).numpy().T
    waves = np.exp(2j * np.pi * (kx * grid[None, :, None] + ky * grid[:, None, None]))
    return (waves @ ((coefficients[:, 0] + 1j * coefficients[:, 1]) * pair_weights(radius)).numpy()).real


def loss(data, filters):
    """The objective in complex arithmetic, for autograd."""
    error = -torch.complex(data.label[:, 0], data.label[:, 1]).repeat(1, SAMPLES)
    penalty = 0
    for radius, samples, f, regulariser in zip(RADII, data.samples, filters, data.regularisers, strict=True):
        products = torch.complex(*samples.chunk(2, 2)) * torch.complex(f[:, 0], f[:, 1]).conj().unsqueeze(1)
        rows = (half_frequencies(RADII[0]).abs().amax(1) <= radius).nonzero()[:, 0]
        error = error.index_add(0, rows, products.sum(2))
        penalty = penalty + (f * regulariser.apply(f)).sum()
    return ((error.abs().square() @ data.weights).sum() + penalty) / 2


def test_correlation_and_its_adjoint_agree():
    samples, f, responses = torch.randn(9, 5, 6), torch.randn(9, 2, 3), torch.randn(9, 2, 5)
    forward, backward = correlate(samples, f) * responses, f * correlate_adjoint(samples, responses)
    assert forward.sum().item() == pytest.approx(backward.sum().item(), rel=1e-4)


def test_regulariser_kernel_has_ecos_published_values():
    x, y = axis_kernels(BandConfig((), 12, 0.1), 50 / 225, 50 / 225)
    assert x[[0, 1, 3, 4]].tolist() == pytest.approx([0.0102, -0.0406, -0.0406, 0.0102], abs=1e-4)
    assert (x[2] + y[2]).item() == pytest.approx(0.1220, abs=2e-4)


def test_regulariser_is_the_windowed_filters_energy():
    band, grid = BandConfig((), 6, 0.1), np.arange(64) / 64
    wx, wy = (
        np.cos(2 * np.pi * np.outer(grid, np.arange(len(kernel)) - len(kernel) // 2)) @ kernel.numpy()
        for kernel in axis_kernels(band, 0.15, 0.3)
    )
    window, f, g = wx + wy[:, None], spectrum(6, 1), spectrum(6, 1)
    expected = (window**2 * in_space(f[..., 0], 6) * in_space(g[..., 0], 6)).mean()
    assert window.min() == pytest.approx(band.centre_penalty, abs=1e-5)
    assert (g * Regulariser.for_target(band, 0.15, 0.3).apply(f)).sum().item() == pytest.approx(
        expected, rel=1e-4
    )


def test_residual_is_the_negative_gradient_of_the_loss():
    data, filters = make_data(CHANNELS), [f.requires_grad_() for f in make_filters()]
    gradients = torch.autograd.grad(loss(data, filters), filters)
    for residual, gradient in zip(make_objective().residual(data, filters), gradients, strict=True):
        torch.testing.assert_close(residual, -gradient, atol=1e-4, rtol=1e-4)


def test_projection_residual_is_the_negative_gradient_and_its_operator_is_symmetric():
    raw, penalty = (5, 4), 0.3
    data = make_data(raw)
    shapes = list(zip(raw, CHANNELS, strict=True))
    at = Linearisation(make_filters(), [torch.randn(shape) for shape in shapes])
    unknowns = [x.requires_grad_() for part in at for x in part]
    objective = ProjectionObjective(make_objective(), [torch.ones(shape) for shape in shapes], penalty)
    projected = [
        (x.unflatten(2, (2, -1)) @ p).flatten(2) for x, p in zip(data.samples, at.projections, strict=True)
    ]
    total = loss(data._replace(samples=projected), at.filters) + penalty / 2 * dot(
        at.projections, at.projections
    )
    for residual, gradient in zip(
        objective.residual(data, at), torch.autograd.grad(total, unknowns), strict=True
    ):
        torch.testing.assert_close(residual, -gradient, atol=1e-3, rtol=1e-3)

    u, v = (make_filters() + [torch.randn(shape) for shape in shapes] for _ in range(2))
    normal = partial(objective.normal, data, at)
    assert dot(u, normal(v)).item() == pytest.approx(dot(normal(u), v).item(), rel=1e-3)


def test_conjugate_gradients_reach_the_dense_solution():
    data, objective = make_data(CHANNELS), make_objective()
    zeros = [torch.zeros_like(f) for f in make_filters()]
    sizes = [zero.numel() for zero in zeros]

    def flat(vector):
        return torch.cat([part.flatten() for part in vector])

    def shaped(row):
        return [part.view_as(zero) for part, zero in zip(row.split(sizes), zeros, strict=True)]

    matrix = torch.stack([flat(objective.normal(data, shaped(row))) for row in torch.eye(sum(sizes))])
    right = objective.residual(data, zeros)
    expected = torch.linalg.solve(matrix.double(), flat(right).double()).float()

    state = SolverState.around(zeros)._replace(residual=right)
    for _ in range(60):
        state = iterate(partial(objective.normal, data), shaped(1 / matrix.diagonal()), state)

    assert (flat(state.solution) - expected).norm() < 1e-4 * expected.norm()


def test_solver_stands_still_at_the_solution():
    state = SolverState.around([torch.ones(3)])
    for _ in range(2):
        state = iterate(lambda vector: vector, [torch.ones(3)], state)
    assert state.solution[0].tolist() == [1, 1, 1]
