# Everything is header-only or static: the host process may carry other versions of these libraries.
find_package(CUDAToolkit 12.5 REQUIRED)
find_package(Threads REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_path(ELASTIC_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(ELASTIC_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(ELASTIC_ZSTD_LIBRARY libzstd.a REQUIRED)
find_library(ELASTIC_LZ4_LIBRARY liblz4.a REQUIRED)
find_path(ELASTIC_CUPTI_INCLUDE_DIR cupti_activity.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include")

# CUDA's libraries are opened at run time, so only their headers are needed.
add_library(elastic_cuda_headers INTERFACE)
target_include_directories(elastic_cuda_headers SYSTEM INTERFACE
  ${CUDAToolkit_INCLUDE_DIRS} ${ELASTIC_CUPTI_INCLUDE_DIR})
