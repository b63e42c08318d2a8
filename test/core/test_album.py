import numpy as np
import pytest
import torch
from core_scenes import HOME, moved, scene

from rm_tracker_ros.core import PRESETS
from rm_tracker_ros.core.album import OWN, PROVEN, RECENT, Album
from rm_tracker_ros.core.features import Features
from rm_tracker_ros.core.portraits import SLOTS, Portrait, Portraits
from rm_tracker_ros.core.steps import Runtime
from rm_tracker_ros.core.trunks import build_trunk
from rm_tracker_ros.core.weights import load_weights

ELSEWHERE = moved(HOME, 170, 80)


@pytest.fixture(scope="module", params=["follow", "handcrafted"])
def portraits(request):
    preset, cpu = PRESETS[request.param], torch.device("cpu")
    trunk = preset.trunk and build_trunk(preset.trunk, load_weights(preset.trunk).tensors, cpu)
    runtime = Runtime(cpu, 1, request.param)
    runtime.backend = "eager"
    return Portraits(Features(preset.patch, trunk, cpu), runtime)


def portrait(portraits, seed, box=HOME):
    """Of the sprite with this seed. The target's is 1."""
    return portraits.take(portraits.close_up(scene(None, [(seed, box)]), box))


@pytest.fixture
def album(portraits):
    album = Album(portraits, portraits.close_up(scene(HOME), HOME))
    for seed in (2, 3, 4):
        album.keep_other(portrait(portraits, seed))
    return album


def test_the_target_leads_on_another_background_and_a_known_other_lags(portraits, album):
    assert album.match(portrait(portraits, 1, ELSEWHERE)).lead > 0.2
    assert album.match(portrait(portraits, 3, ELSEWHERE)).lead < -0.2


def test_a_loose_or_mirrored_view_of_the_target_still_leads(portraits, album):
    loose = portraits.close_up(scene(ELSEWHERE), moved(ELSEWHERE, 4, -5, 1.25))
    assert album.match(portraits.take(loose)).lead > 0.05
    assert album.match(portraits.take(loose[:, ::-1])).lead > 0.05


def test_a_new_portrait_cannot_vouch_for_itself_until_the_track_has_gone_on(portraits, album):
    occluder = portrait(portraits, 9)
    before = album.match(occluder)
    album.keep_target(occluder)
    assert album.match(portrait(portraits, 9)) == before
    album.age(RECENT)
    match = album.match(portrait(portraits, 9))
    assert match.lead == before.lead < 0.5 < match.recent_lead
    album.age(PROVEN)
    assert album.match(portrait(portraits, 9)).lead > 0.5


def test_a_full_album_keeps_the_first_portrait_and_the_rare_ones(portraits, album):
    album.keep_target(portrait(portraits, 8))
    for step in range(2 * SLOTS):
        album.age(PROVEN)
        keep, seed = (album.keep_target, 9) if step < 2 * OWN else (album.keep_other, 5)
        keep(portrait(portraits, seed, moved(HOME, step / 10)))
    assert min(album.match(portrait(portraits, seed)).lead for seed in (1, 8, 9)) > 0.5
    assert max(album.match(portrait(portraits, seed)).lead for seed in (2, 3, 4, 5)) < -0.5


def test_what_is_far_from_everything_has_no_recent_lead(portraits, album):
    cells = 36
    cosines = np.where(np.arange(SLOTS)[:, None] < OWN, 0.55, 0.4).repeat(cells, 1)
    match = album.match(
        Portrait(portrait(portraits, 9).close_up, np.full(cells, 1 / cells), cosines, cosines)
    )
    assert match.recent_lead < 0 < match.lead


def test_a_darker_copy_of_the_target_has_a_shade_gap_until_it_is_kept(portraits, album):
    picture, (x, y, w, h) = scene(HOME), map(int, HOME)
    picture[y : y + h, x : x + w] //= 3
    darker = portraits.take(portraits.close_up(picture, HOME))
    assert album.match(darker).shade_gap > 0.3
    album.keep_target(darker)
    album.age(RECENT)
    assert album.match(darker).shade_gap == 0


def test_a_blank_box_has_finite_weights(portraits, album):
    blank = portraits.take(portraits.close_up(np.zeros((60, 80), np.uint8), HOME))
    assert blank.weights.sum() == pytest.approx(1)
    assert np.isfinite(album.match(blank)).all()
