elastic_layer(registry SOURCES kernel.cpp modules.cpp registry.cpp tally.cpp thread_cache.cpp
  USES elastic_driver elastic_image elastic_rewrite elastic_plan elastic_report)
