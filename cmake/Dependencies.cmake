# Everything is header-only or static: the host process may carry other versions of these libraries.

set(ELASTIC_DEPENDENCIES auto CACHE STRING "installed, fetched, or auto: fetch only what is not installed")
set_property(CACHE ELASTIC_DEPENDENCIES PROPERTY STRINGS auto installed fetched)
if(NOT ELASTIC_DEPENDENCIES MATCHES "^(auto|installed|fetched)$")
  message(FATAL_ERROR "ELASTIC_DEPENDENCIES must be auto, installed or fetched, not ${ELASTIC_DEPENDENCIES}")
endif()

find_package(Threads REQUIRED)
find_package(CUDAToolkit 12.5)
find_path(ELASTIC_CUPTI_INCLUDE_DIR cupti_activity.h
  HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include")
if(NOT CUDAToolkit_FOUND OR NOT ELASTIC_CUPTI_INCLUDE_DIR)
  message(FATAL_ERROR "libelastic needs a CUDA toolkit, 12.5 or later, with CUPTI's headers. "
    "Put its nvcc on the PATH, or set CUDAToolkit_ROOT to its folder.")
endif()

# CUDA's libraries are opened at run time, so only their headers are needed.
add_library(elastic_cuda_headers INTERFACE)
target_include_directories(elastic_cuda_headers SYSTEM INTERFACE
  ${CUDAToolkit_INCLUDE_DIRS} ${ELASTIC_CUPTI_INCLUDE_DIR})

set(elastic_missing spdlog nlohmann_json CLI11 tomlplusplus rapidjson xxhash zstd lz4)
if(NOT ELASTIC_DEPENDENCIES STREQUAL "fetched")
  include(${CMAKE_CURRENT_LIST_DIR}/InstalledLibraries.cmake)
endif()
if(elastic_missing AND NOT ELASTIC_DEPENDENCIES STREQUAL "installed")
  include(${CMAKE_CURRENT_LIST_DIR}/FetchedLibraries.cmake)
endif()
if(elastic_missing)
  list(JOIN elastic_missing ", " names)
  message(FATAL_ERROR "libelastic needs these libraries, which were neither found nor downloaded: ${names}. "
    "On Debian or Ubuntu, this installs them all:\n"
    "  apt-get install libspdlog-dev nlohmann-json3-dev libcli11-dev libtomlplusplus-dev libxxhash-dev libzstd-dev "
    "liblz4-dev rapidjson-dev\n"
    "Elsewhere, set ELASTIC_DEBIAN_MIRRORS to the address of any mirror of Debian, or put a conda environment "
    "with these on CMAKE_PREFIX_PATH:\n"
    "  conda install -c conda-forge spdlog nlohmann_json cli11 tomlplusplus rapidjson xxhash zstd-static lz4-c-static\n")
endif()
