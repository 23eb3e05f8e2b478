elastic_layer(runtime SOURCES recorder.cpp runtime.cpp USES elastic_schedule)
