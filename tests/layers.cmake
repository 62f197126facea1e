# Fails if any include runs against the layers of docs/architecture.md.
# usage: cmake -DROOT=<source folder> -P layers.cmake

# What the code of each part may include, besides its own headers and the standard library.
set(core omp.h sys/)
set(stats numerus/core armadillo boost/math hwy)
set(tables numerus/core numerus/stats armadillo fmt hwy fast_float isa-l xxhash zip.h pugixml hdf5.h
  utf8proc.h iconv.h dlfcn.h fcntl.h unistd.h sys/)
set(imaging numerus/core numerus/stats numerus/tables armadillo fmt hwy nlohmann nifti hdf5.h pugixml
  fcntl.h unistd.h sys/)
set(preprocess numerus/core numerus/stats numerus/imaging imaging/ armadillo fmt hwy itk)
set(stimuli numerus/core)
set(probes numerus/core numerus/stats armadillo)
set(nets numerus/core numerus/stats numerus/tables armadillo fmt hwy ATen/ c10/ torch/ dnnl malloc.h omp.h)

# Reports each include of `files` that matches `subject` and starts with none of the rest.
function(check_includes files subject)
  list(JOIN ARGN "|" allowed)
  file(GLOB_RECURSE files ${files})
  if(NOT files)
    message(SEND_ERROR "A layer has no files: ${ARGV0}")
  endif()
  foreach(file IN LISTS files)
    file(STRINGS ${file} lines REGEX "^#include")
    foreach(line IN LISTS lines)
      string(REGEX REPLACE "^#include [<\"]([^>\"]+).*" "\\1" header "${line}")
      if(header MATCHES "${subject}" AND NOT header MATCHES "^(${allowed})")
        message(SEND_ERROR "${file} may not include ${header}")
      endif()
    endforeach()
  endforeach()
endfunction()

set(not_standard "[./]|^armadillo$")
foreach(place libstats/core libstats/stats libstats/tables libimaging/imaging libimaging/preprocess
    libnets/stimuli libnets/probes libnets/nets)
  cmake_path(GET place PARENT_PATH library)
  cmake_path(GET place FILENAME part)
  check_includes("${ROOT}/${library}/include/numerus/${part}/*;${ROOT}/${library}/src/${part}/*"
    ${not_standard} numerus/${part}/ ${part}/ ${${part}})
endforeach()

# Shared app code and the front door see only libstats, and no workflow includes a program.
set(ours "^(numerus|workflows|fmri|stats|tables|imaging|preprocess|nets|ATen|c10|torch|\\.\\.)/")
set(libstats numerus/core/ numerus/stats/ numerus/tables/)
set(light_workflows workflows/cpm/ workflows/stats/ workflows/psychophysics/)
check_includes(${ROOT}/apps/common/* ${ours} ${libstats})
foreach(folder IN LISTS light_workflows ITEMS numerus/)
  check_includes(${ROOT}/apps/${folder}* ${ours} ${libstats} ${light_workflows})
endforeach()
set(fmri ${libstats} numerus/imaging/ numerus/preprocess/ workflows/fmri/ ${light_workflows})
check_includes("${ROOT}/apps/fmri/*;${ROOT}/apps/workflows/fmri/*" ${ours} ${fmri})
set(neuromarker ${fmri} numerus/stimuli/ workflows/neuromarker/)
check_includes(${ROOT}/apps/workflows/neuromarker/* ${ours} ${neuromarker})
check_includes(${ROOT}/apps/neuromarker/* ${ours} ${neuromarker})
# The network studies share workflows/networks, and reach LibTorch only through numerus::nets.
set(networks ${libstats} numerus/stimuli/ numerus/probes/ numerus/nets/ workflows/networks/)
check_includes(${ROOT}/apps/workflows/networks/* ${ours} ${networks})
file(GLOB studies RELATIVE ${ROOT}/apps ${ROOT}/apps/enumeration ${ROOT}/apps/number-*)
foreach(study IN LISTS studies)
  string(MAKE_C_IDENTIFIER ${study} name)
  check_includes("${ROOT}/apps/${study}/*;${ROOT}/apps/workflows/${name}/*" ${ours} ${networks} workflows/${name}/)
endforeach()
