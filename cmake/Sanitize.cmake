set(ELASTIC_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
set_property(CACHE ELASTIC_SANITIZE PROPERTY STRINGS "" address,undefined thread)

# The sanitizer's library, which has to come before any other in LD_PRELOAD. Empty if there is none.
set(ELASTIC_SANITIZER_RUNTIME "")
if(NOT ELASTIC_SANITIZE)
  return()
elseif(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  message(FATAL_ERROR "ELASTIC_SANITIZE needs g++, whose sanitizers are shared libraries")
elseif(ELASTIC_SANITIZE STREQUAL "address,undefined")
  set(runtime libasan.so)
elseif(ELASTIC_SANITIZE STREQUAL "thread")
  set(runtime libtsan.so)
else()
  message(FATAL_ERROR "ELASTIC_SANITIZE must be address,undefined or thread, not ${ELASTIC_SANITIZE}")
endif()
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${runtime}
  OUTPUT_VARIABLE ELASTIC_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${ELASTIC_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer;-g1>")
add_link_options(-fsanitize=${ELASTIC_SANITIZE})
