find_package(fmt 9 CONFIG REQUIRED)
find_package(hwy 1.0.3 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
# Debian's NIFTIConfig.cmake names a file that does not exist.
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)

numerus_add_part(imaging)
target_include_directories(numerus_imaging SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR} ${HDF5_INCLUDE_DIRS})
target_link_libraries(numerus_imaging
  PUBLIC numerus::stats numerus::tables
  PRIVATE fmt::fmt hwy::hwy nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads
          ${NIFTI_LIBRARY} ${HDF5_C_LIBRARIES})
target_compile_features(numerus_imaging PUBLIC cxx_std_20)
target_precompile_headers(numerus_imaging PRIVATE <armadillo>)
