# The libraries land in tests/fake_cuda/lib, which makes tests/fake_cuda a CUDA_HOME.
add_library(fake_driver_code OBJECT
  captures.cpp contexts.cpp cubin.cpp engine.cpp entry.cpp events.cpp image.cpp launches.cpp libraries.cpp memory.cpp
  executables.cpp graphs.cpp green_contexts.cpp modules.cpp record.cpp run.cpp speed.cpp streams.cpp)
target_sources(fake_driver_code PRIVATE pools.cpp reservations.cpp undeclared.cpp)
target_include_directories(fake_driver_code PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(fake_driver_code PRIVATE -Og)
target_link_libraries(fake_driver_code PUBLIC elastic_settings elastic_cuda_headers Threads::Threads)

function(name_like_nvidias target name version folder)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fake_cuda/${folder})
  # As in NVIDIA's, a library's own functions are not replaced by preloaded ones.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
endfunction()

add_library(fake_driver SHARED)
target_link_libraries(fake_driver PUBLIC fake_driver_code)
name_like_nvidias(fake_driver cuda 1 lib)

# The same, but for a function that the library needs.
add_library(fake_old_driver SHARED)
target_link_libraries(fake_old_driver PRIVATE fake_driver_code)
target_link_options(fake_old_driver PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/old_driver.map)
name_like_nvidias(fake_old_driver cuda 1 old)

add_library(fake_cupti SHARED cupti.cpp pm_sampling.cpp record.cpp)
target_link_libraries(fake_cupti PRIVATE fake_driver)
set_target_properties(fake_cupti PROPERTIES CXX_VISIBILITY_PRESET default)
name_like_nvidias(fake_cupti cupti ${CUDAToolkit_VERSION_MAJOR} lib)

# In a folder of its own, since a machine may lack it.
add_library(fake_nvml SHARED nvml.cpp)
target_link_libraries(fake_nvml PRIVATE elastic_settings)
set_target_properties(fake_nvml PROPERTIES CXX_VISIBILITY_PRESET default)
name_like_nvidias(fake_nvml nvidia-ml 1 nvml)
