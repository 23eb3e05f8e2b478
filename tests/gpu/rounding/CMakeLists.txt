add_test(NAME gpu.rounding COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_bits.py $<TARGET_FILE:elastic>)
set_tests_properties(gpu.rounding PROPERTIES
  LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 1800 ENVIRONMENT CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE})
