import sys
from pathlib import Path

import pytest
from rig import QUICK, Rig

from rm_tracker_ros.ros.harness import NodeProcess, Probe


@pytest.fixture(scope="session")
def rig():
    prefix = [sys.executable, str(Path(__file__).with_name("with_faults.py"))]
    remap = {"image": "camera/image"}
    with NodeProcess(namespace="rig", remap=remap, prefix=prefix, **QUICK) as node, Probe("rig") as probe:
        yield Rig(node, probe)
        assert node.stop() == 0
        assert "Traceback" not in node.log
