elastic_test(jit_test SOURCES jit_test.cpp USES elastic_prepare)
target_compile_definitions(jit_test PRIVATE ELASTIC_NVJITLINK="${ELASTIC_NVJITLINK_LIBRARY}")

find_library(ELASTIC_NVRTC_LIBRARY NAMES libnvrtc.so.${CUDAToolkit_VERSION_MAJOR} nvrtc REQUIRED
  HINTS ${CUDAToolkit_LIBRARY_DIR})

add_executable(compiles compiles.cpp)
target_link_libraries(compiles PRIVATE
  elastic_settings elastic_cuda_headers fake_driver ${ELASTIC_NVRTC_LIBRARY} ${ELASTIC_NVJITLINK_LIBRARY} ${CMAKE_DL_LIBS})
add_executable(calls_releases calls_releases.cpp)
target_link_libraries(calls_releases PRIVATE elastic_settings ${CMAKE_DL_LIBS})
add_dependencies(calls_releases elastic)

# mock_release(NUMBER FILE VERSION): an NVRTC that answers NUMBER, and a plug-in that is linked with it.
function(mock_release number file version)
  add_library(mock_nvrtc_${number} SHARED mock_nvrtc.cpp)
  target_compile_definitions(mock_nvrtc_${number} PRIVATE ANSWER=${number})
  set_target_properties(mock_nvrtc_${number} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mocks)
  file(CONFIGURE OUTPUT mock_${number}.map CONTENT "${version} { global: nvrtc*; };")
  target_link_options(mock_nvrtc_${number} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/mock_${number}.map)
  add_library(plug_in_${number} MODULE plug_in.cpp)
  target_link_libraries(plug_in_${number} PRIVATE mock_nvrtc_${number})
  add_dependencies(calls_releases plug_in_${number})
endfunction()

mock_release(111 libnvrtc.so.11.2 libnvrtc.so.11.2)
mock_release(112 libnvrtc.so.12 libnvrtc.so.12)
mock_release(113 libnvrtc.so.13 libnvrtc.so.13)
mock_release(212 libnvrtc-renamed.so.12 libnvrtc.so.12)

add_test(NAME jit.preload COMMAND Python3::Interpreter -B -m unittest -v test_jit WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(jit.preload PROPERTIES LABELS cpu TIMEOUT 600 ENVIRONMENT
  "BUILD_UNDER_TEST=${PROJECT_BINARY_DIR};SANITIZER_RUNTIME=${ELASTIC_SANITIZER_RUNTIME};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/preload")
