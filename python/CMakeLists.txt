# Assembles the package in the build folder, as python/numerus, and installs it from there.
if(NOT NUMERUS_APPS OR NOT NUMERUS_FMRI)
  message(FATAL_ERROR "NUMERUS_PYTHON needs NUMERUS_APPS and NUMERUS_FMRI")
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/numerus)
set(programs numerus numerus-fmri numerus-neuromarker)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NOSTRIP ${sources})
numerus_configure(_core)
numerus_group_by_folder(_core)
find_package(OpenMP REQUIRED COMPONENTS CXX)
target_link_libraries(_core PRIVATE app_numerus app_neuromarker app_battery OpenMP::OpenMP_CXX)
# Nothing of the static libraries may meet another module's copy.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB_RECURSE written CONFIGURE_DEPENDS numerus/*.py)
add_custom_command(OUTPUT ${package}/_commands.py
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/numerus ${package}
  COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${package}
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin
  DEPENDS _core generate.py ${written})
nanobind_add_stub(core_stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package}
  INCLUDE_PRIVATE DEPENDS _core)
add_custom_target(python_package ALL DEPENDS ${package}/_commands.py core_stub ${programs})

install(DIRECTORY ${package} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL
  FILES_MATCHING PATTERN "*.py" PATTERN "*.pyi" PATTERN py.typed
  REGEX "/(bin|__pycache__)$" EXCLUDE)
install(TARGETS _core DESTINATION numerus COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS ${programs} DESTINATION numerus/bin COMPONENT python EXCLUDE_FROM_ALL)

# For cmake/package/wheel.sh. HDF5 gets another name in a wheel, so `numerus`, which loads it on
# first use, reaches it through this empty library.
if(NUMERUS_MANYLINUX)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/../licenses DESTINATION numerus COMPONENT python)
  file(CONFIGURE OUTPUT empty.c CONTENT "")
  add_library(numerus_hdf5 SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  target_link_libraries(numerus_hdf5 PRIVATE -Wl,--no-as-needed ${NUMERUS_HDF5_LIBRARY})
  add_dependencies(python_package numerus_hdf5)
  install(TARGETS numerus_hdf5 DESTINATION numerus/bin COMPONENT python)
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/bin)
endif()
