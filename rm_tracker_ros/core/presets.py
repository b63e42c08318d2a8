"""The presets: every number that shapes a tracker, in a few small groups."""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Model:
    """Pretrained weights on Hugging Face, pinned."""

    name: str
    revision: str
    sha256: str


RESNET = Model(
    "timm/resnet18.tv_in1k",
    "bbd144b3e5565108aad885f145491d11bc6ce807",
    "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
)
MOBILENET = Model(
    "timm/mobilenetv3_large_100.ra_in1k",
    "96f46a1c52932f27492dff66c72378eb99b443a7",
    "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
)
SAM = Model(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)


@dataclass(frozen=True)
class BandConfig:
    """Features that share a range of frequencies, a label and a regulariser."""

    features: tuple[tuple[str, int], ...]  # each name, with the channels that the projection keeps
    radius: int  # the highest frequency, in cycles a patch. Higher locates more finely and costs its square
    label_width: float  # over the target's size. Wider forgives deformation and blurs the peak
    centre_penalty: float = 1e-4
    edge_penalty: float = 0.01  # at the target's edge. Higher keeps the filter off the background
    sparsity: float = 0.05  # regulariser coefficients under this share of the largest are dropped
    share: float = 1.0  # of the response


@dataclass(frozen=True)
class SolverConfig:
    joint: bool  # the bands' summed response is fitted to one label, not each band to its own
    newton_steps: int = 10  # Gauss-Newton, on the first frame
    first_iterations: int = 15  # of CG, in each of those
    period: int = 6  # frames between updates
    iterations: int = 5  # of CG in an update; one fewer if the memory has not changed
    iterations_a_frame: int = 5  # fewer spreads an update over several frames
    forgetting: float = 75.0  # higher damps the search direction that one update hands to the next
    data_preconditioning: float = 0.3
    penalty_preconditioning: float = 0.015
    projection_preconditioning: float = 35.0
    projection_penalty: float = 5e-8


@dataclass(frozen=True)
class MemoryConfig:
    active: int = 50
    frozen: int = 10
    learning_rate: float = 0.009  # higher adapts faster and drifts sooner
    freeze: bool = True

    @property
    def slots(self) -> int:
        return self.active + self.frozen


@dataclass(frozen=True)
class GateConfig:
    warm_up: int = 50  # frames that are stored whatever V says
    distance_margin: float = 1.0  # V1 = d <= margin * r. Higher stores more
    peak_margin: float = 1.0  # V2 = t >= margin * mean(c). Higher stores less
    enforced: bool = True


@dataclass(frozen=True)
class Calibration:
    """Two logistic models of whether a box is on the target: a bias, then a weight for each `Evidence`."""

    followed: tuple[float, ...]  # for a box that continues an unbroken track
    found: tuple[float, ...]  # for any other


@dataclass(frozen=True)
class Preset:
    trunk: Model | None
    patch: int  # pixels a side, a multiple of 16
    search_factor: float  # the patch's side over the target's size
    bands: tuple[BandConfig, ...]  # finest first
    solver: SolverConfig
    calibration: Calibration
    memory: MemoryConfig = MemoryConfig()
    gate: GateConfig = GateConfig()
    guarded: bool = True  # learn only while sure of the target, and search for it when not
    screened: int = 4  # candidates in a searching frame, by their portraits. The filter tries the best
    segmenter: Model | None = None
    scales: int = 1  # searched in 2% steps. With one, the scale filter finds the size
    believed_peaks: tuple[float, float] = (0.1, 0.35)  # a change of size counts from nothing to fully
    augment: bool = False  # also learn from turned, mirrored and blurred copies of the first frame


_PAPER = Preset(
    trunk=RESNET,
    patch=224,
    search_factor=4.5,
    bands=(
        BandConfig((("shallow", 16), ("hog", 10), ("colour", 3)), radius=24, label_width=1 / 12),
        BandConfig((("deep", 64),), radius=7, label_width=1 / 12),
    ),
    solver=SolverConfig(joint=True),
    calibration=Calibration(
        followed=(8.4, 3.0, 1.2, -3.0, -0.5, -2.4, 0.0, 0.0, 20.0, 0.0, 0.0, -6.0),
        found=(1.5, 0.0, 2.0, 0.0, -0.3, -0.2, 0.0, 0.0, 16.0, 20.0, -30.0, -10.0),
    ),
    scales=5,
    believed_peaks=(0.15, 0.45),
    guarded=False,
)

_FOLLOW = Preset(
    trunk=MOBILENET,
    patch=224,
    search_factor=4.5,
    bands=(
        BandConfig((("shallow", 4), ("hog", 9), ("colour", 3)), radius=19, label_width=1 / 16, share=0.4),
        BandConfig(
            (("deep", 48),),
            radius=7,
            label_width=1 / 4,
            centre_penalty=1e-3,
            edge_penalty=0.05,
            sparsity=0.1,
            share=0.6,
        ),
    ),
    solver=SolverConfig(joint=False, first_iterations=10, iterations_a_frame=3, penalty_preconditioning=0.15),
    gate=GateConfig(distance_margin=1.2, peak_margin=0.7),
    memory=MemoryConfig(active=30),
    calibration=Calibration(
        followed=(8.2, 1.3, 1.8, -4.0, -0.5, -3.2, 0.0, 0.0, 16.0, 0.0, 0.0, -6.0),
        found=(2.1, 0.0, 2.2, 0.0, -0.3, -0.1, -3.0, -2.0, 12.0, 22.0, -30.0, -9.0),
    ),
    augment=True,
)

_HANDCRAFTED = Preset(
    trunk=None,
    patch=144,
    search_factor=4.0,
    bands=(BandConfig((("hog", 9), ("colour", 3)), radius=17, label_width=1 / 14),),
    solver=SolverConfig(
        joint=True,
        first_iterations=10,
        forgetting=50.0,
        data_preconditioning=0.75,
        penalty_preconditioning=0.25,
        projection_preconditioning=40.0,
        projection_penalty=1e-7,
    ),
    memory=MemoryConfig(active=30),
    gate=GateConfig(distance_margin=1.2, peak_margin=0.6),
    screened=3,
    calibration=Calibration(
        followed=(8.4, 2.2, 0.5, -2.4, -2.0, -1.3, 0.0, 0.0, 12.0, 0.0, 0.0, -6.0),
        found=(3.7, 1.0, 0.5, -3.2, -0.5, -0.7, -3.0, -2.0, 0.0, 24.0, -30.0, -9.0),
    ),
)

PRESETS = {
    "follow": _FOLLOW,
    "paper": _PAPER,
    "precise": replace(_FOLLOW, segmenter=SAM),
    "handcrafted": _HANDCRAFTED,
}
