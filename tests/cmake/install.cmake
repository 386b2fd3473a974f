# Installs the headers, a CMake package and a pkg-config file. The installed tree can be moved.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/ergodic)
set(generated ${PROJECT_BINARY_DIR}/package)

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS ergodic ergodic_compiled EXPORT ergodic-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT ergodic-targets NAMESPACE ergodic:: DESTINATION ${package_dir})

write_basic_package_version_file(${generated}/ergodic-config-version.cmake
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
file(WRITE ${generated}/ergodic-config.cmake [[
include(CMakeFindDependencyMacro)
# No single version request matches both Eigen 3.4 and Eigen 5.
if(NOT TARGET Eigen3::Eigen)
  find_dependency(Eigen3 CONFIG)
  if(Eigen3_VERSION VERSION_LESS 3.4)
    set(ergodic_FOUND FALSE)
    set(ergodic_NOT_FOUND_MESSAGE "ergodic needs Eigen 3.4 or later, and found ${Eigen3_VERSION}")
    return()
  endif()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/ergodic-targets.cmake")
]])
install(FILES ${generated}/ergodic-config.cmake ${generated}/ergodic-config-version.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT ${generated}/ergodic.pc @ONLY CONTENT [[
includedir=${pcfiledir}/@headers@

Name: ergodic
Description: @PROJECT_DESCRIPTION@ (C++20)
Version: @PROJECT_VERSION@
Requires: eigen3 >= 3.4
Cflags: -I${includedir}
]])
install(FILES ${generated}/ergodic.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME ergodic-${PROJECT_VERSION})
  set(CPACK_SOURCE_IGNORE_FILES /\\\\.git/ ${PROJECT_SOURCE_DIR}/build)
  include(CPack)
endif()
