elastic_layer(rewrite
  SOURCES
    add_launch_record.cpp compute_ids.cpp extract.cpp families.cpp index_slice.cpp leader.cpp literals.cpp passes.cpp
    pin_rounding.cpp redirect_module_state.cpp replace_ids.cpp residency.cpp
    set_launch_bounds.cpp snippet.cpp eligibility.cpp wrap_in_loop.cpp
  USES elastic_ptx elastic_device elastic_support)
