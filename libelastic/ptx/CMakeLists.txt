elastic_layer(ptx SOURCES
  address_space.cpp analysis.cpp body.cpp call_graph.cpp changing_loads.cpp constant.cpp control_flow.cpp divergent_exit.cpp
  graph.cpp instruction_table.cpp lane_bits.cpp lexer.cpp link.cpp local_names.cpp loop_nest.cpp member_mask.cpp
  parse.cpp parse_declaration.cpp parse_instruction.cpp print.cpp products.cpp rename.cpp split_registers.cpp
  steady_steps.cpp swap_retry.cpp symbols.cpp syntax.cpp uniformity.cpp waiting.cpp
    bounded_polls.cpp loop_values.cpp own_arrays.cpp written_arrays.cpp)
