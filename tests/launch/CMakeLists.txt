elastic_test(launch_test SOURCES stream_locks_test.cpp USES elastic_launch)
