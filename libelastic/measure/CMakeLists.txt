elastic_layer(measure
  SOURCES costs.cpp cupti.cpp occupancy.cpp plan_folder.cpp plan_store.cpp pm_session.cpp probe.cpp sample.cpp
          stopwatch.cpp profile.cpp
  USES elastic_registry elastic_prepare)
