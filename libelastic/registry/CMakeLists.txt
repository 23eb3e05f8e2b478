elastic_layer(registry SOURCES journal.cpp kernel.cpp modules.cpp ranges.cpp registry.cpp tally.cpp
  USES elastic_driver elastic_image elastic_rewrite elastic_plan elastic_report)
