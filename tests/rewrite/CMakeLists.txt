find_program(ELASTIC_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)

# compile_to_ptx(OUTPUT SOURCE NVCC_FLAGS...): adds a file to `compiled`.
function(compile_to_ptx output source)
  add_custom_command(OUTPUT ${output} DEPENDS ${source}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -ptx ${ARGN} ${source} -o ${output})
  set(compiled ${compiled} ${CMAKE_CURRENT_BINARY_DIR}/${output} PARENT_SCOPE)
endfunction()

compile_to_ptx(hazards.sm_75.ptx ${PROJECT_SOURCE_DIR}/tests/gpu/hazards.cu -arch=sm_75)
compile_to_ptx(hazards.sm_90.ptx ${PROJECT_SOURCE_DIR}/tests/gpu/hazards.cu -arch=sm_90)
compile_to_ptx(kernels.lineinfo.ptx ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -arch=sm_75 -lineinfo)
compile_to_ptx(kernels.debug.ptx ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -arch=sm_75 -G)

elastic_test(rewrite_test
  SOURCES assemble_test.cpp families_test.cpp hazards_test.cpp missing_operands_test.cpp passes_test.cpp
          source_test.cpp verdict_test.cpp ${compiled}
  USES elastic_prepare elastic_rewrite)
target_compile_definitions(rewrite_test PRIVATE
  PTXAS="${ELASTIC_PTXAS}"
  PASSES_DIR="${CMAKE_CURRENT_SOURCE_DIR}/passes"
  COMPILED_DIR="${CMAKE_CURRENT_BINARY_DIR}")
