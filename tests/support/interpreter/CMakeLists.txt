elastic_layer(interpreter
  SOURCES arithmetic.cpp block.cpp decode.cpp execute.cpp gpu.cpp lower.cpp memory.cpp program.cpp rendezvous.cpp
  USES elastic_ptx elastic_device)
target_include_directories(elastic_interpreter PUBLIC ${PROJECT_SOURCE_DIR})
# The property tests run many millions of instructions, in debug builds too.
target_compile_options(elastic_interpreter PRIVATE -O2)

elastic_test(interpreter_test SOURCES arithmetic_test.cpp gpu_test.cpp USES elastic_interpreter)
