# What `cmake --install`, the archives and the wheel hold. No installed file names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

# The library and the command look for each other, and for NVIDIA's libraries, in bin/ and lib/.
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
include(GNUInstallDirs)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/elastic)
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/elastic)

install(TARGETS elastic EXPORT elastic INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS elastic_cli)
if(TARGET elastic_tracer)
  install(TARGETS elastic_tracer DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(NOT CMAKE_CROSSCOMPILING)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/cli/share/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR})
endif()
install(DIRECTORY libelastic/include/elastic TYPE INCLUDE)
install(FILES README.md DESTINATION ${doc_folder})
install(DIRECTORY docs DESTINATION ${doc_folder})
install(DIRECTORY deploy/slurm deploy/kubernetes DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/elastic USE_SOURCE_PERMISSIONS)

install(EXPORT elastic NAMESPACE elastic:: FILE elasticConfig.cmake DESTINATION ${cmake_folder})
# The interface only grows, so a later release serves whoever asks for an earlier one.
write_basic_package_version_file(elasticConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/elasticConfigVersion.cmake DESTINATION ${cmake_folder})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/elastic.pc.in elastic.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/elastic.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Fetched libraries are compiled in, and their notices must go with them.
foreach(name IN LISTS elastic_fetched)
  set(root ${elastic_root_${name}})
  file(GLOB notices LIST_DIRECTORIES false ${root}/lib/LICENSE ${root}/share/doc/*/copyright)
  if(NOT notices)
    file(GLOB notices LIST_DIRECTORIES false ${root}/LICENSE*)
  endif()
  install(FILES ${notices} DESTINATION ${doc_folder}/third-party/${name})
endforeach()
