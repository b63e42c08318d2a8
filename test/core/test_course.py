import pytest

from rm_tracker_ros.core import Box
from rm_tracker_ros.core.course import Chase, Course


def at(x):
    return Box(x, 0, 20, 20)


@pytest.fixture
def course():
    """Half a size a frame, up to x = 100."""
    course = Course(at(0))
    for x in range(10, 101, 10):
        course.advance(0.1)
        course.extend_to(at(x))
    return course


def test_going_on_or_stopping_is_no_leap_but_turning_back_is(course):
    course.advance(0.2)
    assert [course.leap_to(at(x)) for x in (120, 100, 80)] == pytest.approx([0, 0, 1], abs=0.01)
    assert course.distance_to(at(120)) == pytest.approx(1)


def test_a_course_is_not_continued_for_long(course):
    course.advance(2.0)
    assert course.leap_to(at(300)) > 8


def test_a_repeated_stamp_gives_no_endless_speed(course):
    course.extend_to(at(110))
    course.advance(0.1)
    assert course.leap_to(at(115)) < 0.01


def test_a_chase_looks_ahead_from_the_second_sighting_until_a_miss():
    chase, aims = Chase(), []
    for candidate in (at(0), at(40), None, at(200)):
        chase.follow(candidate)
        aims.append(chase.ahead_of(at(40)))
    assert aims == [at(40), at(60), at(40), at(40)]
