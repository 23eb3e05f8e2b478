find_package(GTest REQUIRED)
include(GoogleTest)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
# The toolkit's own nvJitLink, so that its code can be compared with that of the same release's ptxas.
find_library(ELASTIC_NVJITLINK_LIBRARY NAMES libnvJitLink.so.${CUDAToolkit_VERSION_MAJOR} nvJitLink REQUIRED
  HINTS ${CUDAToolkit_LIBRARY_DIR})

add_subdirectory(support)
add_subdirectory(packages)
foreach(suite basics image ptx rewrite sass prepare plan limits peers report measure launch schedule cli project preload jit property fuzz gpu)
  add_subdirectory(${suite})
endforeach()
add_subdirectory(api)
add_subdirectory(headers)
add_subdirectory(release)
add_subdirectory(views)
add_subdirectory(predict)
add_subdirectory(deploy)
