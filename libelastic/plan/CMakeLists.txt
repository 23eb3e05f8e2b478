file(GLOB formulas CONFIGURE_DEPENDS formulas/*.cpp)
elastic_layer(plan
  SOURCES division.cpp first_plan.cpp formula.cpp many_tenants.cpp placement.cpp plan.cpp progress.cpp room.cpp
          scoring.cpp search.cpp stored_plan.cpp stored_plan_json.cpp two_tenants.cpp ${formulas}
  USES elastic_device)
target_link_libraries(elastic_plan PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(elastic_plan PRIVATE JSON_NO_IO)
