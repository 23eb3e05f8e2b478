elastic_layer(plan SOURCES division.cpp equal.cpp plan.cpp search.cpp USES elastic_device)
