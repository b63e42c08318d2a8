"""`rm-tracker bench`: time and memory beside OpenCV's trackers."""
