"""The node's process: start-up, signals and logging."""

import ctypes
import signal
import sys
import threading
import traceback
from collections.abc import Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from .node import TrackerNode

SIGNAL_LATENCY = 0.5  # seconds: Python handles a signal only once the executor's wait returns
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def main() -> int:
    keep_frame_memory()
    return run(TrackerNode)


def run(make_node: Callable[[], Node]) -> int:
    """Spin a node on one thread until Ctrl-C or SIGTERM, and return the exit code."""
    try:
        # rclpy's own handlers would end the context under a thread that is publishing.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        print(f"Could not start: {error}", file=sys.stderr)
        return 2
    _on_signals(signal.default_int_handler)
    try:
        node = make_node()
        stop = threading.Event()
        _on_signals(lambda *_: stop.set())
    except KeyboardInterrupt:
        return 0
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stop.is_set():
        try:
            executor.spin_once(SIGNAL_LATENCY)
        except Exception:
            # One message that cannot be read, or one client that has gone, must not stop a robot's tracker.
            node.get_logger().error(traceback.format_exc(), throttle_duration_sec=5)
    node.destroy_node()
    rclpy.shutdown()
    return 0


def keep_frame_memory() -> None:
    """Stop glibc from handing each frame's buffers back: their page faults cost milliseconds."""
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)


def _on_signals(handler: Callable[..., object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
