file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${file})
  set_tests_properties(Python.${name} PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;OMP_WAIT_POLICY=passive")
endforeach()
# Debian's PyTorch is small beside LibTorch, where that of PyPI takes gigabytes.
if(NUMERUS_NETS AND EXISTS /usr/lib/python3/dist-packages/torch AND NOT DEFINED ENV{CONDA_PREFIX})
  add_test(NAME Python.torch_helper COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/torch_helper.py)
  set_tests_properties(Python.torch_helper PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;OMP_WAIT_POLICY=passive")
endif()
# The functions are generated, so their types can be checked only after a build.
add_test(NAME Python.types WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/python
  COMMAND ${Python_EXECUTABLE} -m mypy --config-file ${PROJECT_SOURCE_DIR}/pyproject.toml
    numerus ${PROJECT_SOURCE_DIR}/python/generate.py)
