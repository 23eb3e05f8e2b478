find_program(ELASTIC_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)

# compile_kernels(OUTPUT SOURCE NVCC_FLAGS...): adds a file to `compiled`, of the kind that its extension names.
function(compile_kernels output source)
  string(REGEX MATCH "[a-z]+$" kind ${output})
  add_custom_command(OUTPUT ${output} DEPENDS ${source}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -${kind} ${ARGN} ${source} -o ${output})
  set(compiled ${compiled} ${CMAKE_CURRENT_BINARY_DIR}/${output} PARENT_SCOPE)
endfunction()

compile_kernels(hazards.sm_75.ptx ${PROJECT_SOURCE_DIR}/tests/gpu/hazards.cu -arch=sm_75)
compile_kernels(hazards.sm_90.ptx ${PROJECT_SOURCE_DIR}/tests/gpu/hazards.cu -arch=sm_90)
compile_kernels(kernels.lineinfo.ptx ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -arch=sm_75 -lineinfo)
compile_kernels(kernels.debug.ptx ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -arch=sm_75 -G)
compile_kernels(rounding.fatbin ${CMAKE_CURRENT_SOURCE_DIR}/rounding.cu -arch=sm_90)
compile_kernels(rounding.unfused.fatbin ${CMAKE_CURRENT_SOURCE_DIR}/rounding.cu -arch=sm_90 -fmad=false)
compile_kernels(rounding.relocatable.fatbin ${CMAKE_CURRENT_SOURCE_DIR}/rounding.cu -arch=sm_90 -rdc=true)

elastic_test(rewrite_test
  SOURCES assemble_test.cpp families_test.cpp hazards_test.cpp missing_operands_test.cpp passes_test.cpp
          ptx_backend_test.cpp rounding_test.cpp eligibility_test.cpp ${compiled}
  USES elastic_prepare elastic_rewrite)
target_compile_definitions(rewrite_test PRIVATE
  PTXAS="${ELASTIC_PTXAS}"
  ELASTIC_NVJITLINK="${ELASTIC_NVJITLINK_LIBRARY}"
  PASSES_DIR="${CMAKE_CURRENT_SOURCE_DIR}/passes"
  COMPILED_DIR="${CMAKE_CURRENT_BINARY_DIR}")
