find_package(GTest REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
numerus_configure(test_support)
numerus_group_by_folder(test_support)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PRIVATE
  NUMERUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}" NUMERUS_BUILD_DIR="${PROJECT_BINARY_DIR}")

# Links every .cpp under the folders into one test program, since linking is slow.
function(numerus_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCEPT" "FOLDERS;LIBRARIES")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCEPT})
  endif()
  add_executable(${name} ${sources})
  numerus_configure(${name})
  numerus_group_by_folder(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  # Assertions compile several times faster with less optimization.
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} test_support GTest::gmock_main)
  target_precompile_headers(${name} PRIVATE <armadillo> <gmock/gmock.h>)
  # Tests run side by side, where threads that spin while they wait would starve each other.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

numerus_add_tests(libnets_tests FOLDERS libnets EXCEPT "/tests/libnets/nets/"
  LIBRARIES numerus::stimuli numerus::stats numerus::probes)
numerus_add_tests(libstats_tests FOLDERS libstats LIBRARIES numerus::stats hwy::hwy Eigen3::Eigen
  $<TARGET_NAME_IF_EXISTS:numerus::analysis>)
# The CPM selector has no public door of its own.
target_include_directories(libstats_tests PRIVATE ${PROJECT_SOURCE_DIR}/libstats/src)

if(NUMERUS_APPS)
  numerus_add_tests(apps_tests FOLDERS apps EXCEPT "/tests/apps/(fmri|neuromarker|preprocess|networks)/"
    LIBRARIES app_cli)
  add_dependencies(apps_tests numerus)
endif()

if(NUMERUS_FMRI)
  find_package(HDF5 REQUIRED COMPONENTS C)
  numerus_add_tests(libimaging_tests FOLDERS libimaging EXCEPT "/tests/libimaging/preprocess/"
    LIBRARIES numerus::imaging hwy::hwy HDF5::HDF5)
endif()
if(NUMERUS_FMRI AND NUMERUS_APPS)
  numerus_add_tests(fmri_tests FOLDERS apps/fmri LIBRARIES app_fmri httplib::httplib)
  add_dependencies(fmri_tests numerus numerus-fmri)
  numerus_add_tests(neuromarker_tests FOLDERS apps/neuromarker LIBRARIES app_neuromarker)
  add_dependencies(neuromarker_tests numerus numerus-fmri numerus-neuromarker)
  numerus_add_tests(preprocess_tests FOLDERS libimaging/preprocess apps/preprocess
    LIBRARIES numerus::preprocess hwy::hwy app_cli)
  # The single steps have no public door of their own.
  target_include_directories(preprocess_tests PRIVATE ${PROJECT_SOURCE_DIR}/libimaging/src)
  add_dependencies(preprocess_tests numerus numerus-fmri)
  add_subdirectory(docs)
endif()
if(NUMERUS_NETS)
  numerus_add_tests(nets_tests FOLDERS libnets/nets
    LIBRARIES numerus::nets numerus::stimuli numerus::tables torch hwy::hwy)
  # Layers and steps have no public door of their own.
  target_include_directories(nets_tests PRIVATE ${PROJECT_SOURCE_DIR}/libnets/src)
endif()
if(NUMERUS_NETS AND NUMERUS_APPS)
  find_package(PNG REQUIRED)
  # These run the programs, and so do not wait for LibTorch to load themselves.
  numerus_add_tests(networks_tests FOLDERS apps/networks
    LIBRARIES app_networks PNG::PNG)
  add_dependencies(networks_tests
    numerus numerus-enumeration numerus-number-line numerus-number-units)
endif()

if(NUMERUS_FMRI AND NUMERUS_NETS AND NUMERUS_APPS)
  # long/fuzz.sh builds these with Clang. Here they only give lint their compile commands.
  add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL fuzz/main.cpp fuzz/targets.cpp
    fuzz/nets/safetensors.cpp)
  numerus_configure(fuzz_targets)
  target_link_libraries(fuzz_targets PRIVATE app_neuromarker numerus::nets torch)
  target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/libnets/src)
endif()

if(NUMERUS_PYTHON)
  add_subdirectory(python)
endif()

add_test(NAME Layers.IncludesRunOneWay
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

# Programs that time a library call for the scripts in benchmarks/.
function(numerus_add_benchmarks names)
  foreach(name IN LISTS names)
    add_executable(${name}_benchmark benchmarks/${name}.cpp)
    numerus_configure(${name}_benchmark)
    set_target_properties(${name}_benchmark PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name}_benchmark PRIVATE ${ARGN})
  endforeach()
endfunction()
if(NUMERUS_APPS)
  numerus_add_benchmarks("cpm_library;scaling;stimuli;two_way" numerus::stimuli numerus::tables)
endif()
if(NUMERUS_NETS)
  numerus_add_benchmarks("counting;line_step" numerus::nets numerus::stimuli)
endif()
