find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Armadillo 11 REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(hwy 1.0.3 CONFIG REQUIRED)

numerus_add_part(core)
target_link_libraries(numerus_core PRIVATE OpenMP::OpenMP_CXX)
target_compile_definitions(numerus_core PRIVATE NUMERUS_VERSION="${PROJECT_VERSION}")

numerus_add_part(stats)
# An installed copy finds Armadillo afresh (cmake/numerus-config.cmake), and needs no Boost.
target_include_directories(numerus_stats SYSTEM PUBLIC "$<BUILD_INTERFACE:${ARMADILLO_INCLUDE_DIRS}>")
target_link_libraries(numerus_stats
  PUBLIC numerus::core "$<BUILD_INTERFACE:${ARMADILLO_LIBRARIES}>"
  PRIVATE $<BUILD_INTERFACE:Boost::headers> hwy::hwy hwy::hwy_contrib)
target_precompile_headers(numerus_stats PRIVATE <armadillo>)

if(PROJECT_IS_TOP_LEVEL)
  add_executable(jarque_bera_table EXCLUDE_FROM_ALL tools/jarque_bera_table.cpp)
  numerus_configure(jarque_bera_table)
  target_link_libraries(jarque_bera_table PRIVATE numerus::core)
endif()

if(NUMERUS_TABLES)
  find_package(fmt 9 CONFIG REQUIRED)
  find_package(pugixml CONFIG REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(NUMERUS_FORMATS REQUIRED IMPORTED_TARGET libisal libzip libutf8proc)
  # Only its headers are used here: the library is loaded, by its versioned name, on first use.
  find_path(NUMERUS_HDF5_INCLUDE hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
  find_library(NUMERUS_HDF5_LIBRARY NAMES hdf5_serial hdf5 REQUIRED)
  file(REAL_PATH ${NUMERUS_HDF5_LIBRARY} hdf5_library)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" hdf5_library ${hdf5_library})
  if(NUMERUS_MANYLINUX)
    set(hdf5_library libnumerus_hdf5.so) # See python/CMakeLists.txt.
  endif()
  find_path(NUMERUS_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
  find_path(NUMERUS_XXHASH_INCLUDE xxhash.h REQUIRED)

  numerus_add_part(tables)
  target_include_directories(numerus_tables SYSTEM PRIVATE
    ${NUMERUS_FAST_FLOAT_INCLUDE} ${NUMERUS_XXHASH_INCLUDE} ${NUMERUS_HDF5_INCLUDE})
  set_source_files_properties(src/tables/mat/v73.cpp PROPERTIES
    COMPILE_DEFINITIONS NUMERUS_HDF5_LIBRARY="${hdf5_library}")
  target_link_libraries(numerus_tables
    PUBLIC numerus::stats
    PRIVATE fmt::fmt hwy::hwy pugixml::pugixml PkgConfig::NUMERUS_FORMATS ${CMAKE_DL_LIBS})
  # It is part of glibc, but conda's header leads to a library of its own.
  find_library(NUMERUS_ICONV_LIBRARY iconv)
  if(NUMERUS_ICONV_LIBRARY)
    target_link_libraries(numerus_tables PRIVATE ${NUMERUS_ICONV_LIBRARY})
  endif()
  target_precompile_headers(numerus_tables PRIVATE <armadillo> <fmt/format.h>)

  find_package(nlohmann_json 3.11 CONFIG REQUIRED)
  find_package(Threads REQUIRED)
  numerus_add_part(store)
  target_link_libraries(numerus_store
    PUBLIC numerus::tables nlohmann_json::nlohmann_json PRIVATE fmt::fmt Threads::Threads)
  target_compile_features(numerus_store PUBLIC cxx_std_20)

  numerus_add_part(analysis)
  target_link_libraries(numerus_analysis
    PUBLIC numerus::store PRIVATE fmt::fmt $<BUILD_INTERFACE:Boost::headers>)
  target_include_directories(numerus_analysis SYSTEM PRIVATE ${NUMERUS_FAST_FLOAT_INCLUDE})
endif()
