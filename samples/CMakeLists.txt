add_custom_target(samples)

# consumers/ is a project of its own. Its programs are built here too, with our warnings and linters.
elastic_cuda_program(squares FOLDER bin/samples SOURCES consumers/squares.c
  USES elastic elastic_settings elastic_cuda_headers ${CMAKE_DL_LIBS})
elastic_cuda_program(multiples FOLDER bin/samples SOURCES consumers/multiples.cu USES elastic)
set_target_properties(squares multiples PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
add_dependencies(samples squares multiples)

foreach(sample arithmetic_and_bandwidth copies_and_kernels explicit_launches fixed_work four_streams service_and_batch
    short_and_long)
  elastic_cuda_program(${sample} FOLDER bin/samples SOURCES ${sample}.cu USES Threads::Threads)
  add_dependencies(samples ${sample})
endforeach()
target_link_libraries(explicit_launches PRIVATE elastic)

elastic_cuda_program(elastic_kernel FOLDER bin/samples SOURCES elastic_kernel.cu USES elastic)
elastic_cuda_program(fused_stages FOLDER bin/samples SOURCES fused_stages.cu USES elastic)
target_compile_options(fused_stages PRIVATE --extended-lambda)
add_dependencies(samples elastic_kernel fused_stages)
