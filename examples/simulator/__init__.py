"""A robot with a rendered camera, in a town square. Only `client` and `loop` need ROS."""
