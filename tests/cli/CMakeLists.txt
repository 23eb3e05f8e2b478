find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# build_input(OUTPUT NVCC_FLAGS...): adds a build of program.cu to `inputs`.
function(build_input output)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/program.cu)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${ARGN} ${source} -o ${output})
  set(inputs ${inputs} ${output} PARENT_SCOPE)
endfunction()

build_input(program.ptx -ptx -arch=sm_90)
build_input(program.cubin -cubin -arch=sm_90)
# Its machine code for sm_75 has no PTX behind it.
build_input(program.fatbin -fatbin -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_90,code=sm_90
  -gencode=arch=compute_90,code=compute_90)
add_executable(cli_program program.cu)
set_target_properties(cli_program PROPERTIES OUTPUT_NAME program CUDA_ARCHITECTURES 90)
build_input(program.rdc -rdc=true -gencode=arch=compute_90,code=compute_90 -L${CUDAToolkit_LIBRARY_DIR})
add_custom_target(cli_inputs ALL DEPENDS ${inputs} cli_program)

add_test(NAME cli COMMAND Python3::Interpreter -B -m unittest -v test_cli WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES LABELS cpu TIMEOUT 300
  ENVIRONMENT "CLI_UNDER_TEST=$<TARGET_FILE:elastic_cli>;INPUTS=${CMAKE_CURRENT_BINARY_DIR};PTXAS=${ELASTIC_PTXAS}")
