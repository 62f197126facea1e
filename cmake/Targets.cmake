# How every target of the project is declared.

if(PROJECT_IS_TOP_LEVEL)
  # Debian gives the name libblas.so.3 to OpenBLAS's pthread build wherever that is installed too,
  # and its threads would compete with OpenMP's.
  find_path(NUMERUS_OPENMP_BLAS libblas.so.3
    PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp NO_DEFAULT_PATH)
  # Installed programs keep finding libraries that lie outside the system's folders.
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# The language level and warnings of our own code. None of it reaches a target that links ours.
function(numerus_configure target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  # Armadillo's own threads would ignore --threads and change the order of its sums.
  target_compile_definitions(${target} PRIVATE ARMA_DONT_USE_OPENMP)
  # Options are passed as {.threads = 2}, which leaves the other fields at their defaults.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${NUMERUS_WERROR}>:-Werror>)
  if(NUMERUS_OPENMP_BLAS AND ARMADILLO_INCLUDE_DIR STREQUAL "/usr/include")
    # Unlike the newer RUNPATH, RPATH also holds for what Armadillo and LibTorch load.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags,-rpath,${NUMERUS_OPENMP_BLAS})
  endif()
  if(NUMERUS_SANITIZE)
    # Instrumented, GCC 12 wrongly warns of uninitialized values inside <regex>. Only a check that
    # can recover can be suppressed; the test preset makes any other finding of it fatal.
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized
      -fsanitize=address,undefined -fno-sanitize-recover=all -fsanitize-recover=null
      -D_GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE -fsanitize=address,undefined)
  endif()
endfunction()

# Under CMAKE_UNITY_BUILD, which the presets set, each folder of a target compiles as one file.
# Most of a file's time goes to templates that its neighbors need too. File-local names must
# therefore be unique in their folder.
function(numerus_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Highway includes such a file again for each vector target, so it must stand alone.
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      string(MAKE_C_IDENTIFIER ${group} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# Declares numerus::<part> from include/numerus/<part>/ and src/<part>/ of the calling folder.
function(numerus_add_part part)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${part}/*.cpp)
  add_library(numerus_${part} STATIC ${sources})
  add_library(numerus::${part} ALIAS numerus_${part})
  set_target_properties(numerus_${part} PROPERTIES EXPORT_NAME ${part})
  target_compile_features(numerus_${part} PUBLIC cxx_std_17)
  target_include_directories(numerus_${part}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src)
  # A project that fetches Numerus and names no build type would get it unoptimized.
  target_compile_options(numerus_${part} PRIVATE $<$<CONFIG:>:-O3>)
  numerus_configure(numerus_${part})
  numerus_group_by_folder(numerus_${part})
endfunction()
