elastic_layer(runtime SOURCES runtime.cpp USES elastic_schedule)
