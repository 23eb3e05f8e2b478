file(GLOB mechanisms CONFIGURE_DEPENDS mechanisms/*.cpp)
elastic_layer(launch
  SOURCES
    gate/call.cpp gate/context_drain.cpp gate/gate.cpp gate/other_processes.cpp gate/queue_limit.cpp
    gate/stream_locks.cpp gate/submission.cpp gate/turn.cpp
    workspace/graph_jobs.cpp workspace/own_tables.cpp workspace/partitions.cpp workspace/regrowth.cpp
    workspace/slice_ends.cpp workspace/workspace.cpp
    load/builder.cpp load/load.cpp load/preparer.cpp
    ${mechanisms}
    latency/latency.cpp latency/pauses.cpp latency/server.cpp
    dispatch/dispatcher.cpp dispatch/lap_timer.cpp dispatch/size.cpp dispatch/stream_shares.cpp
    explicit/requests.cpp explicit/resizable.cpp
    graphs/branches.cpp graphs/executable.cpp graphs/graph_copy.cpp graphs/graphs.cpp graphs/launch.cpp
    graphs/outline.cpp graphs/rewritten_graph.cpp graphs/branch_shares.cpp graphs/checkpoint_nodes.cpp
  USES elastic_measure elastic_peers elastic_prepare)
