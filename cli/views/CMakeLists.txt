add_library(elastic_report_file STATIC report_file.cpp)
target_include_directories(elastic_report_file PUBLIC ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(elastic_report_file PUBLIC elastic_support PRIVATE nlohmann_json::nlohmann_json)

# read_page_files(VARIABLE NAME...): joins files of page/, and has the build notice when they change.
function(read_page_files variable)
  set(joined "")
  foreach(name IN LISTS ARGN)
    file(READ page/${name} text)
    string(APPEND joined "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

read_page_files(style page.css)
read_page_files(script text.js model.js view.js charts.js timeline.js tables.js main.js)
read_page_files(page page.html)
string(CONFIGURE "${page}" page @ONLY)
configure_file(page_template.h.in page_template.h @ONLY)

add_library(elastic_views OBJECT
  figures.cpp json_views.cpp merged_reports.cpp page.cpp perfetto.cpp prometheus.cpp status_folder.cpp
  stream_history.cpp summary.cpp tables.cpp throughput.cpp trace.cpp usage_table.cpp)
target_include_directories(elastic_views SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(elastic_views PRIVATE elastic_report_file nlohmann_json::nlohmann_json)
