elastic_test(limits_test SOURCES allowance_test.cpp busy_points_test.cpp launch_times_test.cpp USES elastic_limits)

elastic_test(pacer_test SOURCES pacer_test.cpp USES elastic_limits)
target_link_options(pacer_test PRIVATE LINKER:--wrap=nanosleep,--wrap=_ZNSt6chrono3_V212steady_clock3nowEv)
