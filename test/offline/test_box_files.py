import numpy as np
import pytest

from rm_tracker_ros.offline.boxes import parse_box, read_boxes

EXPECTED = [[9, 19.5, 30, 40], [np.nan] * 4, [10, 21, 30, 40]]


@pytest.mark.parametrize(
    "text",
    [
        "10,20.5,30,40\nNaN,NaN,NaN,NaN\n11,22,30,40\n",
        "10\t20.5\t30\t40\r\nnan\tnan\tnan\tnan\r\n11\t22\t30\t40",
        "\ufeff10 20.5  30 40\nNaN\n 11, 22, 30, 40 \n\n \n",
        "10,20.5,30,40\r\r\nNaN,NaN,NaN,NaN\r\r\n11,22,30,40\r\r\n",
        "x;y;w;h\n10;20.5;30;40;\n0;0;0;0;\n11;22;30;40;\n;;;\n",
        '"10","20.5","30","40"\r"NaN","NaN","NaN","NaN"\r"11","22","30","40"\r',
        "# my boxes\n[1e1, 20.5, 30, 40]\n[-1, -1, -1, -1]\n[11, 22, 30, 40]\n",
    ],
)
def test_files_as_people_write_them_read_alike(tmp_path, text):
    (tmp_path / "boxes.txt").write_bytes(text.encode())
    np.testing.assert_array_equal(read_boxes(tmp_path / "boxes.txt"), EXPECTED)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"1,2,3,4\n1,2,3\n", "line 2 has 3 numbers"),
        (b"1,2,,3,4\n", "line 1: .* not a list of numbers"),
        (b"1,5;2,5;3;4\n", "decimals with a point"),
        (b"x1,y1,x2,y2\n1,2,3,4\n", "line 1"),
        ("1,2,3,4\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(tmp_path, data, cause):
    (tmp_path / "boxes.txt").write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        read_boxes(tmp_path / "boxes.txt")


@pytest.mark.parametrize(
    "text",
    ["-1,2.5,3,4", " -1 2.5\t3 4\r\n", "(-1, 2.5, 3, 4)", "[-1;2.5;3;4]", "\N{MINUS SIGN}1, 2.5,\xa03, 4"],
)
def test_typed_boxes_read_alike(text):
    assert parse_box(text) == (-1, 2.5, 3, 4)
