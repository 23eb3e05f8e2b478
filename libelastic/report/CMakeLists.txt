elastic_layer(report SOURCES report.cpp timeline.cpp USES elastic_device)
target_link_libraries(elastic_report PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(elastic_report PRIVATE JSON_NO_IO)
