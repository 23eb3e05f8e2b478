elastic_layer(schedule
  SOURCES arbiter.cpp council.cpp peer_link.cpp envoy.cpp planner_thread.cpp profiler.cpp plan_lookup.cpp rivalry.cpp sampler.cpp
          drift_detector.cpp study.cpp survey.cpp tenants.cpp timing.cpp trials.cpp context_monitor.cpp
  USES elastic_launch)
