# From the bottom up: a folder uses only those before it.
foreach(layer support device image ptx predict rewrite sass prepare plan peers report driver registry limits measure
    launch schedule runtime api)
  add_subdirectory(${layer})
endforeach()
