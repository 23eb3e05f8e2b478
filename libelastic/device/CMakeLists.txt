elastic_layer(device SOURCES launch_record.cpp share_table.cpp USES elastic_support)
