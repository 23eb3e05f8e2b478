# The toolkit's own nvJitLink, so that its code can be compared with that of the same release's ptxas.
find_library(ELASTIC_NVJITLINK_LIBRARY NAMES libnvJitLink.so.${CUDAToolkit_VERSION_MAJOR} nvJitLink REQUIRED
  HINTS ${CUDAToolkit_LIBRARY_DIR})

elastic_test(prepare_test SOURCES cache_test.cpp compiler_test.cpp USES elastic_prepare)
target_compile_definitions(prepare_test PRIVATE
  ELASTIC_NVJITLINK="${ELASTIC_NVJITLINK_LIBRARY}" ELASTIC_PTXAS="${CUDAToolkit_BIN_DIR}/ptxas")
