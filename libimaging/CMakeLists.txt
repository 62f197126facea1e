find_package(fmt 9 CONFIG REQUIRED)
find_package(hwy 1.0.3 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
# Debian's NIFTIConfig.cmake names a file that does not exist, and conda-forge has NIfTI clib only
# as a part of ITK.
find_path(NIFTI1_INCLUDE_DIR nifti1_io.h PATH_SUFFIXES nifti ITK-5.3 ITK-5.4 REQUIRED)
find_library(NIFTI1_LIBRARY NAMES niftiio ITKniftiio-5.3 ITKniftiio-5.4 NAMES_PER_DIR REQUIRED)

numerus_add_part(imaging)
target_include_directories(numerus_imaging SYSTEM PRIVATE ${NIFTI1_INCLUDE_DIR} ${HDF5_INCLUDE_DIRS})
target_link_libraries(numerus_imaging
  PUBLIC numerus::stats numerus::tables
  PRIVATE fmt::fmt hwy::hwy nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads
          ${NIFTI1_LIBRARY} ${HDF5_C_LIBRARIES})
target_compile_features(numerus_imaging PUBLIC cxx_std_20)
target_precompile_headers(numerus_imaging PRIVATE <armadillo>)

numerus_add_part(preprocess)
target_link_libraries(numerus_preprocess PUBLIC numerus::imaging PRIVATE fmt::fmt hwy::hwy)
# Lets the compiler vectorize loops that choose between two values.
target_compile_options(numerus_preprocess PRIVATE -fno-trapping-math)

find_package(CURL 7.85 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
numerus_add_part(cohort)
target_link_libraries(numerus_cohort
  PUBLIC numerus::preprocess numerus::store PRIVATE fmt::fmt CURL::libcurl OpenSSL::Crypto)
# Its hot loops are in the parts below, and this compiles faster.
target_compile_options(numerus_cohort PRIVATE $<$<CONFIG:Release>:-O1>)
