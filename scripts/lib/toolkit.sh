# shellcheck shell=bash
# Finds a CUDA toolkit, or makes one out of NVIDIA's wheels.

oldest_toolkit=12.5
cuda_wheels=(
  nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-cuda-runtime==13.0.96
  nvidia-cuda-cccl==13.0.85 nvidia-cuda-cupti==13.0.85 nvidia-nvjitlink==13.0.88 nvidia-cuda-nvrtc==13.0.88
)

toolkit_version() { "$1/bin/nvcc" --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\),.*/\1/p'; }

# Prints why the toolkit in a folder will not do, or nothing if it will.
toolkit_fault() {
  local version
  version=$(toolkit_version "$1") || true
  if [[ -z $version ]]; then
    echo "it has no working nvcc"
  elif ! at_least "$version" "$oldest_toolkit"; then
    echo "it is CUDA $version, and $oldest_toolkit or later is needed"
  elif have "$CXX" && ! "$1/bin/nvcc" -ccbin "$CXX" -E -x cu /dev/null -I "$1/extras/CUPTI/include" \
    -include cupti_activity.h -include nvJitLink.h -include nvrtc.h &>/dev/null; then
    echo "it lacks CUPTI, nvJitLink or NVRTC, or does not accept $CXX"
  fi
}

# The nvcc on the PATH may be a wrapper, so ask it where it is. Debian's lies apart from its headers, which are in /usr.
toolkit_on_path() {
  local folder
  folder=$(nvcc --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ _HERE_=//p' | tail -n 1) || true
  if [[ -z $folder || ! -f $folder/../include/cuda.h ]]; then folder=$(dirname "$(realpath "$(command -v nvcc)")"); fi
  dirname "$folder"
}

# Prints the first usable toolkit, if any. One that the user names is the only one tried.
find_toolkit() {
  local named=${CUDA_HOME:-${CUDA_PATH:-}} candidates=() folder fault
  if [[ -n $named ]]; then
    candidates=("$named")
  else
    if have nvcc; then candidates+=("$(toolkit_on_path)"); fi
    if [[ -d /usr/local/cuda ]]; then candidates+=(/usr/local/cuda); fi
  fi
  for folder in "${candidates[@]}"; do
    fault=$(toolkit_fault "$folder")
    if [[ -z $fault ]]; then
      realpath "$folder"
      return
    fi
    say "Not using the toolkit in $folder: $fault"
  done
}

# install_toolkit BUILD_FOLDER: prints the toolkit's root.
install_toolkit() {
  local root=$1/cuda/nvidia/cu13 library
  install_wheels "$1/cuda" "${cuda_wheels[@]}" >&2

  # Wheels cannot hold links, and nvcc and CMake expect these.
  ln -sfn lib "$root/lib64"
  for library in "$root"/lib/lib*.so.13; do ln -sf "${library##*/}" "${library%.13}"; done

  # No search path leads to this toolkit, but libelastic.so looks beside itself.
  mkdir -p "$1/lib"
  for library in "$root"/lib/lib{nvJitLink,cupti}.so.13; do
    [[ $library -ef $1/lib/${library##*/} ]] || ln -f "$library" "$1/lib/" 2>/dev/null || cp "$library" "$1/lib/"
  done
  echo "$root"
}
