import numpy as np
import pytest
from offline_parts import BOX, COMPRESSED, IMAGE, QUICK, boxes_of, command, read_csv, write_bag
from rosbags.rosbag2 import Reader

pytest.importorskip("rclpy")

from geometry_msgs.msg import Vector3Stamped
from rclpy.serialization import deserialize_message

from rm_tracker_ros.msg import TrackerStatus
from rm_tracker_ros.ros import replay
from rm_tracker_ros.ros.harness import NodeProcess, Probe

# A busy test machine must not look like a stalled camera.
NODE = {"preset": "handcrafted", "device": "cpu", "threads": 1, "stall_timeout": 60.0, "max_frame_age": 60.0}


@pytest.mark.parametrize(("transport", "storage"), [("raw", "mcap"), ("compressed", "ros1")])
def test_the_live_node_gives_the_boxes_of_the_offline_replay(
    tmp_path, monkeypatch, caplog, transport, storage
):
    kind, topic = (IMAGE, "/camera/image") if transport == "raw" else (COMPRESSED, "/camera/image/compressed")
    path = tmp_path / ("in.bag" if storage == "ros1" else "in")
    track = "track", write_bag(path, 25, storage, kind=kind, topics=[topic], camera_info=True), "--box", BOX
    namespace = f"replay_{transport}"
    node = NodeProcess(
        namespace=namespace, remap={"image": "/camera/image"}, image_transport=transport, **NODE
    )
    with node, Probe(namespace) as probe:
        assert command(*track, "--out", tmp_path / "offline.csv", *QUICK) == 0
        expected = read_csv(tmp_path / "offline.csv")
        bearings = probe.listen(Vector3Stamped, "rm_tracker/bearing")
        probe.wait_until(lambda: probe.state() == "active")
        for _ in range(2):  # the second time, the stamps rewind
            assert command(*track, "--out", tmp_path / "live.csv", "--live", namespace) == 0, node.log
            rows = read_csv(tmp_path / "live.csv")
            for column in ("stamp", "state", "reliability", "active_count"):
                assert [row[column] for row in rows] == [row[column] for row in expected]
            np.testing.assert_allclose(boxes_of(rows), boxes_of(expected), atol=0.0011)
        assert probe.wait_until(lambda: bearings)[0].vector.z > 0.9

        monkeypatch.setattr(replay, "ANSWER_TIMEOUT", 1.0)
        assert command(*track, "--out", tmp_path / "live.csv", "--live", "nobody") == 2
        assert "no node /nobody/rm_tracker" in caplog.text
        assert len(read_csv(tmp_path / "live.csv")) == 25


def test_ros_reads_the_output_bag(tmp_path):
    outputs = "--out", tmp_path / "out.csv", "--out-bag", tmp_path / "out"
    assert command("track", write_bag(tmp_path / "in", 3), "--box", BOX, *outputs, *QUICK) == 0
    with Reader(tmp_path / "out") as bag:
        *_, (_, _, data) = bag.messages(bag.topics["/rm_tracker/status"].connections)
    status, row = deserialize_message(data, TrackerStatus), read_csv(tmp_path / "out.csv")[-1]
    assert (status.state, status.image_width) == (TrackerStatus.TRACKING, 160)
    assert status.box.size_x == pytest.approx(float(row["w"]), abs=0.001)
    assert status.memory.active_count == int(row["active_count"])
