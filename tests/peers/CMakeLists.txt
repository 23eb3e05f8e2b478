elastic_test(peers_test SOURCES board_test.cpp USES elastic_peers)
