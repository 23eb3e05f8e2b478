# Objects, because the linker would drop or hide the functions of an archive.
add_library(elastic_api OBJECT answer.cpp kernels.cpp launches.cpp streams.cpp unseen.cpp version.cpp)
target_link_libraries(elastic_api PUBLIC elastic_runtime)
target_include_directories(elastic_api PUBLIC ${PROJECT_SOURCE_DIR}/libelastic/include)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS ELASTIC_VERSION="${PROJECT_VERSION}")
