if(ELASTIC_BUILD_SAMPLES)
  foreach(sample squares multiples)
    add_test(NAME packages.${sample} COMMAND ${sample})
    set_tests_properties(packages.${sample} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 120)
  endforeach()
endif()

# A library with sanitizers cannot be linked by programs without them.
if(NOT ELASTIC_INSTALL OR ELASTIC_SANITIZE)
  return()
endif()
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
set(environment
  BUILD_UNDER_TEST=${PROJECT_BINARY_DIR} VERSION_UNDER_TEST=${PROJECT_VERSION}
  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/preload
  CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} CUDAHOSTCXX=${CMAKE_CXX_COMPILER}
  CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE} CUDA_HOME=${toolkit} CUDAToolkit_ROOT=${toolkit} CUDAARCHS=90)
foreach(name installed fetch_content dependencies archives wheel)
  add_test(NAME packages.${name} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(packages.${name} PROPERTIES LABELS cpu TIMEOUT 600 ENVIRONMENT "${environment}")
endforeach()
set_tests_properties(packages.wheel PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
