# shellcheck shell=bash
# Where things are, and how the scripts speak.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=$(realpath -m "${ELASTIC_BUILD_DIR:-$source_dir/build}")

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

usage() {
  printf 'usage: %s\n' "$*" >&2
  exit 2
}

have() { command -v "$1" >/dev/null; }

# at_least VERSION MINIMUM
at_least() { printf '%s\n%s\n' "$2" "$1" | sort --version-sort --check=quiet; }

# Reads what scripts/setup found: CUDA_HOME, the compilers and the search paths.
load_environment() {
  # shellcheck source=/dev/null
  source "$build_dir/environment"
}

# Debian's newest skips the system's headers, and so takes half the time. Ubuntu lacks it.
clang_tidy() { if grep -qsx ID=debian /etc/os-release; then echo clang-tidy-22; else echo clang-tidy-14; fi; }
