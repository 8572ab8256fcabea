# The installed package, and its archive for `cpack`.
include(CMakePackageConfigHelpers)
set(plait_package_dir ${CMAKE_INSTALL_DATADIR}/cmake/plait)

# include/plait/detail is a link in the source tree; the folder itself goes in its place.
install(DIRECTORY include/plait DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} PATTERN detail EXCLUDE)
install(DIRECTORY detail DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/plait REGEX "/detail/build$" EXCLUDE)

install(TARGETS plait plait_linalg plait_solve plait_fft plait_mpi EXPORT plait-targets)
install(EXPORT plait-targets NAMESPACE plait:: DESTINATION ${plait_package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/plait-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES detail/build/plait-config.cmake detail/build/dependencies.cmake detail/build/shared-symbols.list
  ${PROJECT_BINARY_DIR}/plait-config-version.cmake DESTINATION ${plait_package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME plait-${PROJECT_VERSION})
  include(CPack)
endif()
