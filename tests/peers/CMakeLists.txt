elastic_test(peers_test SOURCES board_test.cpp council_test.cpp USES elastic_schedule)
