elastic_layer(launch
  SOURCES builder.cpp call.cpp confine.cpp copies.cpp crowding.cpp dispatcher.cpp gate.cpp lap_timer.cpp latches.cpp load.cpp
          loop.cpp other_processes.cpp own_tables.cpp partitions.cpp preparer.cpp quiet.cpp regrowth.cpp requests.cpp
          resizable.cpp size.cpp slice.cpp slice_ends.cpp stream_shares.cpp submission.cpp tether.cpp turn.cpp workspace.cpp
          graph_blueprint.cpp graph_branches.cpp graph_executable.cpp graph_jobs.cpp graph_launch.cpp graph_outline.cpp
          graph_shadow.cpp graph_stopwatch.cpp graph_tuner.cpp graphs.cpp
  USES elastic_measure elastic_peers elastic_prepare)
