# Functions that install what ./dev needs on Debian 12. Each does nothing if all is there.

build_packages=(
  cmake ninja-build g++ clang-22 lld-22 ccache llvm-22-dev libmlir-22-dev zlib1g-dev libzstd-dev
  libfmt-dev nlohmann-json3-dev libpng-dev libgtest-dev libvulkan-dev
  ocl-icd-opencl-dev python3 libclang-rt-22-dev
)
test_packages=(
  llvm-22 llvm-22-tools mlir-22-tools clang-19 graphviz pkg-config pkgconf python3-numpy python3-pytest
  python3-pytest-xdist python3-venv dpkg-dev file llvm-15 llvm-19 libclc-15 mesa-vulkan-drivers
  rustc-web rust-web-src csmith libcsmith-dev
)
campaign_packages=(cvise)
lint_packages=(git clang-format-22 clang-tidy-22 flake8 mypy python3-numpy)

tool_cache=${SPIRULA_CHECK_TOOLS:-$HOME/.cache/spirula-check-tools}

need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so make sure that you have the likes of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_environment() {
  local folder=$tool_cache/$1
  shift
  [[ -e $folder/.complete ]] && return
  echo "Installing $* into $folder"
  micromamba create -q -y -p "$folder" -c conda-forge "$@"
  touch "$folder/.complete"
}

use_debian_lavapipe() {
  need_packages mesa-vulkan-drivers
  VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.$(uname -m).json
  export VK_DRIVER_FILES
}

use_conda_lavapipe() {
  need_environment vulkan mesa-lavapipe=26.2.1 vulkan-validation-layers glslang
  VK_DRIVER_FILES=$tool_cache/vulkan/share/vulkan/icd.d/lvp_icd.$(uname -m).json
  export VK_DRIVER_FILES
}

# Debian has SwiftShader only as a part of its browser, which need not be installed for it.
need_swiftshader() {
  local folder=$tool_cache/swiftshader as_root=()
  [[ -e $folder/.complete ]] && return
  echo "Unpacking chromium-common into $folder"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  mkdir -p "$folder"
  (cd "$folder" && apt-get download -qq chromium-common && dpkg -x ./*.deb . && rm ./*.deb)
  touch "$folder/.complete"
}

# tools/judges/drivers.py finds these two.
need_other_drivers() {
  if command -v apt-get >/dev/null; then need_swiftshader; fi
  if [[ $(uname -m) == x86_64 ]]; then need_environment intel intel-opencl-rt=2026.2; fi
}

wants_conda() {
  [[ ${SPIRULA_TOOLS:-} != debian ]] && command -v micromamba >/dev/null
}

use_lavapipe() {
  if wants_conda; then use_conda_lavapipe; else use_debian_lavapipe; fi
}

# A pip that has the wheel's build back end, which Debian 12 lacks.
use_conda_pip() {
  need_environment wheel scikit-build-core=1.1.1 python=3.12 pip
  export SPIRULA_PIP=$tool_cache/wheel/bin/pip
}

# The validator, the grammar and the CPU drivers. They are separate environments because their
# version pins conflict.
use_test_tools() {
  use_lavapipe
  if ! wants_conda; then
    echo "Without micromamba, the tests use Debian's validator and lavapipe, and no OpenCL driver."
    need_packages spirv-tools glslang-tools
    unset OCL_ICD_VENDORS SPIRV_GRAMMAR
    return
  fi
  need_environment khronos spirv-tools=2026.2 spirv-headers=1.4.350.0
  need_environment opencl pocl-cpu=7.1 llvm-spirv-19
  need_other_drivers
  use_conda_pip
  mkdir -p "$tool_cache/bin"
  local program
  for program in "$tool_cache"/{khronos/bin/spirv-{val,as,dis,opt,diff},vulkan/bin/glslang} \
    "$tool_cache/opencl/bin/llvm-spirv-19"; do
    [[ -e $tool_cache/bin/${program##*/} ]] || ln -sf "$program" "$tool_cache/bin/"
  done
  export PATH=$tool_cache/bin:$PATH
  export SPIRV_GRAMMAR=$tool_cache/khronos/include/spirv/unified1
  export OCL_ICD_VENDORS=$tool_cache/opencl/etc/OpenCL/vendors
  export POCL_CACHE_DIR=$tool_cache/pocl-cache
}
