elastic_layer(ptx SOURCES
  constant.cpp lexer.cpp parse.cpp parse_declaration.cpp parse_instruction.cpp print.cpp syntax.cpp)
