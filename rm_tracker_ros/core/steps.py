"""Runs a fixed-shape tensor function as fast as the device allows: a CUDA graph, or onnxruntime on a CPU."""

from __future__ import annotations

import contextlib
import hashlib
import io
import logging
import os
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_unflatten

log = logging.getLogger(__name__)

TOLERANCE = 5e-3  # of an output's norm: summation order differs between backends


class Runtime:
    """Where one tracker's steps run. `constants` names everything that the steps close over."""

    def __init__(self, device: torch.device, threads: int, constants: str) -> None:
        self.device = device
        self.threads = threads
        self.backend = "cuda graphs" if device.type == "cuda" else "onnxruntime"
        self.steps: list[Step] = []
        # Resolved, because a symlink install keeps dead links to the modules of earlier versions.
        source = b"".join(path.read_bytes() for path in sorted(Path(__file__).resolve().parent.glob("*.py")))
        self._key = hashlib.sha256(source + f"{constants} {torch.__version__}".encode()).hexdigest()[:24]

    def zeros(self, *shape: int) -> Tensor:
        return torch.zeros(shape, device=self.device)

    def cache_path(self, step: str) -> Path:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return home / "rm_tracker_ros" / f"{self._key}-{step}.onnx"

    def fall_back(self, step: str, cause: Exception) -> None:
        log.warning("Running eager, which is slower: the %s step failed on %s: %s", step, self.backend, cause)
        self.backend = "eager"


class Step:
    """Calling it writes `function(*inputs)` into `outputs`.

    Both are tensors, or nested tuples and lists of them, that keep their addresses. An output may also be an
    input. The first call builds the fast form and checks it against eager, so it needs realistic inputs.
    """

    def __init__(
        self, runtime: Runtime, function: Callable[..., Any], inputs: tuple[Any, ...], outputs: Any
    ) -> None:
        self.name = f"{len(runtime.steps)}-{function.__name__.strip('_')}"
        self.inputs, self._structure = tree_flatten(inputs)
        self.outputs, _ = tree_flatten(outputs)
        self._function = function
        self._runtime = runtime
        self._fast: Callable[[], None] | None = None
        runtime.steps.append(self)

    def __call__(self) -> None:
        if self._fast is not None:
            self._fast()
        elif self._runtime.backend == "eager":
            self.run_eager()
        else:
            self._accelerate()

    def compute(self, *inputs: Tensor) -> list[Tensor]:
        """The pure function, from flat inputs to flat outputs."""
        return tree_flatten(self._function(*tree_unflatten(inputs, self._structure)))[0]

    def run_eager(self) -> None:
        _copy(self.outputs, self.compute(*self.inputs))

    def _accelerate(self) -> None:
        before = [output.clone() for output in self.outputs]
        expected = [output.clone() for output in self.compute(*self.inputs)]
        try:
            fast = self._capture() if self._runtime.device.type == "cuda" else self._export()
            _copy(self.outputs, before)
            fast()
            for output, reference in zip(self.outputs, expected, strict=True):
                if not (output - reference).norm() <= TOLERANCE * reference.norm() + 1e-12:
                    raise ArithmeticError("its result differs from eager's")
            self._fast = fast
        except Exception as error:  # Drivers and exporters fail in many ways, and eager covers them all.
            self._runtime.fall_back(self.name, error)
            _copy(self.outputs, expected)
            with contextlib.suppress(OSError):
                self._runtime.cache_path(self.name).unlink()

    def _capture(self) -> Callable[[], None]:
        device = self._runtime.device
        graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
        side.wait_stream(torch.cuda.current_stream(device))
        with torch.cuda.device(device), torch.cuda.stream(side):
            self.compute(*self.inputs)  # Libraries allocate a stream's workspace on first use.
            # Thread-local, so that other threads' CUDA calls do not void the capture.
            with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
                self.run_eager()
        torch.cuda.current_stream(device).wait_stream(side)
        return graph.replay

    def _export(self) -> Callable[[], None]:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._runtime.threads
        options.log_severity_level = 3
        # Each step has its own pool, and one that spun on after its run would starve the next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("session.dynamic_block_base", "4")  # so a slow core takes less
        session = onnxruntime.InferenceSession(self._model(), options, providers=["CPUExecutionProvider"])

        # onnxruntime may write an output before its last read of an input, so state goes by way of a copy.
        read = {tensor.data_ptr() for tensor in self.inputs}
        results = [torch.empty_like(out) if out.data_ptr() in read else out for out in self.outputs]
        carried = [
            (out.numpy(), new.numpy())
            for out, new in zip(self.outputs, results, strict=True)
            if new is not out
        ]
        binding = session.io_binding()
        for port in session.get_inputs():
            binding.bind_input(port.name, *_address(self.inputs[int(port.name.removeprefix("in"))]))
        for port, result in zip(session.get_outputs(), results, strict=True):
            binding.bind_output(port.name, *_address(result))

        def run() -> None:
            session.run_with_iobinding(binding)
            for state, new in carried:
                np.copyto(state, new)

        return run

    def _model(self) -> bytes:
        path = self._runtime.cache_path(self.name)
        with contextlib.suppress(OSError):
            return path.read_bytes()
        module, model = torch.nn.Module(), io.BytesIO()
        module.forward = self.compute
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Tracing warns that shapes become constants, which is the aim.
            torch.onnx.export(
                module,
                tuple(self.inputs),
                model,  # type: ignore[arg-type]
                input_names=[f"in{index}" for index in range(len(self.inputs))],
                opset_version=17,
                dynamo=False,  # The newer exporter takes longer than the whole start-up may.
            )
        with contextlib.suppress(OSError):  # A read-only home costs only the export at each start.
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
                partial.write(model.getvalue())
            Path(partial.name).replace(path)
        return model.getvalue()


def _copy(targets: list[Tensor], sources: list[Tensor]) -> None:
    for target, source in zip(targets, sources, strict=True):
        target.copy_(source)


def _address(tensor: Tensor) -> tuple[str, int, type, list[int], int]:
    return "cpu", 0, tensor.numpy().dtype.type, list(tensor.shape), tensor.data_ptr()
