find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 2.1 CONFIG REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(PNG REQUIRED)

# Declares the library <name> from the sources under `folder`.
function(numerus_add_app_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} STATIC ${sources})
  numerus_configure(${name})
  numerus_group_by_folder(${name})
  # Apps parse, call and write. Their hot loops are in the libraries, and this compiles faster.
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Declares a program from the sources in `folder`.
function(numerus_add_program name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  numerus_configure(${name})
  numerus_group_by_folder(${name})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_libraries(${name} PRIVATE ${ARGN})
  install(TARGETS ${name} COMPONENT programs)
  set_property(GLOBAL APPEND PROPERTY NUMERUS_PROGRAMS ${name})
endfunction()

numerus_add_app_library(app_common common
  numerus::stats $<TARGET_NAME_IF_EXISTS:numerus::tables> fmt::fmt nlohmann_json::nlohmann_json
  Boost::headers)
target_link_libraries(app_common PRIVATE CLI11::CLI11 PNG::PNG)

# A target for each workflow, so that `numerus` links only libstats.
numerus_add_app_library(workflow_cpm workflows/cpm app_common)
numerus_add_app_library(workflow_stats workflows/stats app_common)
numerus_add_app_library(workflow_psychophysics workflows/psychophysics app_common)

numerus_add_program(numerus numerus workflow_cpm workflow_stats workflow_psychophysics)

if(NUMERUS_FMRI)
  numerus_add_app_library(workflow_fmri workflows/fmri app_common numerus::preprocess)
  find_package(CURL 7.85 REQUIRED)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  target_link_libraries(workflow_fmri PRIVATE CURL::libcurl OpenSSL::Crypto)
  numerus_add_program(numerus-fmri fmri workflow_fmri)

  find_package(tomlplusplus 3.3 CONFIG REQUIRED)
  numerus_add_app_library(workflow_neuromarker workflows/neuromarker
    workflow_cpm workflow_psychophysics workflow_fmri)
  target_link_libraries(workflow_neuromarker PRIVATE tomlplusplus::tomlplusplus)
  # Debian describes cpp-httplib to pkg-config only, and conda-forge to CMake only.
  find_package(httplib CONFIG QUIET GLOBAL)
  if(httplib_FOUND)
    # Before glibc 2.34, its name lookup needs a library that it does not list.
    target_link_libraries(httplib::httplib INTERFACE anl)
  else()
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
    add_library(httplib::httplib ALIAS PkgConfig::httplib)
  endif()
  target_link_libraries(workflow_neuromarker PUBLIC numerus::stimuli httplib::httplib)
  numerus_add_program(numerus-neuromarker neuromarker workflow_neuromarker)
endif()

if(NUMERUS_NETS)
  numerus_add_app_library(workflow_networks workflows/networks
    app_common numerus::stimuli numerus::probes numerus::nets)
  foreach(study enumeration number-line number-units)
    string(MAKE_C_IDENTIFIER ${study} name)
    numerus_add_app_library(workflow_${name} workflows/${name} workflow_networks)
    numerus_add_program(numerus-${study} ${study} workflow_${name})
  endforeach()
endif()
