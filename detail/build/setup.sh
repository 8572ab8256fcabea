# Shared by the run scripts: installs what is missing, and chooses between the GPU and host space.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${PLAIT_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# Installs Debian or Ubuntu packages, after saying so. Fails where that is not possible.
install_packages() {
  local as_root=()
  command -v apt-get >/dev/null || return 1
  if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null || return 1
    as_root=(sudo)
    [ -t 0 ] || as_root+=(-n)
  fi
  echo "plait: installing the system packages: $*"
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

need_tool() { # command, package
  command -v "$1" >/dev/null || install_packages "$2" || {
    echo "plait: $1 is needed and could not be installed" >&2
    exit 1
  }
}

has_gpu() { nvidia-smi -L >/dev/null 2>&1; }
has_nvcc() { command -v "${CUDACXX:-nvcc}" >/dev/null || [ -x /usr/local/cuda/bin/nvcc ]; }

# Only nvcc knows where its toolkit is: the one on the path may be a link or a wrapper script.
toolkit_dir() { nvcc --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ TOP=//p'; }

# Configures the build folder. The arguments go to CMake, and override the choice of space.
configure() {
  local cuda=OFF
  need_tool "${CXX:-c++}" g++
  need_tool make make
  need_tool cmake cmake
  has_nvcc || need_tool git git
  if ! has_gpu; then
    echo "plait: no GPU found; using host space"
  elif ! has_nvcc; then
    echo "plait: found a GPU but no nvcc; using host space"
  else
    echo "plait: using the GPU: $(nvidia-smi --query-gpu=name --format=csv,noheader | sed -n 1p)"
    cuda=ON
  fi
  if [ $cuda = OFF ] && ! echo '#include <cblas.h>' | "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1; then
    install_packages libopenblas-dev || echo "plait: no BLAS could be installed; what multiplies matrices is left out"
  fi
  cmake -S "$root" -B "$build" -DPLAIT_CUDA=$cuda "$@"
}
