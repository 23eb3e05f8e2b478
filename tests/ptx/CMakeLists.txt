elastic_test(ptx_test
  SOURCES divergent_exit_test.cpp facts_test.cpp graph_test.cpp link_test.cpp parse_test.cpp waiting_test.cpp
  USES elastic_ptx)
