import shutil
import sqlite3
import tracemalloc

import numpy as np
import pytest
import yaml
from offline_parts import COMPRESSED, EPOCH, PERIOD, cut, pictures, write_bag

from rm_tracker_ros.offline.recordings import DamagedError
from rm_tracker_ros.offline.sources import open_recording

COUNT = 40
FORMATS = [
    ("mcap", None),
    ("mcap", "STORAGE"),
    ("mcap", "FILE"),
    ("mcap", "MESSAGE"),
    ("sqlite3", None),
    ("sqlite3", "FILE"),
    ("sqlite3", "MESSAGE"),
    ("ros1", None),
    ("ros1", "BZ2"),
    ("ros1", "LZ4"),
]


def bag_of(folder, storage, compression=None, count=COUNT, **more):
    return write_bag(
        folder / ("run.bag" if storage == "ros1" else "run"), count, storage, compression, **more
    )


def read(path):
    """Check each frame against what was written. Return how many there were, and the damage."""
    count = 0
    try:
        for frame, image in zip(open_recording(path).frames(), pictures(COUNT + 1), strict=False):
            assert frame.stamp == EPOCH + count * PERIOD
            np.testing.assert_array_equal(frame.decode(), image)
            count += 1
    except DamagedError as damage:
        return count, str(damage)
    return count, None


@pytest.mark.parametrize(("storage", "compression"), FORMATS)
def test_every_format_gives_the_frames_that_were_written(tmp_path, storage, compression):
    path = bag_of(tmp_path, storage, compression)
    assert read(path) == (COUNT, None)
    assert (open_recording(path).count, open_recording(path).fps) == (COUNT, 20)


@pytest.mark.parametrize("storage", ["mcap", "ros1"])
def test_compressed_images_and_camera_info(tmp_path, storage):
    path = bag_of(tmp_path, storage, kind=COMPRESSED, topics=["/camera/image/compressed"], camera_info=True)
    assert read(path) == (COUNT, None)
    assert b"plumb_bob" in open_recording(path).camera_info()


@pytest.mark.parametrize("name", ["run.mcap", "metadata.yaml"])
def test_a_file_inside_the_bag_may_be_named(tmp_path, name):
    assert read(bag_of(tmp_path, "mcap") / name) == (COUNT, None)


@pytest.mark.parametrize(("storage", "compression"), FORMATS)
def test_a_truncated_bag_gives_the_frames_it_has_and_then_says_so(tmp_path, storage, compression):
    path = bag_of(tmp_path, storage, compression)
    file = next(path.glob("run.*")) if path.is_dir() else path
    cut(file, 0.7)
    count, damage = read(path)
    assert (5 if compression else 26) <= count < COUNT
    assert f"{file} is truncated" in damage


def test_a_database_cut_at_any_byte_gives_no_wrong_pixels(tmp_path):
    file = bag_of(tmp_path, "sqlite3", count=4) / "run.db3"
    whole = file.read_bytes()
    for missing in range(1, 70_000, 1361):
        file.write_bytes(whole[:-missing])
        count, damage = read(file)
        assert count >= 2
        assert damage


def test_frames_still_in_a_killed_recorders_journal_are_read(tmp_path):
    source = bag_of(tmp_path, "sqlite3") / "run.db3"
    database = sqlite3.connect(source, isolation_level=None)
    last = database.execute("SELECT * FROM messages WHERE id > 30").fetchall()
    database.execute("DELETE FROM messages WHERE id > 30")
    database.execute("PRAGMA journal_mode = WAL")
    database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", last)
    killed = shutil.copytree(source.parent, tmp_path / "killed", ignore=shutil.ignore_patterns("*.yaml"))
    database.close()
    count, damage = read(killed)
    assert count == COUNT
    assert "did not close it" in damage


@pytest.fixture
def split(tmp_path):
    """Eleven parts, so that the tenth must sort after the second."""
    folder = tmp_path / "split"
    folder.mkdir()
    for part in range(11):
        bag = write_bag(tmp_path / f"run_{part}", 2 * part + 2, first=2 * part)
        shutil.copy(bag / f"run_{part}.mcap", folder)
    metadata = yaml.safe_load((bag / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = [f"run_{n}.mcap" for n in range(11)]
    (folder / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    return folder


def test_a_split_bag_is_read_in_order_with_or_without_its_metadata(split):
    assert read(split) == (22, None)
    (split / "metadata.yaml").unlink()
    assert read(split) == (22, None)


def test_a_missing_part_is_named_and_does_not_hide_the_later_ones(split):
    (split / "run_3.mcap").unlink()
    frames = []
    with pytest.raises(DamagedError, match=r"run_3\.mcap is missing"):
        frames.extend(open_recording(split).frames())
    assert len(frames) == 20


def test_topics_are_listed_when_the_choice_is_open_or_wrong(tmp_path):
    path = bag_of(tmp_path, "mcap", count=2, topics=["/left/image", "/right/image"])
    with pytest.raises(ValueError, match=r"(?s)several image topics.*/left/image.*2 messages.*/right/image"):
        open_recording(path)
    with pytest.raises(ValueError, match=r"(?s)no image topic /rear.*/left/image"):
        open_recording(path, "/rear")
    assert open_recording(path, "right/image").topic == "/right/image"


@pytest.mark.parametrize("name", ["junk.mcap", "junk.db3", "junk.bag", "junk.db3.zstd"])
@pytest.mark.parametrize("size", [0, 5000])
def test_a_file_that_is_no_bag_is_refused(tmp_path, name, size):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(size))
    with pytest.raises(ValueError, match="holds no messages"):
        open_recording(tmp_path / name)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_a_bag_ten_times_as_long_is_read_in_the_same_memory(tmp_path, storage):
    def peak(count):
        (tmp_path / str(count)).mkdir()
        recording = open_recording(bag_of(tmp_path / str(count), storage, count=count))
        next(recording.frames())  # builds the message classes
        tracemalloc.start()
        assert sum(1 for _ in recording.frames()) == count
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(600) < 1.2 * peak(60)
