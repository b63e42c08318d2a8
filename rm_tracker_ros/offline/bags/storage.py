"""One file of a bag: through rosbags if it is whole, and salvaged if it is not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from rosbags import rosbag1, rosbag2

from ..recordings import DamagedError
from .salvage import Record, ends_inside_a_page, salvage_mcap, salvage_ros1, salvage_sqlite, zstd

ROS1_ENDINGS = (".bag", ".bag.active")
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
BLOCK = 2**16


def listed_parts(metadata: Path) -> list[str]:
    try:
        paths = yaml.safe_load(metadata.read_bytes())["rosbag2_bagfile_information"]["relative_file_paths"]
        return [Path(path).name for path in paths]
    except (yaml.YAMLError, KeyError, TypeError):
        raise ValueError(f"{metadata} lists no bag files: move it away to read the files beside it") from None


def unpack(data: bytes) -> bytes:
    """A bag may compress each message. No serialised ROS 2 message begins as zstd does."""
    return zstd.decompress(data) if data[:4] == ZSTD_MAGIC else data


def count_messages(part: Path) -> Counter[tuple[str, str]]:
    """By topic and type."""
    counts: Counter[tuple[str, str]] = Counter()
    with suppress(DamagedError), _open(part) as source:
        if isinstance(source, Iterator):
            counts.update((record.topic, record.kind) for record in source)
        else:
            for connection in source.connections:
                counts[connection.topic, connection.msgtype] += connection.msgcount
    return counts


def read_messages(part: Path, topic: str, kind: str) -> Iterator[Record]:
    with _open(part) as source:
        if isinstance(source, Iterator):
            yield from (record for record in source if (record.topic, record.kind) == (topic, kind))
        elif wanted := [each for each in source.connections if (each.topic, each.msgtype) == (topic, kind)]:
            yield from (Record(topic, kind, time, data) for _, time, data in source.messages(wanted))


@contextmanager
def _open(part: Path) -> Iterator[rosbag1.Reader | rosbag2.Reader | Iterator[Record]]:
    """Give a reader, or what can be salvaged. Damage is raised on leaving, after the messages before it."""
    if not part.exists():
        raise DamagedError(f"{part} is missing")
    with ExitStack() as stack:
        plain = part
        if part.suffix == ".zstd":
            plain = Path(stack.enter_context(TemporaryDirectory()), part.stem)
            _decompress(part, plain)
        ros1 = plain.name.endswith(ROS1_ENDINGS)
        damage = None
        source: rosbag1.Reader | rosbag2.Reader | Iterator[Record]
        try:
            if plain.suffix == ".db3":
                _check_database(plain)
            source = rosbag1.Reader(plain) if ros1 else rosbag2.Reader(plain)
            source.open()
            stack.callback(source.close)
        except PermissionError:
            raise
        except Exception as error:  # each format, codec and database has its own errors for bad bytes
            damage = error
            salvage = salvage_ros1 if ros1 else salvage_mcap if plain.suffix == ".mcap" else salvage_sqlite
            source = salvage(plain)
        try:
            yield source
        except Exception as error:
            damage = damage or error
        if damage:
            raise DamagedError(f"{part} is truncated or damaged ({str(damage).rstrip('.')})") from damage


def _check_database(path: Path) -> None:
    """rosbags opens both of these, and would give zeros for the cut or miss the journal's frames."""
    if ends_inside_a_page(path):
        raise DamagedError("it ends inside a page")
    if (journal := Path(f"{path}-wal")).exists() and journal.stat().st_size:
        raise DamagedError("its recorder did not close it")


def _decompress(source: Path, target: Path) -> None:
    """As much as there is: a cut shows when the result is opened."""
    with zstd.open(source) as packed, target.open("wb") as plain, suppress(EOFError, zstd.ZstdError):
        while block := packed.read1(BLOCK):
            plain.write(block)
