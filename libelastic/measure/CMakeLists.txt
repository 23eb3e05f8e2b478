elastic_layer(measure SOURCES costs.cpp cupti.cpp occupancy.cpp probe.cpp window.cpp USES elastic_registry)
