elastic_layer(support SOURCES log.cpp reason.cpp USES Threads::Threads)

# spdlog's own targets would link the shared fmt.
get_target_property(spdlog_includes spdlog::spdlog_header_only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(elastic_support SYSTEM PRIVATE ${spdlog_includes})
target_compile_definitions(elastic_support PRIVATE FMT_HEADER_ONLY SPDLOG_DISABLE_DEFAULT_LOGGER SPDLOG_NO_TLS)
