find_package(fmt 9 CONFIG REQUIRED)

numerus_add_part(stimuli)
target_link_libraries(numerus_stimuli PUBLIC numerus::core)

numerus_add_part(probes)
target_link_libraries(numerus_probes PUBLIC numerus::stats)

if(NUMERUS_NETS)
  find_package(Torch REQUIRED)
  find_package(hwy CONFIG REQUIRED)
  find_package(nlohmann_json CONFIG REQUIRED)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  # Its CMake package would ask for OpenCL's headers, which only its GPU engine needs.
  find_path(NUMERUS_DNNL_INCLUDE dnnl.hpp REQUIRED)
  find_library(NUMERUS_DNNL_LIBRARY dnnl REQUIRED)
  numerus_add_part(nets)
  target_link_libraries(numerus_nets
    PUBLIC numerus::stats
    PRIVATE numerus::tables torch fmt::fmt hwy::hwy nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX
      ${NUMERUS_DNNL_LIBRARY})
  target_include_directories(numerus_nets SYSTEM PRIVATE ${NUMERUS_DNNL_INCLUDE})
endif()
