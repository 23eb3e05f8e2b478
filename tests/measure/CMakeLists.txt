elastic_test(measure_test SOURCES occupancy_test.cpp progress_test.cpp USES elastic_schedule)
