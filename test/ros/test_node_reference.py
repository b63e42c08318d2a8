"""What is written about the node elsewhere agrees with the node."""

import json
import re
from pathlib import Path

import pytest
import yaml
from ament_index_python import get_package_share_path
from rcl_interfaces.srv import DescribeParameters, ListParameters

from rm_tracker_ros.ros.parameters import RULES

ROOT = Path(__file__).resolve().parents[2]
MANUAL = (ROOT / "docs" / "node.md").read_text()
UPSTREAM_HASHES = {
    "BoundingBox2D": "008eacbb0cf8f26e83795547bed013eec3675485ef386ec056d80eaaf1c1ce2f",
    "Detection2D": "0d12b69df5c593b3455b7346fac8205437a7d4bcb09b9e0e0b2dde787ded38ea",
    "Detection2DArray": "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
}


def test_the_config_file_has_every_parameter_at_its_default():
    config = yaml.safe_load((ROOT / "config" / "tracker.yaml").read_text())
    assert config["/**"]["ros__parameters"] == {name: rule.default for name, rule in RULES.items()}


def test_the_manual_has_every_declared_parameter_with_its_default_and_range(rig):
    declared = set(rig.probe.call(ListParameters, "list_parameters").result.names)
    names = sorted(declared - {"use_sim_time", "start_type_description_service"})
    section = MANUAL.partition("## Parameters")[2].partition("\n## ")[0]
    rows = {row[0]: row[1:] for row in re.findall(r"^\| `(\w+)` \| `(.*?)` \|(.*?)\|(.*?)\|", section, re.M)}
    assert sorted(rows) == names
    for descriptor in rig.probe.call(DescribeParameters, "describe_parameters", names=names).descriptors:
        rule, (default, allowed, live) = RULES[descriptor.name], rows[descriptor.name]
        ranges = [*descriptor.integer_range, *descriptor.floating_point_range]
        assert descriptor.description
        assert yaml.safe_load(default) == rule.default
        assert all(allowed.strip() == f"{each.from_value:g} to {each.to_value:g}" for each in ranges)
        assert all(f"`{choice}`" in allowed for choice in rule.choices)
        assert (live.strip() == "yes") == rule.live


def test_the_manual_has_every_topic_of_the_node(rig):
    rig.start(enable_clicks=True, tf_frame="target")
    node = rig.probe.node
    topics = node.get_publisher_names_and_types_by_node("rm_tracker", "/rig")
    topics += node.get_subscriber_names_and_types_by_node("rm_tracker", "/rig")
    names = {re.sub(r"^/rig/(camera/)?", "", name.replace("/rig/rm_tracker", "~")) for name, _ in topics}
    ours = names - {"/rosout", "/parameter_events", "~/transition_event"}
    assert len(ours) > 10
    assert [name for name in ours if f"`{name}`" not in MANUAL and not name.endswith("_mouse_left")] == []


@pytest.mark.parametrize("name", UPSTREAM_HASHES)
def test_vision_msgs_is_identical_to_upstream_on_the_wire(name):
    description = get_package_share_path("vision_msgs") / "msg" / f"{name}.json"
    if not description.exists():
        pytest.skip("this distribution has no type hashes")
    hashes = {
        each["type_name"]: each["hash_string"] for each in json.loads(description.read_text())["type_hashes"]
    }
    assert hashes[f"vision_msgs/msg/{name}"] == f"RIHS01_{UPSTREAM_HASHES[name]}"
