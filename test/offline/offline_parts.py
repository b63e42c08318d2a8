"""Small recordings in every format, and a way to run the command."""

import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from rm_tracker_ros.core import Box, Result, State
from rm_tracker_ros.offline.cli import main
from rm_tracker_ros.offline.clutter import clutter

REPOSITORY = Path(__file__).parents[2]
DATA = REPOSITORY.parent / "shared" / "tracking-data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the real sequences are not at {DATA}")

QUICK = ("--preset", "handcrafted", "--device", "cpu", "--threads", "1")
BOX = "60,40,32,40"
EPOCH = 1_700_000_000_123_456_789
PERIOD = 50_000_000
IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"


def command(*arguments):
    return main([str(argument) for argument in arguments])


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def boxes_of(rows):
    return np.array([[float(row[name]) for name in "xywh"] for row in rows])


def truth(count):
    return np.array([[60 + round(25 * np.sin(index / 12)), 40, 32, 40] for index in range(count)], float)


def pictures(count):
    rng = np.random.default_rng(1)
    background = clutter(rng, 160, 120, rng.integers(90, 150, (16, 3), np.uint8), 8)
    target = clutter(rng, 32, 40, rng.integers(0, 256, (16, 3), np.uint8), 5)
    for x, y, w, h in truth(count).astype(int):
        image = background.copy()
        image[y : y + h, x : x + w] = target
        yield image


def write_video(path, count, fps=20, codec="MJPG"):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, (160, 120))
    for image in pictures(count):
        writer.write(image)
    writer.release()
    return path


def write_sequence(folder, count, fps=20):
    """A team's own recording: a video beside its 1-based boxes."""
    write_video(folder / "video.avi", count, fps)
    np.savetxt(folder / "groundtruth_rect.txt", np.add(truth(count), [1, 1, 0, 0]), "%g", ",")
    return folder


def write_bag(path, count, storage="mcap", compression=None, kind=IMAGE, topics=("/camera/image",), **more):
    """`first` is the first frame's index, and `spoil` may change each serialised message."""
    ros1 = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    if ros1:
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    serialise = store.serialize_ros1 if ros1 else store.serialize_cdr
    spoil = more.get("spoil", lambda index, data: data)
    with writer:
        connections = [writer.add_connection(topic, kind, typestore=store) for topic in topics]
        for index, image in list(enumerate(pictures(count)))[more.get("first", 0) :]:
            stamp = EPOCH + index * PERIOD
            time = store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
            header = store.types["std_msgs/msg/Header"](*[index] * ros1, time, "optical")
            if kind == IMAGE:
                message = store.types[kind](header, 120, 160, "rgb8", 0, 480, image[..., ::-1].ravel())
            else:
                message = store.types[kind](header, "png", cv2.imencode(".png", image)[1].ravel())
            for connection in connections:
                writer.write(connection, stamp + 1000, spoil(index, bytes(serialise(message, kind))))
        if more.get("camera_info"):
            info = "sensor_msgs/msg/CameraInfo"
            matrix = np.array([[100.0, 0, 80, 0], [0, 100, 60, 0], [0, 0, 1, 0]])
            whole = store.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
            lens = "plumb_bob", np.zeros(5), matrix[:, :3].ravel(), np.eye(3).ravel(), matrix.ravel()
            message = store.types[info](header, 120, 160, *lens, 0, 0, whole)
            connection = writer.add_connection("/camera/camera_info", info, typestore=store)
            writer.write(connection, stamp + 1000, serialise(message, info))
    return path


def cut(path, share):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])


class StillTracker:
    """Stays where it was started: for tests of the protocols around a tracker."""

    def init(self, image, box, stamp=None):
        self.box = Box(*box)
        return self.update(image)

    def update(self, image, stamp=None, candidates=()):
        return Result(self.box, State.TRACKING, confidence=0.9)
