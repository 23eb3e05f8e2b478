elastic_layer(registry
  SOURCES inherited.cpp journal.cpp kernel.cpp lap_limit.cpp leftovers.cpp modules.cpp ranges.cpp registry.cpp tally.cpp
  USES elastic_driver elastic_image elastic_rewrite elastic_plan elastic_report)
