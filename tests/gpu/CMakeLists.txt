elastic_layer(test_device
  SOURCES cuda_device.cpp
  USES elastic_test_kernels elastic_prepare elastic_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

elastic_test(gpu_share_stress_test SOURCES share_stress_test.cpp USES elastic_test_device LABEL gpu)
elastic_test(gpu_generated_test SOURCES generated_test.cpp USES elastic_test_device LABEL gpu)

# elastic_gpu_cases(NAME SETTING...): runs every case of gpu_NAME, by default built from NAME.cu, under each setting.
function(elastic_gpu_cases name)
  if(NOT TARGET gpu_${name})
    elastic_cuda_program(gpu_${name} FOLDER tests/bin SOURCES ${name}.cu USES Threads::Threads)
  endif()
  foreach(setting ${ARGN})
    add_test(NAME gpu.${name}.${setting}
      COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_cases.py $<TARGET_FILE:elastic> $<TARGET_FILE:gpu_${name}>
              --settings ${setting})
    set_tests_properties(gpu.${name}.${setting} PROPERTIES
      LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON ENVIRONMENT ELASTIC_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
  endforeach()
endfunction()

elastic_gpu_cases(defaults none fixed off limited)
# Its assertion is a case.
target_compile_options(gpu_defaults PRIVATE -UNDEBUG)
elastic_gpu_cases(hazards none off fixed auto equal fixed-1 fixed-61 fixed-1000 slice resized partition priority ptx
  limited)
elastic_gpu_cases(limits auto off)
elastic_gpu_cases(refusals fixed fixed-61 slice ptx)
elastic_gpu_cases(host_life auto equal fixed-1000 slice partition)
elastic_gpu_cases(graphs auto equal fixed-61 fixed-1000 slice resized partition priority limited)

elastic_gpu_cases(requests linked auto)
target_link_libraries(gpu_requests PRIVATE elastic)
# Only a library of the program's links ours, so libc comes first and no hook is called.
add_library(requests_in_library SHARED requests.cu)
target_link_libraries(requests_in_library PRIVATE elastic)
elastic_cuda_program(gpu_requests_unseen FOLDER tests/bin SOURCES no_main.c USES requests_in_library)
elastic_gpu_cases(requests_unseen linked)

foreach(suite flavours frameworks)
  add_test(NAME gpu.${suite}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run_${suite}.py $<TARGET_FILE:elastic> --jobs 3)
  set_tests_properties(gpu.${suite} PROPERTIES
    LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON ENVIRONMENT CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE})
endforeach()

add_test(NAME gpu.memory_limit
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/frameworks/memory_limit.py $<TARGET_FILE:elastic>)
set_tests_properties(gpu.memory_limit PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON)

elastic_cuda_program(gpu_blocks_and_fuse FOLDER tests/bin SOURCES blocks_and_fuse.cu USES elastic)
target_include_directories(gpu_blocks_and_fuse PRIVATE ${PROJECT_SOURCE_DIR})
add_test(NAME gpu.blocks_and_fuse COMMAND gpu_blocks_and_fuse)
set_tests_properties(gpu.blocks_and_fuse PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 60)

add_subdirectory(rounding)
