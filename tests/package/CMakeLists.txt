# A user's project. It takes ergodic from FROM_GIT if that is set, or else from an installed copy.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(FROM_GIT)
  include(FetchContent)
  FetchContent_Declare(ergodic GIT_REPOSITORY ${FROM_GIT} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(ergodic)
else()
  find_package(ergodic 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp second.cpp)
target_link_libraries(consumer PRIVATE ergodic::ergodic)

if(ALSO_COMPILED)
  add_executable(consumer_compiled main.cpp second.cpp)
  target_link_libraries(consumer_compiled PRIVATE ergodic::compiled)
endif()

foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS LINK_OPTIONS)
  get_target_property(leaked ergodic::ergodic INTERFACE_${property})
  if(leaked)
    message(FATAL_ERROR "ergodic passes ${property} to its users: ${leaked}")
  endif()
endforeach()
if(TARGET unit OR TARGET ergodic_develop OR CMAKE_BUILD_TYPE OR CMAKE_CXX_FLAGS MATCHES "-O")
  message(FATAL_ERROR "ergodic adds its tests or its settings to its users' builds")
endif()
