name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # The linter, the type checker and every test but those of the launch files, on the ROS 2 wheels.
  wheels:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run

  # The robot's route, and then the node and launch tests, on each distribution.
  distribution:
    runs-on: ubuntu-24.04
    container: ros:${{ matrix.distro }}-ros-base
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/rm_tracker_ros
      - name: Install and build
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          apt-get update
          apt-get install -y python3-venv
          rosdep update --rosdistro ${{ matrix.distro }}
          rosdep install --from-paths src --ignore-src -y
          colcon build
          python3 -m venv --system-site-packages /opt/venv
          /opt/venv/bin/pip install -r src/rm_tracker_ros/requirements.txt
      - name: Test
        run: |
          source install/setup.bash
          source /opt/venv/bin/activate
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
