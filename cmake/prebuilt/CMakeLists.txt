# As scikit-build-core's source folder, this fills the wheel from a finished build and compiles nothing.
cmake_minimum_required(VERSION 3.22)
project(elastic_prebuilt NONE)

if(NOT EXISTS "${ELASTIC_BUILT}/cmake_install.cmake")
  message(FATAL_ERROR "ELASTIC_BUILT must be a folder in which libelastic was built, not '${ELASTIC_BUILT}'")
endif()
install(SCRIPT ${ELASTIC_BUILT}/cmake_install.cmake)
