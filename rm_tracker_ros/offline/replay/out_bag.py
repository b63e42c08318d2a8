"""A bag of the topics that the node would have published."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ...stream import SECOND
from ...stream.messages import Messages
from .player import Step

TOPICS = {
    "status": "rm_tracker_ros/msg/TrackerStatus",
    "detections": "vision_msgs/msg/Detection2DArray",
    "detection": "vision_msgs/msg/Detection2D",
}
OUR_TYPES = ("MemoryState", "Reliability", "TrackerStatus")


def output_typestore() -> Typestore:
    """An install carries the .msg files in definitions/, and a checkout has them where colcon reads them."""
    installed, checkout = Path(__file__).parents[1] / "definitions", Path(__file__).parents[3]
    folders = [installed] if installed.is_dir() else [checkout / "msg", checkout / "tools/vision_msgs/msg"]
    store = get_typestore(Stores.ROS2_JAZZY)
    definitions = {}
    for file in (file for folder in folders for file in folder.glob("*.msg")):
        package = "rm_tracker_ros" if file.stem in OUR_TYPES else "vision_msgs"
        definitions.update(get_types_from_msg(file.read_text(encoding="utf-8"), f"{package}/msg/{file.stem}"))
    store.register(definitions)
    return store


class BagWriter:
    """MCAP with the definitions inside, which is what lets Foxglove show our own types."""

    def __init__(self, path: Path) -> None:
        self._store = output_typestore()
        self._messages = Messages(self._store.types.__getitem__, partial(np.array, dtype=np.float32))
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)  # 9 is too new for Humble
        self._writer.open()
        self._connections = {
            name: self._writer.add_connection(f"/rm_tracker/{name}", kind, typestore=self._store)
            for name, kind in TOPICS.items()
        }
        self._dropped = 0

    def write(self, step: Step) -> None:
        if not step.update:
            self._dropped += 1
            return
        header = self._header(step)
        detection = self._messages.detection(header, step.update) if step.update.actionable else None
        messages = {
            "status": self._messages.status(header, step.update, dropped=self._dropped),
            "detections": self._messages.detections(header, detection),
            "detection": detection,
        }
        time = max(round(step.frame.arrival * SECOND), 0)
        for name, message in messages.items():
            if message:
                data = self._store.serialize_cdr(message, TOPICS[name])
                self._writer.write(self._connections[name], time, data)

    def close(self) -> None:
        self._writer.close()

    def _header(self, step: Step) -> Any:
        """Built anew, since a video has none and ROS 1's has another field."""
        types: dict[str, Any] = self._store.types
        frame_id = step.frame.message.header.frame_id if step.frame.message else "camera"
        stamp = types["builtin_interfaces/msg/Time"](*divmod(step.frame.stamp, SECOND))
        return types["std_msgs/msg/Header"](stamp, frame_id)
