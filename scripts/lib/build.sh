# shellcheck shell=bash
# Configures and builds with the compilers and the toolkit that scripts/setup found.

# configure SOURCE_FOLDER BUILD_FOLDER [CMAKE_OPTION...]
configure() {
  local from=$1 into=$2 options=("${@:3}") architecture log=$2/configure.log
  # CMake cannot change compilers in a configured folder.
  if [[ -f $into/environment.configured ]] && ! cmp -s "$into/environment" "$into/environment.configured"; then
    rm -rf "$into/CMakeCache.txt" "$into/CMakeFiles"
  fi
  if [[ ! -f $into/CMakeCache.txt ]]; then options+=(-G Ninja); fi
  if have ccache; then options+=(-DCMAKE_{C,CXX,CUDA}_COMPILER_LAUNCHER=ccache); fi
  architecture=${CUDAARCHS:-$(best_architecture)}
  if [[ -n $architecture ]]; then options+=("-DCMAKE_CUDA_ARCHITECTURES=$architecture"); fi

  say "Configuring $into"
  cp "$into/environment" "$into/environment.configured"
  if ! cmake -S "$from" -B "$into" "${options[@]}" >"$log" 2>&1; then
    cat "$log" >&2
    die "CMake could not configure the build"
  fi
}

# A job per core, but no more than one per GiB of free memory.
job_count() {
  awk -v cores="$(nproc)" '/^MemAvailable/ { gib = int($2 / 1048576) }
    END { print (gib < 1 ? 1 : gib < cores ? gib : cores) }' /proc/meminfo
}

# build BUILD_FOLDER TARGET...
build() {
  say "Building ${*:2}"
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(job_count)}" --target "${@:2}"
}

# build_without_tests TARGET...: a build folder that has the tests keeps them.
build_without_tests() {
  local options=(-DELASTIC_BUILD_SAMPLES=ON)
  if [[ ! -f ${build_dir:?}/CMakeCache.txt ]]; then options+=(-DELASTIC_BUILD_TESTS=OFF); fi
  configure "${source_dir:?}" "$build_dir" "${options[@]}"
  build "$build_dir" "$@"
}
