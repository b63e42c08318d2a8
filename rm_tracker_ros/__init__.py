"""A single-object tracker for ROS 2: ECO with the reliable memory model of Ge et al. (2021)."""

from pkgutil import extend_path

# In a checkout this folder would hide the generated msg and srv modules, which share its name.
__path__ = extend_path(__path__, __name__)
