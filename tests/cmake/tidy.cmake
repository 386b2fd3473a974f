# Runs clang-tidy on every source file that is meant to compile, and so on every header.
#
# Its cost is in walking the templates of Eigen and of the library, which is paid once a translation
# unit. So the sources are merged into two: those on other scalar types, and all the rest.

find_program(ERGODIC_CLANG_TIDY clang-tidy REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)
find_package(OpenMP REQUIRED)
ergodic_find_catch()
include(${CMAKE_CURRENT_LIST_DIR}/peers.cmake)

function(ergodic_tidy name)
  set(includes "")
  set(programs "")
  set(others "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    file(RELATIVE_PATH id ${PROJECT_SOURCE_DIR} ${file})
    string(MAKE_C_IDENTIFIER ${id} id)
    set(include "#define main main_${id}\n#include \"${file}\"\n#undef main\n")
    if(text MATCHES "\nnamespace [a-z]" OR NOT text MATCHES "\nint main\\(")
      string(APPEND others "${include}")
      continue()
    endif()
    # A program with no namespace of its own gets one, once its includes have been read outside it.
    cmake_path(GET file PARENT_PATH folder)
    file(STRINGS ${file} directives REGEX "^#(include|if|el|endif)")
    foreach(directive IN LISTS directives)
      if(directive MATCHES "^#include \"(.*)\"")
        if(EXISTS ${folder}/${CMAKE_MATCH_1})
          set(directive "#include \"${folder}/${CMAKE_MATCH_1}\"")
        endif()
      endif()
      string(APPEND includes "${directive}\n")
    endforeach()
    string(APPEND programs "namespace ${id} {\n#include \"${file}\"\n}\n")
  endforeach()

  set(source ${CMAKE_CURRENT_BINARY_DIR}/tidy_${name}.cpp)
  file(WRITE ${source} "// NOLINTBEGIN\n${includes}${programs}${others}// NOLINTEND\n")
  # Never built: it gives the source an entry in compile_commands.json.
  add_library(tidy_${name} OBJECT EXCLUDE_FROM_ALL ${source})
  target_include_directories(tidy_${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(tidy_${name} PRIVATE peers Catch2::Catch2 MPI::MPI_CXX OpenMP::OpenMP_CXX)
  # The compiler's own warnings are for the builds, where the files are as they were written.
  add_test(NAME tidy/${name}
           COMMAND ${ERGODIC_CLANG_TIDY} --quiet --config-file=${PROJECT_SOURCE_DIR}/.clang-tidy
                   --extra-arg=-w -p ${PROJECT_BINARY_DIR} ${source})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/*.cpp
     ${PROJECT_SOURCE_DIR}/examples/*.cpp ${PROJECT_SOURCE_DIR}/docs/*.cpp
     ${PROJECT_SOURCE_DIR}/include/*.cpp)
list(FILTER sources EXCLUDE REGEX "/compile_fail/[^/]*$")
set(other_scalars ${sources})
set(pattern "(_boost|/scalar_types[a-z_]*)_test\\.cpp$")
list(FILTER other_scalars INCLUDE REGEX ${pattern})
list(FILTER sources EXCLUDE REGEX ${pattern})
ergodic_tidy(double ${sources})
ergodic_tidy(other_scalars ${other_scalars})
