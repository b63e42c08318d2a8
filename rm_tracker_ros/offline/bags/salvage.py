"""The messages of a bag file that was cut off, as when a robot loses power.

rosbags needs the index at the end of the file, so these read from the front. Each ends at the cut, quietly or
with whatever error the last bytes cause.
"""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import lz4.frame

from ...stream import SECOND

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# These take a chunk that is itself cut off, and give what it holds.
DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"bz2": bz2.BZ2Decompressor,
    b"lz4": lz4.frame.LZ4FrameDecompressor,
    b"zstd": zstd.ZstdDecompressor,
}
MCAP_SCHEMA, MCAP_CHANNEL, MCAP_MESSAGE, MCAP_CHUNK = 3, 4, 5, 6
ROS1_MESSAGE, ROS1_CHUNK, ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"


class Record(NamedTuple):
    topic: str
    kind: str
    time: int  # when it was recorded, in nanoseconds
    data: bytes


def salvage_mcap(path: Path) -> Iterator[Record]:
    kinds: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.seek(len(b"\x89MCAP0\r\n"))
        for code, body in _mcap_records(file):
            if code == MCAP_SCHEMA:
                (schema,) = _take(body, "<H")
                kinds[schema] = _sized(body).decode()
            elif code == MCAP_CHANNEL:
                channel, schema = _take(body, "<HH")
                channels[channel] = _sized(body).decode(), kinds.get(schema, "")
            elif code == MCAP_MESSAGE:
                channel, _, time, _ = _take(body, "<HIQQ")
                yield Record(*channels[channel], time, body.read())


def _mcap_records(file: BinaryIO) -> Iterator[tuple[int, BinaryIO]]:
    while len(head := file.read(9)) == 9:
        code, size = struct.unpack("<BQ", head)
        body = BytesIO(data := file.read(size))
        if code == MCAP_CHUNK:
            _take(body, "<QQQI")  # times, size and checksum
            compression = _sized(body)
            yield from _mcap_records(_inflate(compression, body.read(*_take(body, "<Q"))))
        elif len(data) == size:
            yield code, body


def salvage_ros1(path: Path) -> Iterator[Record]:
    connections: dict[bytes, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.seek(len(b"#ROSBAG V2.0\n"))
        for header, data in _ros1_records(file):
            if header[b"op"] == ROS1_CONNECTION:
                kind = _ros1_fields(data)[b"type"].decode().replace("/", "/msg/")
                connections[header[b"conn"]] = header[b"topic"].decode(), kind
            elif header[b"op"] == ROS1_MESSAGE:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield Record(*connections[header[b"conn"]], seconds * SECOND + nanoseconds, data)


def _ros1_records(file: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    while len(head := file.read(4)) == 4:
        header = _ros1_fields(file.read(int.from_bytes(head, "little")))
        (size,) = _take(file, "<I")
        data = file.read(size)
        if header[b"op"] == ROS1_CHUNK:
            yield from _ros1_records(_inflate(header[b"compression"], data))
        elif len(data) == size:
            yield header, data


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    source, fields = BytesIO(data), {}
    while source.tell() < len(data):
        name, _, fields[name] = _sized(source).partition(b"=")
    return fields


def salvage_sqlite(path: Path) -> Iterator[Record]:
    uri = f"{path.resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as database:
        database.execute("PRAGMA writable_schema = ON")  # opens a file that is shorter than its header says
        topics = {
            key: (name, kind) for key, name, kind in database.execute("SELECT id, name, type FROM topics")
        }
        key, held = -1, None
        # A row at a time, because a cursor that reads ahead loses the last whole row to the error after it.
        query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        with suppress(sqlite3.DatabaseError):
            while row := database.execute(query, [key]).fetchone():
                if held:
                    yield held
                key, topic, time, data = row
                held = Record(*topics[topic], time, data)
        if held and not (ends_inside_a_page(path) and held.data.endswith(b"\0")):
            yield held


def ends_inside_a_page(database: Path) -> bool:
    """SQLite fills a page that is cut short with zeros, and says nothing."""
    with database.open("rb") as file:
        (page,) = _take(file, ">16xH")
    return database.stat().st_size % (65536 if page == 1 else page) != 0


def _take(source: BinaryIO, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, source.read(struct.calcsize(layout)))


def _sized(source: BinaryIO) -> bytes:
    return source.read(*_take(source, "<I"))


def _inflate(compression: bytes, data: bytes) -> BinaryIO:
    return BytesIO(DECOMPRESSORS[compression]().decompress(data) if compression in DECOMPRESSORS else data)
