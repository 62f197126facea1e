# Each .cpp file here is a whole program. The folders are projects of their own.
find_package(Eigen3 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT NUMERUS_NETS)
  list(FILTER sources EXCLUDE REGEX /nets_[^/]*$)
endif()
if(NOT NUMERUS_FMRI)
  list(FILTER sources EXCLUDE REGEX /scan_[^/]*$)
endif()
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  numerus_configure(example_${name})
  set_target_properties(example_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  # The work is done in the library, and this compiles faster.
  target_compile_options(example_${name} PRIVATE -O0)
  target_link_libraries(example_${name} PRIVATE
    numerus::stats $<TARGET_NAME_IF_EXISTS:numerus::analysis> numerus::probes numerus::stimuli
    Eigen3::Eigen)
  if(name MATCHES ^nets_)
    target_link_libraries(example_${name} PRIVATE numerus::nets)
  elseif(name MATCHES ^scan_)
    target_link_libraries(example_${name} PRIVATE numerus::cohort)
  endif()
  add_test(NAME Example.${name} COMMAND bash ${PROJECT_SOURCE_DIR}/tests/linking/check_example.sh
    ${name}.cpp $<TARGET_FILE:example_${name}>)
endforeach()

if(TARGET apps_tests)
  add_dependencies(apps_tests example_dot_study)
endif()

# Never built: it gives the linter the compile commands of the outside projects.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(outside_examples OBJECT EXCLUDE_FROM_ALL ${sources})
numerus_configure(outside_examples)
target_link_libraries(outside_examples PRIVATE numerus::stats)
