import json
import shutil

import cv2
import numpy as np
import pytest
from offline_parts import DATA, QUICK, command, needs_data, write_bag, write_sequence

from rm_tracker_ros.offline.evaluation import runs
from rm_tracker_ros.offline.evaluation.measures import Claims, Score, calibration, summarise
from rm_tracker_ros.offline.evaluation.sequence import Sequence
from rm_tracker_ros.offline.recordings import ImageFiles


@pytest.fixture
def dataset(tmp_path):
    write_sequence(tmp_path / "data/yard/short", 10)
    write_sequence(tmp_path / "data/hall/long", 20)
    table = "suite\tsequence\tattributes\tsplit\nyard\tshort\tSV,OCC\ttune\nhall\tlong\tSV\tcheck\n"
    (tmp_path / "data/sequences.tsv").write_text(table)
    return tmp_path / "data"


@pytest.fixture
def evaluate(tmp_path):
    def run(dataset, *options, code=0):
        assert command("eval", dataset, "--jobs", 1, "--out", tmp_path / "out", *QUICK, *options) == code
        return json.loads((tmp_path / "out/scores.json").read_text()) if code < 2 else None

    return run


def test_the_measures_on_a_track_worked_on_paper():
    on, off, absent = [0, 0, 10, 10], [50, 0, 10, 10], [np.nan] * 4
    sequence = Sequence("", "", ImageFiles((), fps=10), np.array([on, on, on, absent, absent, on, on, on]))
    boxes = np.array([on, [0, 0, 10, 5], off, on, on, on, on, off], float)
    claims = Claims(
        np.array([1, 1, 1, 1, 1, 0, 1, 0], bool), np.array([1, 0.9, 0.9, 0.9, 0.9, 0.2, 0.9, 0.2])
    )
    score = Score(sequence, boxes, claims)
    expected = {"auc": 100 * 70 / 126, "precision": 400 / 6, "wrong": 50, "longest_wrong": 0.3, "found": 50}
    assert summarise([score]) == pytest.approx(expected)
    assert [(row["frames"], row["on_target"]) for row in calibration([score])] == [(2, 50), (5, 40)]


def test_parallel_jobs_give_the_scores_of_one(dataset, evaluate, tmp_path):
    alone = evaluate(dataset, "--plot", "--fail-under", "70", "--fail-over", "wrong=0")
    assert cv2.imread(str(tmp_path / "out/hall.png")).std() > 10
    shutil.rmtree(tmp_path / "out")
    assert evaluate(dataset, "--jobs", 2) == alone
    assert [(row["suite"], row["frames"]) for row in alone["suite"]] == [
        ("hall", 20),
        ("yard", 10),
        ("all", 30),
    ]
    assert [row["attribute"] for row in alone["attribute"]] == ["SV", "OCC", "SV"]


@pytest.mark.parametrize("choice", [("--split", "tune"), ("--suite", "yard"), ("--sequence", "SH*")])
def test_filters(dataset, evaluate, still, choice):
    assert [row["sequence"] for row in evaluate(dataset, *choice)["sequence"]] == ["short"]


def test_a_run_resumes_only_what_the_same_code_and_settings_made_of_the_same_input(
    dataset, evaluate, still, monkeypatch, tmp_path
):
    tracked, track = [], runs._track
    monkeypatch.setattr(runs, "_track", lambda run, each: tracked.append(each.name) or track(run, each))

    def tracks(*options):
        tracked.clear()
        evaluate(dataset, *options)
        return tracked

    assert tracks("--suite", "yard") == ["short"]
    assert tracks() == ["long"]
    assert tracks() == []
    next(tmp_path.glob("out/*/hall/long.done")).unlink()  # as an interruption leaves it
    assert tracks() == ["long"]
    write_sequence(dataset / "yard/short", 11)
    assert tracks() == ["short"]
    assert tracks("--lost-timeout", "2") == ["long", "short"]
    for name in ("_code", "_loaded_code"):
        monkeypatch.setattr(runs, name, lambda: "edited")
    assert tracks() == ["long", "short"]


def test_the_ablation_runs_the_papers_four_trackers(dataset, still, tmp_path):
    assert command("eval", dataset, "--ablation", "--jobs", 1, "--out", tmp_path) == 0
    assert [(each.preset, each.gate, each.frozen_memory) for each in still] == [
        ("paper", gate, frozen) for frozen in (False, True) for gate in (False, True)
    ]


@pytest.mark.parametrize(
    ("bar", "code"),
    [("--fail-under=5", 0), ("--fail-under=90", 1), ("--fail-over=wrong=100%", 0), ("--fail-under=eao=1", 2)],
)
def test_bars_set_the_exit_code(dataset, evaluate, still, bar, code):
    evaluate(dataset, bar, code=code)


def test_a_bag_beside_its_boxes_is_a_sequence(dataset, evaluate):
    (dataset / "yard/short/video.avi").unlink()
    write_bag(dataset / "yard/short/run", 10)
    assert evaluate(dataset / "yard/short")["suite"][0]["auc"] > 70


@pytest.mark.parametrize("lines", [9, 11])
def test_a_frame_count_that_disagrees_with_the_boxes_is_named(dataset, evaluate, still, caplog, lines):
    (dataset / "yard/short/groundtruth_rect.txt").write_text("61,41,32,40\n" * lines)
    evaluate(dataset, code=2)
    assert f"short has 10 frames but {lines} boxes" in caplog.text


def test_another_trackers_files_are_scored_only_where_they_are_whole(dataset, evaluate, caplog, tmp_path):
    (tmp_path / "Oracle").mkdir()
    shutil.copy(dataset / "yard/short/groundtruth_rect.txt", tmp_path / "Oracle/Short.txt")
    (row,) = evaluate(dataset, "--compare", tmp_path / "Oracle", "--compare-only")["suite"]
    assert (row["suite"], row["tracker"], row["auc"]) == ("yard", "Oracle", pytest.approx(2000 / 21))
    assert "lacks long" in caplog.text


@needs_data
def test_the_published_trackers_get_their_published_scores(evaluate):
    scores = {(row["tracker"], row["suite"]): row["auc"] for row in evaluate(DATA, "--compare-only")["suite"]}
    published = {
        ("SiamRPN++", "otb"): 70.7,
        ("ECO", "otb"): 69.4,
        ("ECO-HC", "otb"): 62.7,
        ("ECO-HC", "uav"): 48.5,
        ("ARCF", "uav"): 53.2,
        ("pytracking-ECO", "otb"): 66.3,
        ("pytracking-ECO", "uav"): 60.7,
    }
    assert {key: scores[key] for key in published} == pytest.approx(published, abs=0.1)


@needs_data
@pytest.mark.parametrize(("suite", "measure", "floor"), [("OTB", "auc", 50), ("VOT2016", "accuracy", 20)])
def test_real_sequences_run_in_their_own_layouts(evaluate, suite, measure, floor):
    assert evaluate(DATA / "native" / suite)["suite"][0][measure] > floor
