"""Image messages as arrays. Any object with the message's fields will do: rclpy's, or one from a bag."""

import re
import struct
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..core import MAX_IMAGE_SIDE, Image

MIN_IMAGE_SIDE = 4
MIN_GREY_SPAN = 64.0  # 16-bit counts; stretching a narrower range would only show the sensor's noise


class FrameError(ValueError):
    """A frame that cannot be used. The message says why."""


class _Layout(NamedTuple):
    dtype: str
    channels: int
    to_bgr: int | None = None


# OpenCV names a Bayer pattern from its second row and column, and ROS from its first.
_AT_ANY_DEPTH = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
_PACKED = {
    **{
        f"{name}{bits}": _Layout(f"u{bits // 8}", *layout)
        for name, layout in _AT_ANY_DEPTH.items()
        for bits in (8, 16)
    },
    "8UC1": _Layout("u1", 1),
    "8UC3": _Layout("u1", 3),
    "8UC4": _Layout("u1", 4, cv2.COLOR_BGRA2BGR),
    "16UC1": _Layout("u2", 1),
    **dict.fromkeys(("uyvy", "yuv422"), _Layout("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), _Layout("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
}
_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
ENCODINGS = (*_PACKED, *_PLANAR)

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_JPEG_SIGNATURE = b"\xff\xd8"
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xff]")
_JPEG_END = re.compile(rb"\xff\xd9")
_JPEG_FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MAX_JPEG_SEGMENTS = 1024


def decode_image(message: Any) -> Image:
    """A sensor_msgs/Image as BGR or grey. With bgr8 and mono8 it is a view of the message's data."""
    if message.encoding in _PLANAR:
        return _convert(_view_planes(message), _PLANAR[message.encoding])
    if message.encoding not in _PACKED:
        raise FrameError(f"the encoding {message.encoding[:40]!r} is not one of {', '.join(ENCODINGS)}")
    dtype, channels, to_bgr = _PACKED[message.encoding]
    if channels == 2 and message.width % 2:
        raise FrameError(f"{message.encoding} needs an even width, not {message.width}")
    pixels = view_pixels(message, dtype, channels)
    if dtype == "u2":
        pixels = _to_8_bits(pixels, stretch=channels == 1 and to_bgr is None)
    return pixels if to_bgr is None else _convert(pixels, to_bgr)


def decode_compressed(data: Any) -> Image:
    """The bytes of a JPEG or PNG as BGR or grey. They decide the format, since labels are often wrong."""
    view = memoryview(data)
    try:
        _check_size(*_claimed_size(view))
    except struct.error:
        raise FrameError("the compressed image ends inside its header") from None
    # A camera's boxes and calibration refer to the pixels as stored, so an EXIF rotation is ignored.
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    pixels: NDArray[Any] | None = cv2.imdecode(np.frombuffer(view, np.uint8), flags)
    if pixels is None:
        raise FrameError("the compressed image is corrupt")
    return pixels if pixels.dtype == np.uint8 else _to_8_bits(pixels, stretch=pixels.ndim == 2)


def view_pixels(message: Any, dtype: str, channels: int) -> NDArray[Any]:
    """The message's pixels in place, whatever its row step and byte order."""
    _check_size(message.width, message.height)
    item = np.dtype((">" if message.is_bigendian else "<") + dtype)
    rows = _view_rows(message.data, message.height, message.width * channels, message.step, item)
    return rows if channels == 1 else rows.reshape(message.height, message.width, channels)


def _view_planes(message: Any) -> Image:
    width, height, step = message.width, message.height, message.step
    _check_size(width, height)
    if width % 2 or height % 2:
        raise FrameError(f"{message.encoding} needs an even width and height, not {width}x{height}")
    if len(message.data) == step * height and step % 3 == 0 and 2 * step >= 3 * width:
        step = step * 2 // 3  # the driver counted the colour plane into the step
    return _view_rows(message.data, height * 3 // 2, width, step, np.dtype(np.uint8))


def _view_rows(data: Any, rows: int, columns: int, step: int, item: "np.dtype[Any]") -> NDArray[Any]:
    row_bytes = columns * item.itemsize
    if step < row_bytes:
        raise FrameError(f"the step is {step}, but a row takes {row_bytes} bytes")
    needed = step * (rows - 1) + row_bytes
    if len(data) < needed:
        raise FrameError(f"the data has {len(data)} bytes, but {rows} rows of step {step} take {needed}")
    return np.ndarray((rows, columns), item, data, strides=(step, item.itemsize))


def _check_size(width: int, height: int) -> None:
    if min(width, height) < MIN_IMAGE_SIDE or max(width, height) > MAX_IMAGE_SIDE:
        raise FrameError(
            f"the image is {width}x{height}, but a side must be {MIN_IMAGE_SIDE} to {MAX_IMAGE_SIDE} pixels"
        )


def _convert(pixels: Image, code: int) -> Image:
    return np.asarray(cv2.cvtColor(pixels, code), np.uint8)


def _to_8_bits(pixels: NDArray[Any], *, stretch: bool) -> Image:
    """Thermal and 12-bit cameras use little of the 16-bit range, so grey is stretched over what it uses."""
    pixels = np.ascontiguousarray(pixels, np.uint16)
    if not stretch:
        return np.asarray(cv2.convertScaleAbs(pixels, alpha=1 / 257), np.uint8)
    # Percentiles, so that a few dead pixels do not set the range.
    low, high = map(float, np.percentile(thumbnail(pixels), (0.1, 99.9)))
    gain = 255 / max(high - low, MIN_GREY_SPAN)
    offset = 127.5 - gain * (low + high) / 2
    return np.asarray(cv2.addWeighted(pixels, gain, pixels, 0, offset, dtype=cv2.CV_8U), np.uint8)


def thumbnail(pixels: NDArray[Any], side: int = 64) -> NDArray[Any]:
    """A view of evenly spaced pixels, `side` to twice that many each way."""
    return pixels[:: max(pixels.shape[0] // side, 1), :: max(pixels.shape[1] // side, 1)]


def _claimed_size(data: memoryview) -> tuple[int, int]:
    """Width and height from the header, so that a false claim is refused before memory is taken for it."""
    if data[:8] == _PNG_SIGNATURE:
        width, height = struct.unpack_from(">II", data, 16)
        return width, height
    if data[:2] != _JPEG_SIGNATURE:
        raise FrameError("the compressed image is neither JPEG nor PNG")
    position = 2
    for _ in range(_MAX_JPEG_SEGMENTS):
        marker = _JPEG_MARKER.search(data, position)
        if marker is None:
            break
        position = marker.end()
        if data[position - 1] in _JPEG_FRAME_HEADERS:
            height, width = struct.unpack_from(">HH", data, position + 3)
            # OpenCV would fill the missing rows with grey and call that success.
            if not (_JPEG_END.search(data, len(data) - 2) or _JPEG_END.search(data, position)):
                raise FrameError("the JPEG is cut short")
            return width, height
        position += struct.unpack_from(">H", data, position)[0]
    raise FrameError("the JPEG has no frame header")
