elastic_layer(predict
  SOURCES accesses.cpp counts.cpp evaluate.cpp features.cpp fragment.cpp launch_values.cpp opcode.cpp
          pipe.cpp registers.cpp routines.cpp sample.cpp serial_cost.cpp spread.cpp trails.cpp trips.cpp
          walk_blocks.cpp walk_loops.cpp walk_memory.cpp walk_steps.cpp
          device.cpp host_time.cpp inputs.cpp model.cpp model_file.cpp region_inputs.cpp region_time.cpp
          roofline.cpp
  USES elastic_ptx elastic_support)
target_link_libraries(elastic_predict PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(elastic_predict PRIVATE JSON_NO_IO)
# Reading small files gains nothing from optimisation, which takes most of the time to compile them.
set_source_files_properties(device.cpp model_file.cpp PROPERTIES COMPILE_OPTIONS -O0)
