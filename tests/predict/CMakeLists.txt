elastic_test(predict_test SOURCES device_test.cpp features_test.cpp loops_test.cpp model_test.cpp odd_ptx_test.cpp
  USES elastic_predict)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

function(add_predict_test name)
  add_test(NAME predict.${name} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment BUILD_UNDER_TEST=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_BINARY_DIR}/training ${ARGN})
  set_tests_properties(predict.${name} PROPERTIES LABELS cpu TIMEOUT 600 ENVIRONMENT "${environment}")
endfunction()

add_executable(model_answers model_answers.cpp)
target_link_libraries(model_answers PRIVATE elastic_predict)
add_predict_test(training)
add_predict_test(advise)

if(TARGET dataset)
  add_library(renamed_fake_driver SHARED)
  target_link_libraries(renamed_fake_driver PRIVATE fake_driver_code)
  target_link_options(renamed_fake_driver PRIVATE LINKER:-Bsymbolic)
  add_library(driver_with_cache SHARED driver_with_cache.c)
  target_link_libraries(driver_with_cache PRIVATE renamed_fake_driver elastic_cuda_headers ${CMAKE_DL_LIBS})
  target_link_options(driver_with_cache PRIVATE LINKER:--no-as-needed)
  set_target_properties(driver_with_cache PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET default)
  add_predict_test(dataset DRIVER_FOLDER=${CMAKE_CURRENT_BINARY_DIR})
endif()
