"""What setup.cfg cannot say: the version is package.xml's, and the .msg files travel with the code."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithDefinitions(build_py):
    def run(self) -> None:
        package = Path(self.build_lib, "rm_tracker_ros")
        shutil.rmtree(package, ignore_errors=True)  # or an earlier build would ship deleted modules again
        super().run()
        for folder in ("msg", "tools/vision_msgs/msg"):
            shutil.copytree(folder, package / "offline" / "definitions", dirs_exist_ok=True)


setup(
    version=ElementTree.parse("package.xml").findtext("version"), cmdclass={"build_py": BuildWithDefinitions}
)
