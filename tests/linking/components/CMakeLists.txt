# Asks an installed Numerus for one component after another.
cmake_minimum_required(VERSION 3.25)
project(components CXX)

find_package(numerus REQUIRED COMPONENTS core)
if(NOT TARGET numerus::core OR TARGET numerus::stats OR DEFINED ARMADILLO_INCLUDE_DIR)
  message(FATAL_ERROR "core alone must not bring in stats or Armadillo.")
endif()

find_package(numerus QUIET COMPONENTS statistics)
if(numerus_FOUND)
  message(FATAL_ERROR "An unknown component was found.")
endif()

set(CMAKE_DISABLE_FIND_PACKAGE_hwy ON)
find_package(numerus REQUIRED COMPONENTS core OPTIONAL_COMPONENTS stats)
if(numerus_stats_FOUND OR TARGET numerus::stats)
  message(FATAL_ERROR "stats was found without Highway.")
endif()
unset(CMAKE_DISABLE_FIND_PACKAGE_hwy)

find_package(numerus REQUIRED)
if(NOT TARGET numerus::stats OR TARGET numerus::tables)
  message(FATAL_ERROR "The default must be stats alone.")
endif()

# Links every object of each part, so a dependency that the package forgot shows.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foreach(part IN LISTS PARTS)
  find_package(numerus REQUIRED COMPONENTS ${part})
  add_library(${part} SHARED ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${part} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,numerus::${part}>)
  target_link_options(${part} PRIVATE LINKER:-z,defs)
endforeach()

# The installed headers are enough for a program.
if(TARGET numerus::cohort)
  add_executable(scan_cohort ../../../examples/scan_cohort.cpp)
  target_link_libraries(scan_cohort PRIVATE numerus::cohort)
endif()
