# What `cmake --install` and the .deb hold. Everything finds the rest by relative paths.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(made ${PROJECT_BINARY_DIR}/packaging)
file(MAKE_DIRECTORY ${made})

add_custom_command(OUTPUT ${made}/joinbench.1 ${made}/joinbench.bash DEPENDS joinbench
  COMMAND joinbench --man-page > ${made}/joinbench.1
  COMMAND joinbench --bash-completion > ${made}/joinbench.bash)
add_custom_target(manual ALL DEPENDS ${made}/joinbench.1 ${made}/joinbench.bash)

install(TARGETS joinbench)
# Only with `--component mpi`, so that the .deb needs no MPI.
if(TARGET joinbench-mpi)
  install(TARGETS joinbench-mpi COMPONENT mpi EXCLUDE_FROM_ALL)
endif()
install(PROGRAMS scripts/columns.py TYPE BIN RENAME joinbench-columns)
install(FILES ${made}/joinbench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/joinbench.bash RENAME joinbench
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

install(TARGETS jb_library EXPORT joinbench INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES host/include/joinbench.h TYPE INCLUDE)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/joinbench)
install(EXPORT joinbench NAMESPACE joinbench:: FILE joinbench-targets.cmake
  DESTINATION ${cmake_folder})
write_basic_package_version_file(${made}/joinbench-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES packaging/joinbench-config.cmake ${made}/joinbench-config-version.cmake
  DESTINATION ${cmake_folder})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/joinbench.pc.in ${made}/joinbench.pc @ONLY)
install(FILES ${made}/joinbench.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The joinbench authors")
set(CPACK_PACKAGE_DESCRIPTION "Times and validates Spark SQL's join strategies, for every join type, on
generated workloads or your own tables. Includes the C library and its header.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, bash-completion")
include(CPack)
