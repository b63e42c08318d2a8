"""Count each tensor step's operations, arithmetic and memory traffic. It needs no GPU.

On a GPU every operation is about one kernel, and at these sizes their number sets the time.
"""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

from rm_tracker_ros.core import PRESETS
from rm_tracker_ros.core.filter import CorrelationFilter
from rm_tracker_ros.core.steps import Runtime
from rm_tracker_ros.core.trunks import build_trunk
from rm_tracker_ros.core.weights import load_weights
from rm_tracker_ros.offline.tables import Cell, format_table


class Traffic(TorchDispatchMode):
    """Counts the operations that touch data, and the bytes that they read and write."""

    operations = size = 0

    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **kwargs or {})
        if not operation.is_view and operation is not torch.ops.aten._unsafe_view.default:
            self.operations += 1
            self.size += sum(x.nbytes for x in tree_leaves((args, result)) if isinstance(x, torch.Tensor))
        return result


def count(name: str) -> list[dict[str, Cell]]:
    preset, device = PRESETS[name], torch.device("cpu")
    trunk = build_trunk(preset.trunk, load_weights(preset.trunk).tensors, device) if preset.trunk else None
    runtime = Runtime(device, 1, name)
    CorrelationFilter(preset, trunk, runtime)
    rows: list[dict[str, Cell]] = []
    for step in runtime.steps:
        with FlopCounterMode(display=False) as arithmetic, Traffic() as traffic:
            step.run_eager()
        rows.append(
            {
                "step": step.name,
                "operations": traffic.operations,
                "MFLOP": arithmetic.get_total_flops() / 1e6,
                "MB": traffic.size / 1e6,
            }
        )
    return rows


if __name__ == "__main__":
    for preset_name in ("follow", "paper", "handcrafted"):
        print(format_table(preset_name, count(preset_name)))
