# build_image(OUTPUT NVCC_FLAGS...): adds a build of the kernels to `images`.
function(build_image output)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/programs/kernels.cu)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${ARGN} ${source} -o ${output})
  set(images ${images} ${output} PARENT_SCOPE)
endfunction()

build_image(kernels.ptx -ptx -arch=sm_90)
build_image(kernels.cubin -cubin -arch=sm_90)
build_image(kernels.fatbin -fatbin -arch=sm_90 -Xfatbin=-compress=false)

add_library(all_scenarios OBJECT
  programs/code.cpp programs/launch.cpp programs/launching.cpp programs/lifetimes.cpp programs/misuse.cpp
  programs/copies.cpp programs/graphs.cpp programs/planning.cpp programs/program.cpp programs/recorded.cpp
  programs/endings.cpp programs/limits.cpp programs/expectations.cpp programs/serving.cpp programs/threads.cpp)
add_executable(scenarios)
target_link_libraries(scenarios PRIVATE all_scenarios fake_driver)

add_library(requests OBJECT programs/requests.cpp programs/bad_requests.cpp)
target_include_directories(requests PRIVATE ${PROJECT_SOURCE_DIR}/libelastic/include)
target_compile_definitions(requests PRIVATE FATBIN="${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin")
set_source_files_properties(programs/requests.cpp PROPERTIES OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
add_custom_target(preload_images DEPENDS ${images})
add_dependencies(requests preload_images)
add_executable(linked)
target_link_libraries(linked PRIVATE all_scenarios requests elastic fake_driver)
# The driver and libc come first, so no hook is called.
add_executable(linked_late)
target_link_libraries(linked_late PRIVATE all_scenarios requests fake_driver elastic)
target_link_options(linked_late PRIVATE LINKER:--no-as-needed,-lc)

add_library(any_call SHARED programs/any_call.cpp)
add_executable(calls programs/calls.cpp)
target_link_libraries(calls PRIVATE all_scenarios any_call fake_driver)

add_executable(opens_driver programs/opens_driver.cpp)
add_executable(looks_up programs/looks_up.cpp)
add_library(hides_library MODULE programs/hides_library.cpp)
add_library(interrupts_malloc MODULE programs/interrupts_malloc.cpp)
add_library(owns_code MODULE programs/owns_code.cpp)
add_library(wraps_dlsym MODULE programs/wraps_dlsym.cpp)
add_executable(probes_driver programs/probes_driver.cpp)
add_library(least_driver SHARED programs/least_driver.c)
set_target_properties(least_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY least_driver)

add_library(later_compiler SHARED programs/package.cpp)
target_compile_definitions(later_compiler PRIVATE IS_COMPILER)
set_target_properties(later_compiler PROPERTIES
  OUTPUT_NAME nvJitLink SOVERSION ${CUDAToolkit_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY package)
add_library(solver MODULE programs/package.cpp)
target_link_libraries(solver PRIVATE later_compiler)
set_target_properties(solver PROPERTIES LIBRARY_OUTPUT_DIRECTORY package)

foreach(name first second local wrapper)
  add_library(neighbour_${name} MODULE programs/neighbour.cpp)
  target_compile_definitions(neighbour_${name} PRIVATE NAME="${name}")
endforeach()
target_compile_definitions(neighbour_wrapper PRIVATE WRAPS_LAUNCHES)

set(programs all_scenarios scenarios requests linked linked_late opens_driver looks_up hides_library interrupts_malloc
  neighbour_first neighbour_second neighbour_local neighbour_wrapper any_call calls owns_code wraps_dlsym probes_driver)
foreach(program IN LISTS programs)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${program} PRIVATE -O0)
  target_link_libraries(${program} PRIVATE elastic_settings elastic_cuda_headers ${CMAKE_DL_LIBS})
  # The tests choose the driver through LD_LIBRARY_PATH.
  set_target_properties(${program} PROPERTIES SKIP_BUILD_RPATH ON)
endforeach()

add_custom_target(preload_inputs ALL)
add_dependencies(preload_inputs ${programs} least_driver solver elastic fake_cupti fake_nvml fake_old_driver)

foreach(name fake routes modes graphs sharing policies partitions priority regrowth plans copies failures injection
    latency limits machine_code lifetimes host requests stream_settings recording signals processes calls
    expectations release replay)
  add_test(NAME preload.${name} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(preload.${name} PROPERTIES LABELS cpu TIMEOUT 900
    ENVIRONMENT "BUILD_UNDER_TEST=${PROJECT_BINARY_DIR};SANITIZER_RUNTIME=${ELASTIC_SANITIZER_RUNTIME}")
endforeach()
# Its sixteen processes would starve the planners of other tests.
set_tests_properties(preload.processes PROPERTIES RUN_SERIAL ON)
