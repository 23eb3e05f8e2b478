# The public headers that hold kernels. They are built as C++17, the oldest that users may have.
set(public_headers ${PROJECT_SOURCE_DIR}/libelastic/include)

foreach(name blocks_kernels fused_kernels)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu)
  add_custom_command(OUTPUT ${name}.ptx DEPENDS ${source} DEPFILE ${name}.d
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -arch=sm_75 -ptx --Werror=all-warnings -MD -MF ${name}.d
            -I${PROJECT_SOURCE_DIR} -I${public_headers} ${source} -o ${name}.ptx)
endforeach()

elastic_test(device_headers_test
  SOURCES blocks_test.cpp fused_kernels_test.cpp layouts_test.cpp rig.cpp blocks_kernels.ptx fused_kernels.ptx
  USES elastic_test_kernels elastic_interpreter)
target_include_directories(device_headers_test PRIVATE ${public_headers})
target_compile_definitions(device_headers_test PRIVATE COMPILED_DIR="${CMAKE_CURRENT_BINARY_DIR}")

# fuse_cpu_test(NAME LIBRARIES...)
function(fuse_cpu_test name)
  elastic_test(${name} SOURCES fuse_test.cpp USES ${ARGN})
  target_include_directories(${name} PRIVATE ${public_headers})
  target_compile_definitions(${name} PRIVATE SUITE=${name})
  # One test goes through more than 2^32 elements.
  target_compile_options(${name} PRIVATE -O2)
  set_target_properties(${name} PROPERTIES CXX_STANDARD 17)
endfunction()

fuse_cpu_test(fuse_serial_test)
find_package(OpenMP COMPONENTS CXX)
# The thread sanitizer does not see OpenMP's barriers.
if(OpenMP_CXX_FOUND AND NOT ELASTIC_SANITIZE STREQUAL "thread")
  fuse_cpu_test(fuse_openmp_test OpenMP::OpenMP_CXX)
endif()
