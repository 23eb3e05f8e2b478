elastic_layer(driver SOURCES api.cpp deputy.cpp gpu.cpp graph_api.cpp lookup.cpp memory_api.cpp own_thread.cpp
  USES elastic_support elastic_cuda_headers ${CMAKE_DL_LIBS})
