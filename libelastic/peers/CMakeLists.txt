elastic_layer(peers SOURCES board.cpp message.cpp USES elastic_plan elastic_prepare elastic_support)
