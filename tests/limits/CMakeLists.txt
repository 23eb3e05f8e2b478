elastic_test(limits_test SOURCES allowance_test.cpp busy_points_test.cpp launch_times_test.cpp USES elastic_limits)
