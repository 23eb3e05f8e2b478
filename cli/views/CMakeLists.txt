add_library(elastic_report_file STATIC json_field.cpp report_file.cpp)
target_include_directories(elastic_report_file PUBLIC ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(elastic_report_file PUBLIC elastic_support PRIVATE nlohmann_json::nlohmann_json)
