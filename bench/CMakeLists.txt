elastic_cuda_program(launch_cost FOLDER bin/bench SOURCES launch_cost.cu USES ${CMAKE_DL_LIBS})

find_library(ELASTIC_CUPTI_LIBRARY cupti HINTS ${CUDAToolkit_LIBRARY_DIR} ${ELASTIC_CUPTI_INCLUDE_DIR}/../lib64)
if(ELASTIC_CUPTI_LIBRARY)
  add_library(kernel_times MODULE kernel_times.cpp)
  target_link_libraries(kernel_times PRIVATE elastic_settings elastic_cuda_headers ${ELASTIC_CUPTI_LIBRARY})
  set_target_properties(kernel_times PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/bench)
endif()
elastic_cuda_program(explicit_cost FOLDER bin/bench SOURCES explicit_cost.cu USES elastic Threads::Threads)
elastic_cuda_program(graph_replay FOLDER bin/bench SOURCES graph_replay.cu USES Threads::Threads)
elastic_cuda_program(regrowth FOLDER bin/bench SOURCES regrowth.cu USES Threads::Threads)
elastic_cuda_program(long_batch FOLDER bin/bench SOURCES long_batch.cu USES Threads::Threads)
elastic_cuda_program(joined_priority FOLDER bin/bench SOURCES joined_priority.cu USES Threads::Threads)
elastic_cuda_program(costs FOLDER bin/bench SOURCES costs.cu USES Threads::Threads)
elastic_cuda_program(soak FOLDER bin/bench SOURCES soak.cu)

elastic_cuda_program(tenants FOLDER bin/bench
  SOURCES tenants/applications.cu tenants/joined.cu tenants/libraries.cu tenants/main.cu tenants/synthetic.cu
          tenants/uneven.cu tenants/unseen.cu
  USES Threads::Threads)
target_include_directories(tenants PRIVATE dataset)
if(TARGET CUDA::cublas)
  target_sources(tenants PRIVATE tenants/blas.cu)
  target_link_libraries(tenants PRIVATE CUDA::cublas)
endif()

# The same tenants, compiled once, under another main().
elastic_cuda_program(processes_tenant FOLDER bin/bench
  SOURCES processes_tenant.cu $<FILTER:$<TARGET_OBJECTS:tenants>,EXCLUDE,/main\\.cu\\.o$>
  USES Threads::Threads $<TARGET_NAME_IF_EXISTS:CUDA::cublas>)
add_dependencies(processes_tenant tenants)

find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  # Static where it can be, so that the program runs wherever there is a driver.
  find_library(ELASTIC_STATIC_OPENMP libgomp.a HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
  elastic_cuda_program(fusion FOLDER bin/bench SOURCES fusion.cu
    USES elastic $<IF:$<BOOL:${ELASTIC_STATIC_OPENMP}>,${ELASTIC_STATIC_OPENMP},OpenMP::OpenMP_CXX>)
  target_compile_options(fusion PRIVATE -Xcompiler=-fopenmp)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # The CPU is a fair rival only with its vector multiply-adds.
    target_compile_options(fusion PRIVATE -Xcompiler=-mavx2,-mfma)
  endif()
  add_subdirectory(dataset)
endif()
