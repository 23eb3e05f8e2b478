# Machine code for Hopper, and PTX from which the driver makes any other GPU's.
file(GLOB family_headers CONFIGURE_DEPENDS families/*.h)
set(fat_binary ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin ${CMAKE_CUDA_HOST_COMPILER})
endif()
add_custom_command(OUTPUT ${fat_binary} DEPENDS kernels.cu family.h family_list.h run_on_gpu.cuh ${family_headers}
  COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -fatbin -arch=sm_90 -gencode=arch=compute_75,code=compute_75
          ${host_compiler} -I${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${fat_binary})
set_source_files_properties(gpu_code.cpp PROPERTIES
  OBJECT_DEPENDS ${fat_binary} COMPILE_DEFINITIONS DATASET_FAT_BINARY="${fat_binary}")

# Only the kernels gain from optimisation, which takes most of the time to compile the rest.
set(plain alone.cpp calibrate.cpp gpu.cpp gpu_code.cpp host.cpp journal.cpp main.cpp meters.cpp pairs.cpp request.cpp
  region_tables.cpp rig.cpp tables.cpp timing.cpp)
set_source_files_properties(${plain} PROPERTIES COMPILE_OPTIONS -O0)
# The CPU is a fair rival only with its vector multiply-adds.
set(fast -O3 -fno-math-errno -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(APPEND fast -mavx2 -mfma -mpopcnt)
endif()
set_source_files_properties(cpu_kernels.cpp PROPERTIES COMPILE_OPTIONS "${fast}")

add_library(dataset_cpu_kernels OBJECT cpu_kernels.cpp)
target_link_libraries(dataset_cpu_kernels PRIVATE elastic_settings)
target_include_directories(dataset_cpu_kernels PUBLIC .)
target_compile_options(dataset_cpu_kernels PUBLIC -fopenmp)

# The tracer sees only an OpenMP that is a shared library.
add_executable(dataset_job one_job.cpp)
set_target_properties(dataset_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/bench)
target_link_libraries(dataset_job PRIVATE dataset_cpu_kernels elastic_settings OpenMP::OpenMP_CXX)

add_executable(dataset ${plain})
set_target_properties(dataset PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/bench BUILD_RPATH_USE_ORIGIN ON)
target_link_libraries(dataset PRIVATE dataset_cpu_kernels elastic elastic_predict elastic_image elastic_cuda_headers
  nlohmann_json::nlohmann_json $<IF:$<BOOL:${ELASTIC_STATIC_OPENMP}>,${ELASTIC_STATIC_OPENMP},OpenMP::OpenMP_CXX> Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(dataset PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
