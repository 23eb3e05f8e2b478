# Kernels and launches for these tests and the GPU's.
elastic_layer(test_kernels
  SOURCES case.cpp counting.cpp generator.cpp generator_body.cpp id_condition.cpp launches.cpp subject.cpp
  USES elastic_rewrite)
target_include_directories(elastic_test_kernels PUBLIC ${PROJECT_SOURCE_DIR})

find_program(ELASTIC_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)
elastic_test(property_test
  SOURCES generated_test.cpp hazards_test.cpp helpers_test.cpp shares_test.cpp trial.cpp windows_test.cpp
  USES elastic_test_kernels elastic_interpreter)
target_compile_definitions(property_test PRIVATE ELASTIC_PTXAS="${ELASTIC_PTXAS}")
