elastic_layer(peers SOURCES board.cpp job_account.cpp message.cpp pause_page.cpp shared_memory.cpp
  USES elastic_plan elastic_prepare elastic_support)
