foreach(tool stub_source dump_code)
  add_executable(${tool} ${tool}.cpp)
  target_link_libraries(${tool} PRIVATE elastic_prepare)
  set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()

foreach(source gpu/hazards gpu/defaults gpu/refusals sass/near_misses sass/features)
  cmake_path(GET source FILENAME name)
  set(path ${PROJECT_SOURCE_DIR}/tests/${source}.cu)
  add_custom_command(OUTPUT ${name}.fatbin DEPENDS ${path}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -fatbin -arch=sm_90 ${path} -o ${name}.fatbin)
  list(APPEND fat_binaries ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
endforeach()

elastic_test(sass_test SOURCES eligibility_test.cpp patch_test.cpp ${fat_binaries} USES elastic_prepare)
target_compile_definitions(sass_test PRIVATE COMPILED_DIR="${CMAKE_CURRENT_BINARY_DIR}")

# FILES may name any others, such as PyTorch's.
set(files ${fat_binaries})
foreach(library curand cublas)
  if(TARGET CUDA::${library})
    list(APPEND files $<TARGET_FILE:CUDA::${library}>)
  endif()
endforeach()
list(JOIN files ":" files)
set(nvdisasm ${PROJECT_BINARY_DIR}/disassembler/nvidia/cu13/bin/nvdisasm)
add_test(NAME sass.decoder COMMAND Python3::Interpreter -B -m unittest -v test_decoder
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(sass.decoder PROPERTIES LABELS cpu TIMEOUT 1500
  ENVIRONMENT "TOOLS=${PROJECT_BINARY_DIR}/tests/bin;NVDISASM=${nvdisasm};FILES=${files}")
