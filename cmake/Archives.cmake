# `cpack` makes a tarball and a .deb of what Install.cmake lists.

set(ELASTIC_OLDEST_GLIBC "" CACHE STRING "The glibc that the .deb asks for; by default, this machine's")
set(ELASTIC_PACKAGE_CONTACT "libelastic" CACHE STRING "The Maintainer field of the .deb")

set(oldest_glibc ${ELASTIC_OLDEST_GLIBC})
if(NOT oldest_glibc)
  execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE oldest_glibc)
  string(REGEX MATCH "[0-9.]+" oldest_glibc "${oldest_glibc}")
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME libelastic)
set(CPACK_PACKAGE_FILE_NAME libelastic-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT ${ELASTIC_PACKAGE_CONTACT})
set(CPACK_PACKAGE_DESCRIPTION "The library to preload or link, its headers, and the elastic command.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git" "^${PROJECT_BINARY_DIR}/")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${oldest_glibc})")
# CPack would ask dpkg, which other distributions lack.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
else()
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
endif()
include(CPack)
