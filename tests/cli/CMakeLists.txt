# build_input(OUTPUT NVCC_FLAGS...): adds to `inputs` a build of the .cu file with the output's stem.
function(build_input output)
  cmake_path(GET output STEM stem)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${stem}.cu)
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
build_input(usages.ptx -ptx -arch=compute_75)
build_input(usages.fatbin -fatbin -arch=sm_90 -gencode=arch=compute_75,code=sm_75 -Xfatbin=-compress=false)

add_library(counting_nvml MODULE counting_nvml.c)
set_target_properties(counting_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY nvml C_VISIBILITY_PRESET default)
add_library(wrong_results MODULE wrong_results.c)
add_executable(weak_probe weak_probe.c)
add_custom_target(cli_inputs ALL DEPENDS ${inputs} cli_program counting_nvml wrong_results weak_probe)

foreach(name cli run share interrupt compare doctor cache help)
  add_test(NAME cli.${name} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli.${name} PROPERTIES LABELS cpu TIMEOUT 600 ENVIRONMENT
    "CLI_UNDER_TEST=$<TARGET_FILE:elastic_cli>;INPUTS=${CMAKE_CURRENT_BINARY_DIR};PTXAS=${ELASTIC_PTXAS};SANITIZER_RUNTIME=${ELASTIC_SANITIZER_RUNTIME}")
endforeach()

set(cli ${PROJECT_SOURCE_DIR}/cli)
elastic_test(comparison_test
  SOURCES comparison_test.cpp ${cli}/commands/compare/comparison.cpp ${cli}/commands/compare/outputs.cpp
          ${cli}/commands/compare/statistics.cpp ${cli}/terminal/terminal.cpp
  USES elastic_prepare nlohmann_json::nlohmann_json)
elastic_test(supervisor_test
  SOURCES supervisor_test.cpp ${cli}/process/supervisor.cpp ${cli}/process/group_signals.cpp
          ${cli}/process/process_name.cpp
  USES elastic_support)
foreach(test comparison_test supervisor_test)
  target_include_directories(${test} PRIVATE ${cli})
endforeach()
