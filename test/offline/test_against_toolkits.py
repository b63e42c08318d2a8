"""Small copies of the benchmarks' layouts, scored by us and by got10k and vot-toolkit."""

import json
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from offline_parts import command

from rm_tracker_ros.offline.evaluation.datasets import OTB_2013, load_dataset
from rm_tracker_ros.offline.evaluation.regions import region_box, region_overlap

pytest.importorskip("got10k")
pytest.importorskip("vot")

from got10k import datasets, experiments
from vot.analysis import supervised
from vot.dataset.common import read_sequence_legacy
from vot.experiment.multirun import SupervisedExperiment
from vot.region import Polygon, Rectangle, calculate_overlap
from vot.tracker import ObjectStatus, OnlineTrackerRuntime
from vot.utilities.data import Grid
from vot.workspace.storage import LocalStorage

JPEG = cv2.imencode(".jpg", np.zeros((48, 64, 3), np.uint8))[1].tobytes()


def write_images(folder, numbers, digits=4):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        (folder / f"{number:0{digits}d}.jpg").write_bytes(JPEG)


def write_truth(path, count, delimiter=",", absent=slice(0)):
    boxes = np.round(np.random.default_rng(count).normal([20, 15, 18, 14], [9, 9, 2, 2], (count, 4)))
    boxes[0] = 20, 15, 18, 14
    boxes[absent] = np.nan
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, boxes, "%g", delimiter)


def make_otb(root):
    for name, images, boxes in [
        ("David", range(1, 771), 471),
        ("Diving", range(1, 232), 215),
        ("Football1", range(1, 82), 74),
        ("Freeman3", range(1, 475), 460),
        ("Freeman4", range(1, 298), 283),
        ("BlurCar1", range(247, 270), 23),
    ]:
        write_images(root / name / "img", images)
        write_truth(root / name / "groundtruth_rect.txt", boxes, "\t" if boxes % 2 else ",")
    for name in ("Jogging", "Skating2", "Human4"):
        write_images(root / name / "img", range(1, 21))
        write_truth(root / name / "groundtruth_rect.2.txt", 20, " ")
        (root / name / "groundtruth_rect.1.txt").write_text("" if name == "Human4" else "5,5,9,9\n" * 20)


def make_temple_color(root):
    for name, first, last in [("Ball_ce1", 1, 30), ("David", 300, 340)]:
        write_images(root / name / "img", range(1, last + 5))
        write_truth(root / name / f"{name}_gt.txt", last - first + 1)
        (root / name / f"{name}_frames.txt").write_text(f"{first},{last}")
        (root / name / f"{name}_att.txt").write_text("SV\nOCC\n")


def uav_parts():
    return json.loads(Path(datasets.__file__).with_name("uav123.json").read_text())["UAV123"]


def make_uav(root, names=("truck4_1", "truck4_2", "bird1_2", "wakeboard7")):
    for name in names:
        part = uav_parts()[name]
        frames = range(part["start_frame"], part["end_frame"] + 1)
        write_images(root / "data_seq/UAV123" / part["folder_name"], frames, 6)
        write_truth(root / f"anno/UAV123/{name}.txt", len(frames), absent=slice(20, 50))
    for name in ("ReadMe.txt", "configSeqs.m"):  # got10k counts the files here
        (root / name).touch()


@pytest.mark.parametrize(
    ("make", "experiment", "options"),
    [
        (make_otb, lambda root, **paths: experiments.ExperimentOTB(root, 2015, **paths), []),
        (make_otb, lambda root, **paths: experiments.ExperimentOTB(root, 2013, **paths), ["--otb-2013"]),
        (make_temple_color, experiments.ExperimentTColor128, []),
        (make_uav, experiments.ExperimentUAV123, []),
    ],
    ids=["OTB-2015", "OTB-2013", "Temple-Color-128", "UAV123"],
)
def test_frames_and_scores_equal_got10ks(tmp_path, monkeypatch, still, make, experiment, options):
    for dataset in (datasets.OTB, datasets.TColor128):
        monkeypatch.setattr(dataset, "_download", lambda *_: None)
    monkeypatch.setattr(experiments.ExperimentOTB, "plot_curves", lambda *_: None)
    make(root := tmp_path / "benchmark")
    toolkit = experiment(
        str(root), result_dir=str(tmp_path / "results"), report_dir=str(tmp_path / "reports")
    )
    assert command("eval", root, "--jobs", 1, "--out", tmp_path / "ours", *options) == 0

    ours = {sequence.name: sequence for sequence in load_dataset(root)}
    for name in toolkit.dataset.seq_names:
        assert list(map(str, ours[name].recording.files)) == toolkit.dataset[name][0]
    Path(toolkit.result_dir).mkdir(parents=True)
    Path(toolkit.result_dir, "still").symlink_to(next(tmp_path.glob("ours/follow-*/benchmark")))
    expected = toolkit.report(["still"])["still"]
    scores = json.loads((tmp_path / "ours/scores.json").read_text())
    assert sorted(row["sequence"] for row in scores["sequence"]) == sorted(expected["seq_wise"])
    for row in scores["sequence"] + scores["suite"]:
        theirs = expected["seq_wise"][row["sequence"]] if "sequence" in row else expected["overall"]
        assert row["auc"] == pytest.approx(100 * theirs["success_score"], abs=1e-9)
        assert row["precision"] == pytest.approx(100 * theirs["precision_score"], abs=1e-9)


def test_the_otb_2013_sequences_are_got10ks():
    versions = datasets.OTB._OTB__version_dict
    assert sorted(filter(OTB_2013.fullmatch, versions[2015])) == sorted(versions[2013])


def test_every_uav123_sequence_spans_got10ks_frames(tmp_path, monkeypatch):
    (tmp_path / "anno/UAV123").mkdir(parents=True)
    parts = {name: (p["folder_name"], p["start_frame"], p["end_frame"]) for name, p in uav_parts().items()}
    for name, (_, first, last) in parts.items():
        (tmp_path / f"anno/UAV123/{name}.txt").write_text("1,1,9,9\n" * (last - first + 1))
    spans = "rm_tracker_ros.offline.evaluation.datasets._numbered_images"
    monkeypatch.setattr(spans, lambda folder, first, last: (folder.name, first, last))
    assert {sequence.name: sequence.recording for sequence in load_dataset(tmp_path)} == parts


def polygon(corners):
    return Polygon(np.reshape(corners, (4, 2)).tolist())


def test_overlap_equals_the_vot_toolkits():
    rng = np.random.default_rng(0)
    for _ in range(400):
        corners = cv2.boxPoints((rng.uniform(0, 60, 2), rng.uniform(6, 40, 2), max(rng.uniform(-20, 90), 0)))
        box = np.append(rng.uniform(-10, 40, 2), rng.uniform(12, 40, 2))
        expected = calculate_overlap(Rectangle(*box), polygon(corners), (64, 48))
        ours = region_overlap(box, corners.ravel().astype(float), 64, 48)
        assert ours == pytest.approx(expected, abs=0.003)  # a pixel, where an edge meets a corner exactly
        assert (ours > 0) == (expected > 0)


class StillRuntime(OnlineTrackerRuntime):
    def initialize(self, frame, new):
        self.box = Rectangle(*region_box(np.ravel(new.region.points())))
        return self.update(frame)

    def update(self, frame):
        return ObjectStatus(self.box, {}), 0.0

    stop = restart = lambda self: None


def test_vot_resets_and_scores_equal_the_toolkits(tmp_path, monkeypatch, still):
    root = tmp_path / "vot2016"
    for name, count, period in [
        ("calm", 400, 4000),
        ("restless", 150, 40),
        ("slow", 330, 420),
        ("end", 13, 40),
    ]:
        write_images(root / name, range(1, count + 1), 8)
        centres = [(32 + 21 * np.sin(2 * np.pi * index / period), 24.2) for index in range(count)]
        corners = [cv2.boxPoints((centre, (13, 17), 10 + n / 9)).ravel() for n, centre in enumerate(centres)]
        np.savetxt(root / name / "groundtruth.txt", corners, "%.2f", ",")
    assert command("eval", root, "--jobs", 1, "--plot", "--out", tmp_path / "ours") == 0

    experiment = SupervisedExperiment("baseline", LocalStorage(str(tmp_path / "theirs")), skip_initialize=5)
    tracker = SimpleNamespace(
        reference="still", storage=None, runtime=lambda: nullcontext(StillRuntime(None))
    )
    sequences = [read_sequence_legacy(str(folder)) for folder in sorted(root.iterdir())]
    each = Grid(len(sequences), 1)
    for index, sequence in enumerate(sequences):
        experiment.execute(tracker, sequence)
        each[index, 0] = supervised.AccuracyRobustness().subcompute(experiment, tracker, sequence, [])
        theirs = [
            getattr(region, "code", None) for region in experiment.gather(tracker, sequence)[0].regions()
        ]
        lines = next(tmp_path.glob(f"ours/follow-*/vot2016/{sequence.name}.txt")).read_text().split()
        assert [int(line) if line.isdecimal() else None for line in lines] == theirs
    accuracy, robustness, *_ = supervised.AverageAccuracyRobustness().aggregate(tracker, sequences, each)
    (curve,) = supervised.EAOCurve().subcompute(experiment, tracker, sequences, [])
    eao = supervised.EAOScore(low=108, high=371).compute(experiment, [], [], [Grid.scalar((curve,))])[0, 0][0]

    (row,) = json.loads((tmp_path / "ours/scores.json").read_text())["suite"]
    assert row["failures"] > 5
    assert row["robustness"] == pytest.approx(robustness)
    assert row["accuracy"] == pytest.approx(100 * accuracy, abs=0.01)
    assert row["eao"] == pytest.approx(100 * eao, abs=0.01)
