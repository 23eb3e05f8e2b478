elastic_test(plan_test
  SOURCES division_test.cpp formula_test.cpp stored_plan_test.cpp room_test.cpp search_test.cpp
  USES elastic_plan)
target_compile_definitions(plan_test PRIVATE ELASTIC_PLAN_OF_VERSION_1="${CMAKE_CURRENT_SOURCE_DIR}/version_1.json"
  RELEASED_PLANS="${PROJECT_SOURCE_DIR}/tests/preload/released/plans")

add_library(gpu_model STATIC gpu_model.cpp)
target_include_directories(gpu_model PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gpu_model PUBLIC elastic_schedule)
elastic_test(simulation_test
  SOURCES arbiter_test.cpp courtesy_test.cpp overstatement_test.cpp idle_detector_test.cpp short_queue_test.cpp simulation_test.cpp
          timing_test.cpp
  USES gpu_model)
