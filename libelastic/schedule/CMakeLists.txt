elastic_layer(schedule
  SOURCES context_monitor.cpp cupti_window.cpp graph_profile.cpp peer_link.cpp planner_thread.cpp preparation.cpp
          profiler.cpp sampler.cpp stream_commands.cpp stream_monitor.cpp stream_profile.cpp survey.cpp timing.cpp
  USES elastic_launch)
