elastic_layer(test_device
  SOURCES cuda_device.cpp
  USES elastic_test_kernels elastic_prepare elastic_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

elastic_test(gpu_share_stress_test SOURCES share_stress_test.cpp USES elastic_test_device LABEL gpu)
elastic_test(gpu_generated_test SOURCES generated_test.cpp USES elastic_test_device LABEL gpu)
