# docs/install.md has the commands to build and run this.
ARG DISTRO=jazzy
FROM ros:${DISTRO}-ros-base
SHELL ["/bin/bash", "-c"]
WORKDIR /workspace

# Dependencies first, so that a change to the code does not download torch again.
COPY package.xml requirements.txt src/rm_tracker_ros/
RUN source /opt/ros/$ROS_DISTRO/setup.bash \
    && apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rosdep update --rosdistro $ROS_DISTRO \
    && rosdep install --from-paths src --ignore-src -y \
    && rm -rf /var/lib/apt/lists/*
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir -r src/rm_tracker_ros/requirements.txt

COPY . src/rm_tracker_ros
RUN source /opt/ros/$ROS_DISTRO/setup.bash && colcon build

ENV PATH=/opt/venv/bin:$PATH
ENTRYPOINT ["/bin/bash", "-c", "source /workspace/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "rm_tracker_ros", "tracker.launch.py"]
