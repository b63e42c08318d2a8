from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from offline_parts import DATA, command, needs_data, write_sequence

from rm_tracker_ros.offline.evaluation.absences import make_absences
from rm_tracker_ros.offline.evaluation.datasets import load_dataset
from rm_tracker_ros.offline.evaluation.measures import Claims, Score, summarise_absences
from rm_tracker_ros.offline.evaluation.sequence import Sequence
from rm_tracker_ros.stream import Frame

TRUTH = np.array([[150 + round(40 * np.sin(n / 20)), 100 + n // 10, 20, 24] for n in range(200)], float)


@dataclass(frozen=True)
class RedSquare:
    """Only the target is red, so its pixels can be counted. It is grey at first, or a board might be red."""

    fps: float = 10.0

    def frames(self, start=0):
        for index, (x, y, w, h) in list(enumerate(TRUTH.astype(int)))[start:]:
            image = np.full((240, 320, 3), 100, np.uint8)
            image[y : y + h, x : x + w] = (0, 0, 255) if index else 100
            yield Frame.from_image(image, index * 10**8)


def cases(seed):
    return make_absences([Sequence("made", "group", RedSquare(), TRUTH)], seed)


@pytest.mark.parametrize("seed", range(4))
def test_the_pixels_agree_with_the_truth(seed):
    assert [case.absence.kind for case in cases(seed)] == ["pan", "cover", "blackout", "gone", "gone"]
    for case in cases(seed):
        assert 1.0 <= np.isnan(case.truth[:, 0]).sum() / 10 <= 11.0
        for index, ((image, stamp), box) in enumerate(zip(case.pictures(), case.truth, strict=True)):
            red = image[..., 2] > 150
            if np.isnan(box[0]):
                assert not red.any()
            elif stamp and (index <= case.absence.leaves or index >= (case.absence.returns or np.inf)):
                x, y, w, h = box.astype(int)
                assert red.sum() == red[y : y + h, x : x + w].sum() == w * h


def test_the_seed_decides_the_cases():
    assert [case.recording for case in cases(0)] == [case.recording for case in cases(0)]
    assert [case.recording for case in cases(0)] != [case.recording for case in cases(1)]


def test_a_sequence_with_unmarked_occlusions_gives_no_cases():
    assert make_absences([Sequence("made", "hidden", RedSquare(), TRUTH, ("OCC",))]) == []


@pytest.mark.parametrize(("late", "reacquired"), [(10, 100), (11, 0)])
@pytest.mark.parametrize(("slow", "taken"), [(3, 0), (4, 1)])
def test_late_returns_and_slow_losses_are_counted(late, reacquired, slow, taken):
    blackout, gone = cases(0)[2:4]
    scores = []
    for case in (blackout, gone):
        tracking = np.arange(len(case.truth)) <= case.absence.leaves + slow
        if case is blackout:
            tracking[case.absence.returns + late :] = True
        scores.append(Score(case, np.nan_to_num(case.truth), Claims(tracking, tracking * 1.0)))
    summary = summarise_absences(scores)
    assert (summary["held"], summary["reacquired"], summary["taken"]) == (100, reacquired, taken)
    assert summary["absent_tracking"] == pytest.approx(100 * slow / np.isnan(blackout.truth[:, 0]).sum())


def test_a_tracker_that_never_admits_a_loss_fails_the_command(tmp_path, still, caplog):
    options = "--absences", "--jobs", 1, "--out", tmp_path / "out", "--fail-over", "absent_tracking=1"
    assert command("eval", write_sequence(tmp_path / "walk", 90, fps=10), *options) == 1
    assert "absent_tracking is 100.00" in caplog.text


@needs_data
def test_the_real_sequences_give_enough_cases_of_each_kind_in_both_splits():
    made = make_absences(load_dataset(DATA))
    kinds = Counter(case.absence.kind for case in made)
    assert kinds["gone"] >= 10
    assert len(made) - kinds["gone"] >= 60
    assert len({(case.absence.kind, case.split) for case in made}) == 8
    exits = {case.name.split("-")[3] for case in made if "-pan-" in case.name}
    assert exits == {"left", "right", "top", "bottom"}
