#!/usr/bin/env bash
# Sets up build/venv, builds the package into it, and writes build/env.sh.
# It uses the ROS 2 that is sourced, or else installs one from wheels: Jazzy, or with WHEELS=kilted that.
set -eo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
wheels=${WHEELS:-jazzy}
venv=$PWD/build/venv

fail() {
  echo "$1" >&2
  exit 1
}

need() {
  "${@:3}" >/dev/null 2>&1 || fail "$1 is missing. On Ubuntu or Debian: sudo apt install $2"
}

need "$python" python3 "$python" --version
need CMake cmake cmake --version
need "A C++ compiler" g++ "${CXX:-c++}" --version
need "Python's venv module" python3-venv "$python" -c "import ensurepip"
need Python.h python3-dev test -f "$("$python" -c "import sysconfig; print(sysconfig.get_path('include'))")/Python.h"

requirements=(-r tools/requirements-dev.txt)
packages=(.)
if [ -n "$ROS_DISTRO" ]; then
  need colcon python3-colcon-common-extensions colcon --help
  for module in vision_msgs cv_bridge; do
    need $module "ros-$ROS_DISTRO-${module/_/-}" "$python" -c "import $module"
  done
  venv_options=(--system-site-packages)
else
  [ "$(uname -sm)" = "Linux x86_64" ] ||
    fail "The ROS 2 wheels are for Linux on x86-64 only. Install ROS 2, source its setup.bash, and run this again."
  requirements+=(-r "tools/requirements-$wheels.txt")
  packages+=(tools/tf2_msgs tools/vision_msgs)
fi

# A venv holds absolute paths and one ROS, so a moved checkout or another ROS needs a new one.
made_for="$venv ${ROS_DISTRO:-$wheels-wheels}"
if [ "$(cat "$venv/made-for" 2>/dev/null)" != "$made_for" ]; then
  rm -rf "$venv" build/colcon
  "$python" -m venv "${venv_options[@]}" "$venv"
  echo "$made_for" >"$venv/made-for"
fi
wanted=$(cat requirements.txt tools/requirements-*.txt tools/setup.sh | cksum)
if [ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ]; then
  "$venv/bin/python" -m pip install "${requirements[@]}"
  "$venv/bin/python" -m pip install --no-deps vot-toolkit==0.9.0  # it would bring a second OpenCV
  [ -n "$ROS_DISTRO" ] || "$venv/bin/python" tools/repair_wheels.py
  echo "$wanted" >"$venv/installed"
fi

{
  echo "# Source this for a shell with Python, ROS 2, the built package and rm-tracker."
  if [ -n "$ROS_DISTRO" ]; then
    for name in ROS_DISTRO AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH PYTHONPATH PATH; do
      printf 'export %s=%q\n' $name "${!name}"
    done
  fi
  printf 'source %q\n' "$venv/bin/activate"
  cat <<'END'
export AMENT_PREFIX_PATH=$VIRTUAL_ENV${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}
export CMAKE_PREFIX_PATH=$VIRTUAL_ENV${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
export LD_LIBRARY_PATH=$VIRTUAL_ENV/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
END
} >build/env.sh

# The venv is also the install prefix: CMake accepts NumPy's headers inside the checkout only if they lie in that.
source build/env.sh
touch "$venv/local_setup.sh"  # colcon warns of a prefix without one, and then writes it.
colcon --log-base build/log build --base-paths "${packages[@]}" --build-base build/colcon \
  --install-base "$venv" --merge-install --symlink-install \
  --cmake-args --no-warn-unused-cli -DBUILD_TESTING=OFF "-DPython3_EXECUTABLE=$venv/bin/python"
