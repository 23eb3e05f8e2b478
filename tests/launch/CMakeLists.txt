elastic_test(launch_test SOURCES delay_test.cpp gate_test.cpp stream_locks_test.cpp USES elastic_launch)
