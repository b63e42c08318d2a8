"""What a tracker does unless told otherwise, for the library, the node and the command alike."""

PRESET = "follow"
DEVICE = "auto"
LOST_TIMEOUT = 1.0  # seconds
GIVE_UP_TIMEOUT = 30.0
THREADS = 2  # The steps are small: more threads gain little, and a robot has other work.
MAX_THREADS = 256
