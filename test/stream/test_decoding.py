import array
import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stream_parts import image_message

from rm_tracker_ros.stream import ENCODINGS, FrameError, decode_compressed, decode_image

ROWS, COLUMNS = np.mgrid[:24, :32]
BGR = np.dstack([200 - 2 * COLUMNS, 90 + 2 * ROWS, 30 + COLUMNS + ROWS]).astype(np.uint8)
GREY = BGR[:, :, 2]
JPEG, PNG = (cv2.imencode(extension, BGR)[1].tobytes() for extension in (".jpg", ".png"))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def ordered(letters):
    return np.dstack([BGR[:, :, "bgr".index(c)] if c != "a" else np.full_like(GREY, 7) for c in letters])


def mosaic(pattern):
    channel = np.array(["bgr".index(letter) for letter in pattern]).reshape(2, 2)
    return BGR[ROWS, COLUMNS, channel[ROWS % 2, COLUMNS % 2]]


def yuv():
    """BT.601, studio range."""
    blue, green, red = BGR.transpose(2, 0, 1) / 255
    y = 16 + 65.481 * red + 128.553 * green + 24.966 * blue
    u = 128 - 37.797 * red - 74.203 * green + 112 * blue
    v = 128 + 112 * red - 93.786 * green - 18.214 * blue
    return (plane.round().astype(np.uint8) for plane in (y, u, v))


def samples():
    y, u, v = yuv()
    chroma = np.where(COLUMNS % 2, v, u)
    colour = {name: ordered(name) for name in ("bgr", "rgb", "bgra", "rgba")}
    colour |= {f"bayer_{name}": mosaic(name) for name in ("rggb", "bggr", "gbrg", "grbg")}
    return {
        **{f"{name}8": pixels for name, pixels in colour.items()},
        **{f"{name}16": pixels.astype(np.uint16) * 256 + 128 for name, pixels in colour.items()},
        **dict.fromkeys(("mono8", "8UC1"), GREY),
        **dict.fromkeys(("mono16", "16UC1"), GREY.astype(np.uint16) * 3 + 7900),
        **dict.fromkeys(("yuyv", "yuv422_yuy2"), np.dstack([y, chroma])),
        **dict.fromkeys(("uyvy", "yuv422"), np.dstack([chroma, y])),
        "8UC3": BGR,
        "8UC4": ordered("bgra"),
        "nv12": np.vstack([y, chroma[::2]]),
        "nv21": np.vstack([y, np.where(COLUMNS % 2, u, v)[::2]]),
    }


SAMPLES = samples()


def message(encoding, **fields):
    return image_message(SAMPLES[encoding], encoding, **{"height": 24} | fields)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_picture(encoding):
    image = decode_image(message(encoding))
    assert image.dtype == np.uint8
    if encoding in ("mono16", "16UC1"):
        assert np.ptp(image) == 255
        assert np.corrcoef(image.ravel(), GREY.ravel())[0, 1] > 0.999
    elif image.ndim == 2:
        assert np.array_equal(image, GREY)
    else:
        exact = encoding in ("bgr8", "rgb8", "bgra8", "rgba8", "8UC3", "8UC4")
        tolerance = 0 if exact else 6  # colour is subsampled
        assert np.abs(image.astype(int) - BGR)[1:-1, 1:-1].max() <= tolerance


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_row_padding_and_byte_order_change_no_pixel(encoding):
    plain = decode_image(message(encoding))
    for padding in (0, 1, 2, 3, 16, 61):
        for big_endian in (False, True):
            image = decode_image(message(encoding, padding=padding, big_endian=big_endian))
            assert np.array_equal(image, plain), (padding, big_endian)


@pytest.mark.parametrize("encoding", ["bgr8", "rgb8", "mono8"])
def test_it_agrees_with_cv_bridge(encoding):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    sent = bridge.cv2_to_imgmsg(SAMPLES[encoding], encoding)
    assert np.array_equal(decode_image(sent), bridge.imgmsg_to_cv2(sent, encoding.replace("rgb", "bgr")))


def test_nv12_whose_step_counts_the_colour_plane():
    assert np.array_equal(decode_image(message("nv12", step=48)), decode_image(message("nv12")))


@pytest.mark.parametrize(
    "container", [lambda data: array.array("B", data), lambda data: np.array([*data], "u1")]
)
def test_bgr_is_viewed_in_place(container):
    data = container(message("bgr8", padding=5).data)
    image = decode_image(message("bgr8", padding=5, data=data))
    assert np.shares_memory(image, np.frombuffer(data, np.uint8))


def test_thermal_contrast_survives_dead_pixels():
    thermal = np.full((480, 640), 8000, np.uint16)
    thermal[100:160, 100:130] = 8100
    thermal[0, 0], thermal[7, 10] = 0, 65535
    image = decode_image(image_message(thermal, "mono16"))
    assert int(image[120, 110]) - int(image[300, 300]) > 200


@pytest.mark.parametrize(
    ("encoding", "fields", "cause"),
    [
        ("bgr8", {"step": 95}, "step is 95"),
        ("bgr8", {"data": bytes(100)}, "100 bytes"),
        ("bgr8", {"width": 0, "height": 0}, "0x0"),
        ("bgr8", {"width": 2**31, "height": 2**31, "step": 2**32 - 1}, "8192"),
        ("yuyv", {"width": 31}, "even width"),
        ("nv12", {"height": 23}, "even width and height"),
        ("nv12", {"data": bytes(24 * 32)}, "768 bytes"),
    ],
)
def test_a_broken_frame_names_its_fault(encoding, fields, cause):
    with pytest.raises(FrameError, match=cause):
        decode_image(message(encoding, **fields))


def test_an_unknown_encoding_is_named():
    with pytest.raises(FrameError, match="'64FC2' is not one of mono8"):
        decode_image(image_message(GREY, "64FC2"))


def test_compressed_images_are_told_by_their_bytes():
    assert np.array_equal(decode_compressed(PNG), BGR)
    assert np.array_equal(decode_compressed(cv2.imencode(".png", ordered("bgra"))[1].ravel()), BGR)
    assert np.array_equal(decode_compressed(cv2.imencode(".png", GREY)[1].ravel()), GREY)
    thermal = cv2.imencode(".png", SAMPLES["mono16"])[1].ravel()
    assert np.array_equal(decode_compressed(thermal), decode_image(message("mono16")))
    progressive = cv2.imencode(".jpg", BGR, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1])[1].ravel()
    for jpeg in (JPEG, array.array("B", JPEG), JPEG + bytes(100), progressive):
        assert np.abs(decode_compressed(jpeg).astype(int) - BGR).mean() < 2


def test_exif_rotation_is_ignored():
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"
    rotated = JPEG[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + JPEG[2:]
    assert decode_compressed(rotated).shape == BGR.shape


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "neither JPEG nor PNG"),
        (b"\0\0\0\x01h264", "neither JPEG nor PNG"),
        (JPEG[:-40], "cut short"),
        (JPEG[:30], "no frame header"),
        (PNG[:18], "inside its header"),
        (PNG[:60], "corrupt"),
    ],
    ids=range(6),
)
def test_a_broken_compressed_image_names_its_fault(data, cause):
    with pytest.raises(FrameError, match=cause):
        decode_compressed(data)


def test_a_header_that_claims_a_huge_size_is_refused_before_decoding():
    at = JPEG.index(b"\xff\xc0") + 5
    jpeg = JPEG[:at] + struct.pack(">HH", 30000, 30000) + JPEG[at + 4 :]
    chunk = b"IHDR" + struct.pack(">II", 30000, 30000) + PNG[24:29]
    png = PNG[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + PNG[33:]
    tracemalloc.start()
    for data in (jpeg, png):
        with pytest.raises(FrameError, match="30000x30000"):
            decode_compressed(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20


def check_image_or_refusal(decode, source):
    try:
        image = decode(source)
    except FrameError:
        return
    assert image.dtype == np.uint8
    assert image.shape[2:] in ((), (3,))
    assert min(image.shape[:2]) >= 4


sides = st.integers(0, 10) | st.integers(0, 2**32 - 1)


@seeded
@given(st.sampled_from(ENCODINGS), sides, sides, st.integers(0, 90) | sides, st.binary(), st.booleans())
def test_any_raw_message_is_an_image_or_a_refusal(encoding, width, height, step, data, big_endian):
    fields = {"width": width, "height": height, "step": step, "data": data * 200, "is_bigendian": big_endian}
    check_image_or_refusal(decode_image, message(encoding, **fields))


@seeded
@given(st.sampled_from([JPEG, PNG]), st.integers(0, 700), st.integers(0, 700), st.binary(max_size=8))
def test_any_damaged_file_is_an_image_or_a_refusal(data, at, cut, junk):
    check_image_or_refusal(decode_compressed, data[:at] + junk + data[at + cut :])
