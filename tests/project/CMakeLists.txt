function(add_project_test name)
  add_test(NAME project.${name} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(project.${name} PROPERTIES LABELS cpu TIMEOUT 300 ENVIRONMENT "${ARGN}")
endfunction()

add_project_test(layering)
add_project_test(docs)
add_project_test(scripts)
add_project_test(configure CMAKE=${CMAKE_COMMAND} CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER}
  CUDACXX=${CMAKE_CUDA_COMPILER})
add_project_test(demo_table)
add_project_test(bench)
add_project_test(bench_processes)
add_project_test(first_plan)
list(JOIN CUDAToolkit_INCLUDE_DIRS ":" toolkit_headers)
add_project_test(entry_points CC=${CMAKE_C_COMPILER} TOOLKIT_HEADERS=${toolkit_headers}
  NEWEST_HEADERS=${PROJECT_BINARY_DIR}/newest-cuda/nvidia/cu13/include)
if(TARGET elastic)
  add_project_test(exports LIBRARY_UNDER_TEST=$<TARGET_FILE:elastic>)
endif()
