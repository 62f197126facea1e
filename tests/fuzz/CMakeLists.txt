# The fuzz program, which tests/long/fuzz.sh builds with Clang. Only the parsers are compiled again,
# with libFuzzer, ASan and UBSan; what they call comes from the ordinary build in build/.
cmake_minimum_required(VERSION 3.25)
project(numerus_fuzz LANGUAGES C CXX)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/Targets.cmake)

find_package(HDF5 REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(packages REQUIRED IMPORTED_TARGET armadillo cpp-httplib fmt libcrypto libcurl libhwy
  libhwy-contrib libisal libpng libutf8proc libzip pugixml tomlplusplus)
find_path(nifti_include nifti1_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(hdf5 NAMES hdf5_serial hdf5 REQUIRED)

file(GLOB_RECURSE parsers CONFIGURE_DEPENDS ${root}/libstats/src/tables/*.cpp
  ${root}/libstats/src/analysis/connectomes/*.cpp)
list(APPEND parsers ${root}/libstats/src/stats/linear/formula.cpp)
foreach(name atlas bids cifti cifti_signals confounds mat4 motion nifti_data nifti_header
        nifti_placement layouts node_lists raw_layout scan transform_files)
  list(APPEND parsers ${root}/libimaging/src/imaging/${name}.cpp)
endforeach()
foreach(name masks model shards)
  list(APPEND parsers ${root}/libstats/src/analysis/cpm/${name}.cpp)
endforeach()
list(APPEND parsers ${root}/libstats/src/analysis/shards.cpp ${root}/apps/neuromarker/study/plan.cpp)

# Clang parses the headers of LibTorch 1.13 only as C++17.
set(with_torch ${root}/libnets/src/nets/safetensors.cpp nets/safetensors.cpp)
set_source_files_properties(${with_torch} PROPERTIES COMPILE_OPTIONS -std=c++17)

file(GLOB targets CONFIGURE_DEPENDS *.cpp)

add_executable(fuzz ${targets} ${parsers} ${with_torch})
set_target_properties(fuzz PROPERTIES CXX_STANDARD 20 UNITY_BUILD ON)
numerus_group_by_folder(fuzz)
target_include_directories(fuzz PRIVATE ${root}/apps ${root}/libimaging/include
  ${root}/libimaging/src ${root}/libnets/include ${root}/libnets/src ${root}/libstats/include
  ${root}/libstats/src ${nifti_include} ${HDF5_INCLUDE_DIRS})
target_compile_definitions(fuzz PRIVATE ARMA_DONT_USE_OPENMP _GLIBCXX_ASSERTIONS
  NUMERUS_HDF5_LIBRARY="${hdf5}")
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
# Armadillo takes the address of an empty matrix's first value, and never reads it.
target_compile_options(fuzz PRIVATE -O1 -gline-tables-only -Wno-deprecated-declarations
  ${sanitizers} -fno-sanitize=null)

file(GLOB archives CONFIGURE_DEPENDS ${root}/build/lib*/*.a ${root}/build/apps/*.a)
# The first definition of a function is the one kept, and that is the instrumented one.
target_link_options(fuzz PRIVATE ${sanitizers} LINKER:--allow-multiple-definition)
target_link_libraries(fuzz PRIVATE "$<LINK_GROUP:RESCAN,${archives}>" PkgConfig::packages
  ${hdf5} niftiio dnnl torch_cpu c10 -l:libgomp.so.1)
