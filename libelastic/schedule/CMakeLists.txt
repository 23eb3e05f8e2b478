elastic_layer(schedule SOURCES planner.cpp profiler.cpp rivalry.cpp survey.cpp tenants.cpp trials.cpp watch.cpp USES elastic_launch)
