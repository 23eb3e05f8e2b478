elastic_test(measure_test SOURCES costs_test.cpp occupancy_test.cpp plan_store_test.cpp sample_test.cpp USES elastic_schedule)
