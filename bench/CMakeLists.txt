elastic_cuda_program(launch_cost FOLDER bin/bench SOURCES launch_cost.cu USES ${CMAKE_DL_LIBS})
