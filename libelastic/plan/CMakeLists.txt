file(GLOB formulas CONFIGURE_DEPENDS formulas/*.cpp)
elastic_layer(plan
  SOURCES assignment.cpp commands.cpp division.cpp drift_detector.cpp first_plan.cpp formula.cpp group.cpp
          group_planner.cpp group_profiling.cpp group_search.cpp grouping.cpp many_tenants.cpp pause_rule.cpp
          placement.cpp planner.cpp progress.cpp recording.cpp room.cpp scoring.cpp search.cpp snapshot.cpp stored_plan.cpp stored_plan_json.cpp
          trials.cpp two_tenants.cpp window.cpp ${formulas}
  USES elastic_device)
target_link_libraries(elastic_plan PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(elastic_plan PRIVATE JSON_NO_IO)
