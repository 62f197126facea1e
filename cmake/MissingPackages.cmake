# Under pip, names all the Debian packages that a build lacks at once. CMake would name one at a time.
find_program(NUMERUS_DPKG dpkg-query)
if(NOT NUMERUS_DPKG OR DEFINED ENV{CMAKE_PREFIX_PATH})
  return()
endif()
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/packages.txt lines REGEX "^(build|fmri):")
string(REGEX MATCHALL "[^ ;]+-dev|g\\+\\+|pkg-config" packages "${lines}")
list(REMOVE_DUPLICATES packages)
set(missing "")
foreach(package IN LISTS packages)
  execute_process(COMMAND ${NUMERUS_DPKG} -Wf "\${db:Status-Status}" ${package}
    OUTPUT_VARIABLE status ERROR_QUIET)
  if(NOT status STREQUAL "installed")
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "Packages are missing. Run this as root, and then pip again:\n"
    " apt-get install${missing}\n"
    "If you have these libraries elsewhere, name that place in CMAKE_PREFIX_PATH.")
endif()
