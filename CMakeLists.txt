cmake_minimum_required(VERSION 3.21)

file(STRINGS include/ergodic/core/version.hpp version REGEX "^#define ERGODIC_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(ergodic VERSION ${version} LANGUAGES CXX
        DESCRIPTION "Guaranteed bounds on the time averages of Markov chains")

option(ERGODIC_DEVELOP "Build the examples and the tests" ${PROJECT_IS_TOP_LEVEL})
option(ERGODIC_FETCH "Put a copy of a missing dependency in the build folder" ${PROJECT_IS_TOP_LEVEL})
option(ERGODIC_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})

# The library

include(GNUInstallDirs)
include(tests/cmake/dependencies.cmake)
ergodic_find_eigen()

add_library(ergodic INTERFACE)
add_library(ergodic::ergodic ALIAS ergodic)
if(NOT PROJECT_IS_TOP_LEVEL)
  set(system SYSTEM)  # A consumer's warning flags do not apply to these headers.
else()
  set(system "")
endif()
target_include_directories(ergodic ${system} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(ergodic INTERFACE cxx_std_20)
target_link_libraries(ergodic INTERFACE $<BUILD_INTERFACE:Eigen3::Eigen> $<INSTALL_INTERFACE:Eigen3::Eigen>)

# The source is compiled as part of each target that links this, since Eigen's alignment must agree
# with that target's flags.
add_library(ergodic_compiled INTERFACE)
add_library(ergodic::compiled ALIAS ergodic_compiled)
set_target_properties(ergodic_compiled PROPERTIES EXPORT_NAME compiled)
target_link_libraries(ergodic_compiled INTERFACE ergodic)
target_compile_definitions(ergodic_compiled INTERFACE ERGODIC_COMPILED)
target_sources(ergodic_compiled INTERFACE
               $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/ergodic/compiled.cpp>
               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/ergodic/compiled.cpp>)

if(ERGODIC_INSTALL)
  include(tests/cmake/install.cmake)
endif()

# Examples and tests

if(ERGODIC_DEVELOP)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

  add_library(ergodic_develop INTERFACE)
  target_link_libraries(ergodic_develop INTERFACE ergodic::ergodic)
  target_compile_definitions(ergodic_develop INTERFACE ERGODIC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  if(NOT MSVC)
    target_compile_options(ergodic_develop INTERFACE
                           -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
    # With no level chosen: the quickest to compile that still runs Eigen at speed, assertions on.
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_CXX_FLAGS MATCHES "-O")
      string(APPEND CMAKE_CXX_FLAGS " -O1")
    endif()
  endif()

  enable_testing()
  add_subdirectory(tests)  # First, since it has the longest jobs.
  add_subdirectory(examples)
endif()
