# Only samples, benchmarks and tests hold CUDA code: the library itself builds without nvcc's help.

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # A plain number keeps PTX beside the machine code. The driver compiles that PTX for any newer GPU.
  set(CMAKE_CUDA_ARCHITECTURES 75 90 CACHE STRING "GPU architectures of the samples, benchmarks and tests")
endif()
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "CUDA compiler")
endif()
enable_language(CUDA)

# CMake learnt nvcc's flag for C++20 in 3.25.2.
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)

# elastic_cuda_program(NAME FOLDER bin/samples SOURCES ... [USES ...]): a program in that folder of the build tree.
# It links the static CUDA runtime, as nvcc does by default, and so runs wherever there is a driver.
function(elastic_cuda_program name)
  cmake_parse_arguments(PROGRAM "" "FOLDER" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${PROGRAM_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PROGRAM_FOLDER})
  target_compile_options(${name} PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${ELASTIC_WARNINGS_AS_ERRORS}>>:--Werror=all-warnings>)
  target_link_libraries(${name} PRIVATE ${PROGRAM_USES})
endfunction()
