elastic_test(plan_test SOURCES division_test.cpp search_test.cpp USES elastic_plan)
