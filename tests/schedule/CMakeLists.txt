elastic_test(schedule_test
  SOURCES idle_detector_test.cpp overstatement_test.cpp short_queue_test.cpp survey_test.cpp timing_test.cpp
  USES elastic_schedule)
