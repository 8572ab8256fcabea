# How plait's own tests, samples and benchmark are built. Nothing here reaches a consumer.
option(PLAIT_CUDA "Build for the GPU if there is a CUDA compiler" ON)
option(PLAIT_SANITIZE "Build C++ files with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PLAIT_REQUIRE_ALL "Fail, rather than leave out a test or a sample, if what it needs is not installed" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(plait_use_cuda OFF)
set(plait_language CXX)
if(PLAIT_CUDA AND (CMAKE_CUDA_COMPILER OR CUDAToolkit_NVCC_EXECUTABLE))
  set(plait_use_cuda ON)
  set(plait_language CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # This machine's GPU; without one, the oldest that plait supports, whose PTX runs on all the others.
    execute_process(COMMAND nvidia-smi -L RESULT_VARIABLE plait_no_gpu OUTPUT_QUIET ERROR_QUIET)
    if(plait_no_gpu)
      set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "")
    else()
      set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "")
    endif()
  endif()
  enable_language(CUDA)
endif()

function(plait_has_scipy result python)
  execute_process(COMMAND ${python} -c "import scipy.ndimage" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(PLAIT_PYTHON python3 VALIDATOR plait_has_scipy DOC "A Python with NumPy and SciPy")
find_path(PLAIT_DLPACK_DIR dlpack/dlpack.h DOC "The folder that holds dlpack/dlpack.h")

# Tests run side by side, so their threads must not spin. Open MPI keeps memory until the end, and by default
# refuses root and more ranks than cores.
set(plait_test_environment OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 PLAIT_PYTHON=${PLAIT_PYTHON}
  ASAN_OPTIONS=allocator_may_return_null=1)
set(plait_mpi_environment ${plait_test_environment} LSAN_OPTIONS=detect_leaks=0 OMPI_ALLOW_RUN_AS_ROOT=1
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

# Notes something that is left out, and the Debian packages that it needs. The run scripts install those.
set(plait_left_out ${PROJECT_BINARY_DIR}/left-out.txt)
file(WRITE ${plait_left_out} "")
function(plait_leave_out name)
  list(JOIN ARGN " " packages)
  if(PLAIT_REQUIRE_ALL)
    message(FATAL_ERROR "plait: ${name} needs ${packages}")
  endif()
  file(APPEND ${plait_left_out} "${name} ${packages}\n")
endfunction()

# For each thing that programs may need, the packages that this machine lacks.
function(plait_note_need need is_met)
  if(NOT is_met)
    set(plait_lacks_${need} ${ARGN} PARENT_SCOPE)
  endif()
endfunction()
set(plait_toolkit ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
plait_note_need(linalg_CXX "${plait_has_blas}" libopenblas-dev)
plait_note_need(linalg_CUDA "${plait_has_cublas}" libcublas-dev-${plait_toolkit})
plait_note_need(solve_CXX "${plait_has_lapack}" liblapacke-dev ${plait_lacks_linalg_CXX})
plait_note_need(solve_CUDA "${plait_has_cusolver}" libcusolver-dev-${plait_toolkit} ${plait_lacks_linalg_CUDA})
plait_note_need(fft_CXX "${plait_has_fftw}" libfftw3-dev)
plait_note_need(fft_CUDA "${plait_has_cufft}" libcufft-dev-${plait_toolkit})
plait_note_need(dlpack "${PLAIT_DLPACK_DIR}" libdlpack-dev)
plait_note_need(scipy "${PLAIT_PYTHON}" python3-numpy python3-scipy)
if(NOT (plait_has_mpi AND MPIEXEC_EXECUTABLE))
  set(plait_lacks_mpi libopenmpi-dev openmpi-bin)
endif()

add_library(plait_program INTERFACE)
if(PLAIT_DLPACK_DIR)
  target_include_directories(plait_program SYSTEM INTERFACE ${PLAIT_DLPACK_DIR})
endif()
target_link_libraries(plait_program INTERFACE plait::plait)
target_compile_options(plait_program INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>" $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>)
# By default g++ spends a tenth of its time on these programs in collecting garbage.
target_compile_options(plait_program INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1000000>)
if(PLAIT_SANITIZE)
  # Thrust's sort binds references to null on purpose. AddressSanitizer still reports any access through one.
  target_compile_options(plait_program INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize=null;-fno-sanitize-recover=all>")
  target_link_options(plait_program INTERFACE -fsanitize=address -fsanitize=undefined)
endif()

# Adds sources to a target in the given language, whatever their extension. With PLAIT_UNITS they are dealt into that
# many translation units, which share the cost of headers and kernels: that suits a full build on few cores.
set(PLAIT_UNITS 1000 CACHE STRING "The most translation units that a test program is built from")
function(plait_add_sources target language)
  set(extension cpp)
  if(language STREQUAL CUDA)
    set(extension cu)
  endif()
  set(count 0)
  foreach(source IN LISTS ARGN)
    math(EXPR unit "${count} % ${PLAIT_UNITS}")
    math(EXPR count "${count} + 1")
    string(APPEND includes_${unit} "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\" // NOLINT\n")
    list(APPEND units ${unit})
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${target}.sources/${unit}.${extension})
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "${includes_${unit}}")
    target_sources(${target} PRIVATE ${wrapper})
  endforeach()
endfunction()

# Parsing plait's headers takes g++ as long as compiling a small program. Programs that link `library`, and so have its
# flags, can share them as a precompiled header. nvcc has no such thing.
function(plait_add_precompiled name library)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${library})
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

function(plait_use_precompiled target language name)
  if(language STREQUAL CXX)
    target_precompile_headers(${target} REUSE_FROM ${name})
  endif()
endfunction()
