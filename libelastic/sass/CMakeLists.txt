elastic_layer(sass
  SOURCES arithmetic.cpp attributes.cpp cubin.cpp decode.cpp eligibility.cpp lift.cpp likeness.cpp module_state.cpp
          parameters.cpp patch.cpp routines.cpp scoreboards.cpp sm_90.cpp survey.cpp values.cpp write_cubin.cpp
  USES elastic_rewrite elastic_ptx elastic_image elastic_device elastic_support)
