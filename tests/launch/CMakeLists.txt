elastic_test(launch_test SOURCES latches_test.cpp USES elastic_launch)
