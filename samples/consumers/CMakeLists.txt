# A project of its own, to be copied anywhere. It uses an installed libelastic, or builds the one at GIT_URL.
cmake_minimum_required(VERSION 3.22)
project(consumers LANGUAGES C)

set(GIT_URL "" CACHE STRING "A repository of libelastic to build from")
set(GIT_TAG main CACHE STRING "Its branch, tag or commit")
option(WITH_CUDA "Also build the CUDA program" ON)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(elastic GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
  FetchContent_MakeAvailable(elastic)
else()
  find_package(elastic 0.1 REQUIRED)
endif()

find_package(CUDAToolkit REQUIRED)
add_executable(squares squares.c)
target_link_libraries(squares PRIVATE elastic::elastic CUDA::toolkit ${CMAKE_DL_LIBS})

if(WITH_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # A plain number keeps the PTX that libelastic rewrites.
    set(CMAKE_CUDA_ARCHITECTURES 75 90)
  endif()
  enable_language(CUDA)
  add_executable(multiples multiples.cu)
  target_compile_features(multiples PRIVATE cuda_std_17)
  target_link_libraries(multiples PRIVATE elastic::elastic)
endif()
