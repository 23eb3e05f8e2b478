file(GLOB backends CONFIGURE_DEPENDS backends/*.cpp)
elastic_layer(prepare
  SOURCES cache.cpp cache_space.cpp compiler.cpp digest.cpp fusions.cpp jit_link.cpp recipes.cpp rounding.cpp
          site_cache.cpp source.cpp variants.cpp vouch.cpp ${backends}
  USES elastic_sass elastic_rewrite elastic_predict elastic_ptx elastic_image elastic_support ${CMAKE_DL_LIBS})
target_include_directories(elastic_prepare SYSTEM PRIVATE ${ELASTIC_XXHASH_INCLUDE_DIR})
