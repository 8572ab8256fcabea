# What plait's targets need, as this machine has it: the flags, CCCL, OpenMP, the mathematical libraries and MPI.
# The source tree and the installed package both include it, so an install holds no paths of the machine that made it.
if(TARGET plait::dependencies)
  return()
endif()

add_library(plait::dependencies INTERFACE IMPORTED GLOBAL)

# A project may have enabled only CUDA, and CMake 3.25 does not know cuda_std_20.
target_compile_features(plait::dependencies INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
target_compile_options(plait::dependencies INTERFACE
  $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20> $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)

# Thrust, CUB and libcu++: from PLAIT_CCCL_DIR, else the CUDA toolkit, else a download.
set(PLAIT_CCCL_DIR "" CACHE PATH "A CCCL checkout or include folder to use in place of the CUDA toolkit's")
if(CMAKE_CXX_COMPILER_LOADED OR CMAKE_C_COMPILER_LOADED)
  find_package(CUDAToolkit 12 QUIET)
endif()
set(plait_toolkit_dirs ${CUDAToolkit_INCLUDE_DIRS} ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
if(NOT plait_toolkit_dirs AND NOT PLAIT_CCCL_DIR)
  include(FetchContent)
  message(STATUS "plait: no CUDA toolkit found; downloading the headers of CCCL 3.0.1 into the build folder")
  FetchContent_Declare(plait_cccl GIT_REPOSITORY https://github.com/NVIDIA/cccl.git GIT_TAG v3.0.1 GIT_SHALLOW ON
    SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(plait_cccl)
  set(PLAIT_CCCL_DIR ${plait_cccl_SOURCE_DIR})
endif()
foreach(plait_root IN LISTS PLAIT_CCCL_DIR plait_toolkit_dirs)
  foreach(plait_dir ${plait_root}/thrust ${plait_root}/cub ${plait_root}/libcudacxx/include ${plait_root}/cccl ${plait_root})
    file(GLOB plait_marks ${plait_dir}/thrust/version.h ${plait_dir}/cub/version.cuh ${plait_dir}/cuda/std/version
      ${plait_dir}/cuda_runtime_api.h)
    if(plait_marks)
      target_include_directories(plait::dependencies INTERFACE ${plait_dir})
    endif()
  endforeach()
endforeach()

# Host space is serial without OpenMP.
if(CMAKE_CXX_COMPILER_LOADED)
  find_package(OpenMP QUIET COMPONENTS CXX)
endif()
if(OpenMP_CXX_FOUND)
  separate_arguments(plait_openmp_flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
  target_compile_options(plait::dependencies INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${plait_openmp_flags}>"
    $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=-fopenmp>)
  target_link_libraries(plait::dependencies INTERFACE ${OpenMP_CXX_LIBRARIES})
endif()

# A plugin finds the current stream and the pool only among the symbols that the program exports.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(plait_is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  target_link_options(plait::dependencies INTERFACE
    "$<HOST_LINK:$<${plait_is_program}:LINKER:--dynamic-list=${CMAKE_CURRENT_LIST_DIR}/shared-symbols.list>>")
endif()

# Each space needs its own libraries, and only if the program calls them there.
foreach(plait_part linalg solve fft)
  add_library(plait::${plait_part}_dependencies INTERFACE IMPORTED GLOBAL)
endforeach()
target_link_libraries(plait::solve_dependencies INTERFACE plait::linalg_dependencies)

# FindCUDAToolkit needs C or C++ to be enabled, so its places are searched here too. The HPC SDK keeps its libraries in
# math_libs, two folders above the toolkit.
string(REGEX MATCH "[0-9]+[.][0-9]+" plait_cuda_version "${CUDAToolkit_VERSION} ${CMAKE_CUDA_COMPILER_VERSION}")
set(plait_math_dirs)
foreach(plait_root IN LISTS CUDAToolkit_LIBRARY_ROOT CMAKE_CUDA_COMPILER_TOOLKIT_ROOT)
  list(APPEND plait_math_dirs ${plait_root}/../../math_libs/${plait_cuda_version} ${plait_root}/../../math_libs)
endforeach()
function(plait_link_toolkit_library part name header)
  string(TOUPPER PLAIT_${name}_LIBRARY variable)
  find_library(${variable} NAMES ${name} NO_DEFAULT_PATH PATH_SUFFIXES lib64
    PATHS ${CUDAToolkit_LIBRARY_DIR} ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} ${plait_math_dirs}
    DOC "The toolkit's library for plait::${part} in device space")
  set(library ${${variable}})
  if(NOT library)
    set(library ${CUDA_${name}_LIBRARY})
  endif()
  if(library)
    set(plait_has_${name} ON PARENT_SCOPE)
    target_link_libraries(plait::${part}_dependencies INTERFACE ${library})
    cmake_path(GET library PARENT_PATH folder)
    cmake_path(REPLACE_FILENAME folder include)
    if(EXISTS ${folder}/${header})
      target_include_directories(plait::${part}_dependencies INTERFACE ${folder})
    endif()
  endif()
endfunction()
plait_link_toolkit_library(linalg cublas cublas_v2.h)
plait_link_toolkit_library(solve cusolver cusolverDn.h)
plait_link_toolkit_library(fft cufft cufft.h)

# Debian's libblas has the C interface, but that of other systems has only Fortran's.
function(plait_has_cblas result library)
  if(library MATCHES "/libblas[.]")
    file(STRINGS ${library} found REGEX cblas_sgemm LIMIT_COUNT 1)
    if(NOT found)
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endif()
endfunction()
find_library(PLAIT_BLAS_LIBRARY NAMES openblas flexiblas blis cblas blas VALIDATOR plait_has_cblas
  DOC "A BLAS with the C interface, for matmul in host space")
find_path(PLAIT_BLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas flexiblas blis DOC "The folder that holds its cblas.h")
if(PLAIT_BLAS_LIBRARY AND PLAIT_BLAS_INCLUDE_DIR)
  set(plait_has_blas ON)
  target_include_directories(plait::linalg_dependencies INTERFACE ${PLAIT_BLAS_INCLUDE_DIR})
  target_link_libraries(plait::linalg_dependencies INTERFACE ${PLAIT_BLAS_LIBRARY})
endif()

find_library(PLAIT_LAPACK_LIBRARY NAMES lapacke DOC "LAPACK's C interface, for plait::solve in host space")
find_path(PLAIT_LAPACK_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas flexiblas DOC "The folder that holds its lapacke.h")
if(plait_has_blas AND PLAIT_LAPACK_LIBRARY AND PLAIT_LAPACK_INCLUDE_DIR)
  set(plait_has_lapack ON)
  target_include_directories(plait::solve_dependencies INTERFACE ${PLAIT_LAPACK_INCLUDE_DIR})
  target_link_libraries(plait::solve_dependencies INTERFACE ${PLAIT_LAPACK_LIBRARY})
endif()

option(PLAIT_FFTW "Link a library with FFTW's interface into plait::fft, for host space" ON)
find_library(PLAIT_FFTW_LIBRARY NAMES fftw3 DOC "A library with FFTW's interface for double")
find_library(PLAIT_FFTWF_LIBRARY NAMES fftw3f DOC "The same for float")
find_path(PLAIT_FFTW_INCLUDE_DIR fftw3.h DOC "The folder that holds its fftw3.h")
if(PLAIT_FFTW AND PLAIT_FFTW_LIBRARY AND PLAIT_FFTWF_LIBRARY AND PLAIT_FFTW_INCLUDE_DIR)
  set(plait_has_fftw ON)
  target_include_directories(plait::fft_dependencies INTERFACE ${PLAIT_FFTW_INCLUDE_DIR})
  target_link_libraries(plait::fft_dependencies INTERFACE ${PLAIT_FFTW_LIBRARY} ${PLAIT_FFTWF_LIBRARY})
endif()

# MPI's own target brings compiler flags that nvcc does not take.
add_library(plait::mpi_dependencies INTERFACE IMPORTED GLOBAL)
if(CMAKE_CXX_COMPILER_LOADED)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(MPI_CXX_FOUND)
  set(plait_has_mpi ON)
  target_include_directories(plait::mpi_dependencies INTERFACE ${MPI_CXX_INCLUDE_DIRS})
  target_link_libraries(plait::mpi_dependencies INTERFACE ${MPI_CXX_LIBRARIES})
endif()

# For find_package, which may be called again in a scope that has none of the variables above.
if(plait_has_cublas OR plait_has_blas)
  set_property(TARGET plait::dependencies APPEND PROPERTY plait_components linalg)
endif()
if((plait_has_cublas AND plait_has_cusolver) OR plait_has_lapack)
  set_property(TARGET plait::dependencies APPEND PROPERTY plait_components solve)
endif()
if(plait_has_cufft OR plait_has_fftw)
  set_property(TARGET plait::dependencies APPEND PROPERTY plait_components fft)
endif()
if(plait_has_mpi)
  set_property(TARGET plait::dependencies APPEND PROPERTY plait_components mpi)
endif()
