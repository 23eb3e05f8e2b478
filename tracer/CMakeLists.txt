# What `elastic advise` preloads into an OpenMP program. Nothing else needs Valgrind's engine, VEX, or Zydis.
find_path(ELASTIC_VEX_HEADERS libvex.h PATH_SUFFIXES valgrind)
find_library(ELASTIC_VEX libvex-amd64-linux.a PATH_SUFFIXES valgrind)
find_path(ELASTIC_ZYDIS_4_HEADERS Zydis/Disassembler.h)
find_library(ELASTIC_ZYDIS Zydis)
# It is preloaded into programs that have no sanitizer, and portable packages use no installed library.
if(NOT (CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND ELASTIC_VEX_HEADERS AND ELASTIC_VEX AND ELASTIC_ZYDIS_4_HEADERS
        AND ELASTIC_ZYDIS) OR ELASTIC_SANITIZE OR ELASTIC_DEPENDENCIES STREQUAL "fetched")
  message(STATUS "The tracer of OpenMP programs is left out")
  return()
endif()

add_library(elastic_tracer MODULE
  watch/hooks.cpp watch/own_imports.cpp watch/process_copy.cpp watch/regions.cpp watch/runtime.cpp
  analyse/dependences.cpp analyse/footprint.cpp analyse/profile.cpp analyse/reuse.cpp analyse/sampler.cpp
  analyse/thread_runner.cpp analyse/loop_finder.cpp
  emulate/heap.cpp emulate/instruction.cpp emulate/machine.cpp emulate/mappings.cpp emulate/team.cpp)
set_target_properties(elastic_tracer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(elastic_tracer PRIVATE .)
target_include_directories(elastic_tracer SYSTEM PRIVATE ${ELASTIC_VEX_HEADERS} ${ELASTIC_ZYDIS_4_HEADERS})
target_link_libraries(elastic_tracer PRIVATE elastic_settings ${ELASTIC_VEX} ${ELASTIC_ZYDIS} ${CMAKE_DL_LIBS})
# own_imports.cpp writes to the table of imports.
target_compile_options(elastic_tracer PRIVATE -fplt)
target_link_options(elastic_tracer PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:-z,now,-z,norelro
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
