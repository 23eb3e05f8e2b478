elastic_test(prepare_test SOURCES cache_test.cpp compiler_test.cpp site_cache_test.cpp source_test.cpp USES elastic_prepare)
target_compile_definitions(prepare_test PRIVATE
  ELASTIC_NVJITLINK="${ELASTIC_NVJITLINK_LIBRARY}" ELASTIC_PTXAS="${CUDAToolkit_BIN_DIR}/ptxas")
