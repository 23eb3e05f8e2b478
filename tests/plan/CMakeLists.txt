elastic_test(plan_test
  SOURCES division_test.cpp formula_test.cpp stored_plan_test.cpp pause_test.cpp room_test.cpp search_test.cpp window_test.cpp
  USES elastic_plan)
target_compile_definitions(plan_test PRIVATE ELASTIC_PLAN_OF_VERSION_1="${CMAKE_CURRENT_SOURCE_DIR}/version_1.json"
  RELEASED_PLANS="${PROJECT_SOURCE_DIR}/tests/preload/released/plans")

# Unlike the tests themselves, the models are optimised.
add_library(plan_models STATIC gpu_model.cpp world.cpp)
target_include_directories(plan_models PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(plan_models PUBLIC elastic_plan)
elastic_test(planner_test SOURCES planner_test.cpp recording_test.cpp simulation_test.cpp USES plan_models)

# A sanitized build has no command.
if(NOT ELASTIC_SANITIZE)
  add_test(NAME plan.recordings COMMAND Python3::Interpreter -B -m unittest -v test_recordings
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(plan.recordings PROPERTIES LABELS cpu ENVIRONMENT "ELASTIC_COMMAND=$<TARGET_FILE:elastic_cli>")
endif()
