find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)
add_subdirectory(packages)
foreach(suite basics image ptx rewrite prepare plan report measure cli project preload jit property fuzz gpu)
  add_subdirectory(${suite})
endforeach()
add_subdirectory(headers)
