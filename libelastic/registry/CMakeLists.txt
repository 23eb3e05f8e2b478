elastic_layer(registry SOURCES kernel.cpp modules.cpp registry.cpp tally.cpp
  USES elastic_driver elastic_image elastic_rewrite elastic_plan elastic_report)
