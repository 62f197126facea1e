cmake_minimum_required(VERSION 3.25)
project(numerus VERSION 0.1.0 LANGUAGES C CXX)

option(NUMERUS_APPS "Build the numerus command" ${PROJECT_IS_TOP_LEVEL})
option(NUMERUS_TABLES "Build numerus::tables, which the apps need" ${NUMERUS_APPS})
option(NUMERUS_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(NUMERUS_WERROR "Treat compiler warnings as errors" OFF)
option(NUMERUS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

include(GNUInstallDirs)
include(cmake/Targets.cmake)

add_subdirectory(libstats)
if(NUMERUS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
