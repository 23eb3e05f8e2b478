elastic_test(measure_test SOURCES occupancy_test.cpp plan_store_test.cpp progress_test.cpp sample_test.cpp USES elastic_schedule)
