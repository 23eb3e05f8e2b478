elastic_test(report_test SOURCES report_test.cpp USES elastic_report)
