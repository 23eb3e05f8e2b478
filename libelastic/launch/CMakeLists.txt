elastic_layer(launch
  SOURCES builder.cpp call.cpp dispatcher.cpp gate.cpp load.cpp loop.cpp preparer.cpp quiet.cpp slice.cpp submission.cpp workspace.cpp
  USES elastic_measure elastic_prepare)
