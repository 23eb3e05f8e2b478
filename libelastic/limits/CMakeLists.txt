elastic_layer(limits
  SOURCES account.cpp allocations.cpp allowance.cpp array_bytes.cpp busy_points.cpp graph_memory.cpp
          launch_times.cpp line.cpp memory_keeper.cpp meter.cpp pacer.cpp pools.cpp time_keeper.cpp
  USES elastic_peers elastic_registry)
