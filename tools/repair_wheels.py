"""Point the ROS 2 wheels' CMake files at this machine's headers, in place of the wheel builder's."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

headers = f"{sysconfig.get_path('include')};{np.get_include()}"
for path in Path(sys.prefix).glob("share/*/cmake/export_*_pyExport.cmake"):
    path.write_text(re.sub(r'(?<=INTERFACE_INCLUDE_DIRECTORIES ")[^"]*', lambda _: headers, path.read_text()))
