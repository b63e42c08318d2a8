"""The speeds and sizes that the project holds itself to, each beside its measurement."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..tables import Cell


@dataclass(frozen=True)
class Timing:
    """One tracker on one scene. Times are in milliseconds and memory is in megabytes."""

    scene: str
    tracker: str
    frames: int
    mean: float
    p50: float
    p99: float
    first_frame: float
    tracking: float  # the percentage of frames in which it claims the target
    peak_memory: float
    gpu_memory: float | None


@dataclass(frozen=True)
class Bar:
    measure: str
    value: float
    limit: float
    at_least: bool = False

    def row(self, preset: str) -> dict[str, Cell]:
        met = self.value >= self.limit if self.at_least else self.value <= self.limit
        return {
            "preset": preset,
            "measure": self.measure,
            "value": self.value,
            "bar": f"at {'least' if self.at_least else 'most'} {self.limit:g}",
            "verdict": "met" if met else "missed",
        }


def bars(preset: str, scenes: dict[str, Timing], start_up: float, csrt: Timing | None) -> Iterator[Bar]:
    """`scenes` are the preset's timings by scene, the main one first. `csrt` is CSRT's on that one."""
    main = next(iter(scenes.values()))
    yield from _cpu_bars(preset, main, csrt) if main.gpu_memory is None else _gpu_bars(preset, main)
    if preset == "precise":  # the rest were set for the presets without a segmentation model
        return
    for target in ("small", "large"):
        if (vga := scenes.get(f"vga {target}")) and (large := scenes.get(f"4k {target}")):
            yield Bar(f"4K over VGA, {target} target", large.mean / vga.mean, 1.2)
    if (searching := scenes.get("vga absent")) and (tracking := scenes.get("vga medium")):
        yield Bar("searching frame over tracking frame", searching.mean / tracking.mean, 3)
    yield Bar("start-up, s", start_up, 5)
    if main.gpu_memory is None:
        yield Bar("peak resident memory, MB", main.peak_memory, 700)
    else:
        yield Bar("peak GPU memory, MB", main.gpu_memory, 500)


def _cpu_bars(preset: str, main: Timing, csrt: Timing | None) -> Iterator[Bar]:
    if preset == "follow":
        yield Bar("p99 over mean", main.p99 / main.mean, 2)
    if csrt is None:
        return
    if speed := {"follow": 2, "handcrafted": 4}.get(preset):
        yield Bar("speed over CSRT's", csrt.mean / main.mean, speed, at_least=True)
    if preset == "follow":
        yield Bar("first frame, in CSRT frames", main.first_frame / csrt.mean, 30)
    if preset == "paper":
        yield Bar("mean, in CSRT frames", main.mean / csrt.mean, 4)


def _gpu_bars(preset: str, main: Timing) -> Iterator[Bar]:
    if mean := {"follow": 0.8, "paper": 1.6, "precise": 5}.get(preset):
        yield Bar("mean on an H100, ms", main.mean, mean)
    if preset == "follow":
        yield Bar("p99 on an H100, ms", main.p99, 1.5)
        yield Bar("first frame on an H100, ms", main.first_frame, 100)
