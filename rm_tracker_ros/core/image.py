"""The images that the tracker takes."""

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""Rows x columns x 3 in BGR order, or rows x columns of grey, as OpenCV gives."""

MAX_IMAGE_SIDE = 8192
