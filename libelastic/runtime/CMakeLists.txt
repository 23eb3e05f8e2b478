elastic_layer(runtime SOURCES client_end.cpp drain.cpp fatal_signals.cpp mps_server.cpp recorder.cpp runtime.cpp
  USES elastic_limits elastic_schedule)
