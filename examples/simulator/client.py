"""What a demo does with the tracker node, whatever its camera shows."""

import os

from rm_tracker_ros.core import Box
from rm_tracker_ros.msg import TrackerStatus
from rm_tracker_ros.ros.harness import NodeProcess, Probe

# Its own, so that no real robot or camera on this machine is mixed up with the demo's.
NAMESPACE = f"demo_{os.getpid()}"


def connect(probe: Probe, tracker: NodeProcess) -> None:
    """Become the tracker's camera, or raise a ValueError with its log if it could not start."""
    name = "rm_tracker", probe.node.get_namespace()
    probe.wait_until(
        lambda: tracker.process.poll() is not None or name in probe.node.get_node_names_and_namespaces()
    )
    if tracker.process.poll() is not None or probe.state() != "active":
        raise ValueError(f"the tracker node did not start:\n{tracker.log}")
    probe.connect()


def start_track(probe: Probe, box: Box, stamp: int) -> TrackerStatus:
    """Ask for a target on the frame just shown, and return that frame's new status."""
    reply = probe.set_target(box, stamp)
    if not reply.success:
        raise ValueError(reply.message)
    return probe.wait_until(lambda: probe.statuses[-1].id == reply.id and probe.statuses[-1])
