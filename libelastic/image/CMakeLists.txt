elastic_layer(image
  SOURCES arithmetic.cpp assembler_options.cpp choose_ptx.cpp cubin.cpp decompress.cpp elf_file.cpp fat_binary.cpp jit.cpp
          line_table.cpp link_groups.cpp ptx_text.cpp read_file.cpp read_memory.cpp
  USES elastic_support ${ELASTIC_ZSTD_LIBRARY} ${ELASTIC_LZ4_LIBRARY})
