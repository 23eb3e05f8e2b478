elastic_test(report_test SOURCES report_test.cpp timeline_test.cpp USES elastic_report)
