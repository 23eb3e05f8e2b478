elastic_test(predict_test SOURCES device_test.cpp features_test.cpp loops_test.cpp odd_ptx_test.cpp USES elastic_predict)
