# One suite, built once for each space:
#   host       by the C++ compiler
#   emulated   by the C++ compiler, with the CUDA kernels' own source run on the CPU (support/emulator.hpp)
#   device     by nvcc; skipped where there is no GPU
set(PLAIT_TEST_SPACES "host;emulated;device" CACHE STRING "The spaces to build the test suite for")

set(common_tests core/half memory/array memory/view expr/accuracy expr/gather expr/generators expr/math expr/operators
  expr/shape plan/evaluate plan/record stencil/boundaries io/dlpack io/interop io/print kron/linalg_products solve/solve solve/solve_kron fft/fft)
set(kernel_tests plan/fusion plan/layouts map/elementwise map/shifted map/transpose stencil/box_sum stencil/correlate stencil/filters
  stencil/iterate stencil/pipeline stencil/stencil reduce/reductions reduce/rows scan/scan sweep/sweep sweep/tridiagonal
  sort/sort sort/scatter sort/select memory/structs kron/kron kron/linalg)
set(oracle_tests expr/numpy stencil/scipy sort/order_numpy kron/linalg_numpy solve/solve_numpy fft/fft_numpy io/npy) # these need NumPy and SciPy
set(host_tests ${common_tests} ${kernel_tests} ${oracle_tests} core/core)
set(emulated_tests ${kernel_tests} backend/emulator mpi/copy)
set(device_tests ${common_tests} ${kernel_tests} ${oracle_tests} memory/huge memory/stream kron/linalg_gpu
  solve/solve_gpu fft/fft_gpu backend/both_spaces mpi/copy)

find_path(PLAIT_DOCTEST_DIR doctest/doctest.h DOC "The folder that holds doctest/doctest.h")
if(NOT PLAIT_DOCTEST_DIR)
  include(FetchContent)
  message(STATUS "plait: doctest not found; downloading doctest 2.4.11 into the build folder")
  FetchContent_Declare(plait_doctest GIT_REPOSITORY https://github.com/doctest/doctest.git GIT_TAG v2.4.11
    GIT_SHALLOW ON SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(plait_doctest)
  set(PLAIT_DOCTEST_DIR ${plait_doctest_SOURCE_DIR})
endif()

option(PLAIT_TEST_WIDE "Test more element types and larger cases, which takes longer to compile" OFF)
if(NOT PLAIT_TEST_WIDE AND NOT PLAIT_SANITIZE) # so that tests/run keeps to its time without a GPU; CI runs these with the sanitizers
  list(REMOVE_ITEM host_tests memory/structs plan/layouts reduce/rows stencil/pipeline
    kron/linalg_numpy sort/order_numpy solve/solve_numpy fft/fft_numpy)
endif()

add_library(test_options INTERFACE)
target_include_directories(test_options INTERFACE support)
target_include_directories(test_options SYSTEM INTERFACE ${PLAIT_DOCTEST_DIR})
target_link_libraries(test_options INTERFACE plait_program)
# The suite covers what debug builds catch, and spends its time in the compiler rather than in running. So the CPU's code
# is not optimised; nvcc optimises kernels regardless. tests/flags has the cases that need an optimiser.
set(CMAKE_CXX_FLAGS_RELEASE "")
set(CMAKE_CUDA_FLAGS_RELEASE "")
target_compile_options(test_options INTERFACE -UNDEBUG)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_options(test_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-ffold-simple-inlines>) # no code for std::move
endif()
target_compile_definitions(test_options INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_VOID_CAST_EXPRESSIONS
  PLAIT_TEST_WIDE=$<BOOL:${PLAIT_TEST_WIDE}>)
plait_add_precompiled(tests_precompiled test_options <plait/plait.hpp> support/reference.hpp)

add_library(test_support STATIC support/accuracy.cpp support/main.cpp support/oracle.cpp support/reference.cpp)
# The tests spend much of their time in these two, which have none of plait's code.
set_source_files_properties(support/reference.cpp support/fibers.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
target_link_libraries(test_support PUBLIC test_options)

# Stands in for a test that this machine cannot build or run. Further arguments are the packages that it lacks.
function(plait_skip_test name reason)
  if(ARGN)
    plait_leave_out(${name} ${ARGN})
  endif()
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
endfunction()

foreach(space IN LISTS PLAIT_TEST_SPACES)
  set(language CXX)
  if(space STREQUAL device)
    set(language CUDA)
    if(NOT plait_use_cuda)
      plait_skip_test(device "built without CUDA")
      continue()
    endif()
  endif()
  add_executable(test_${space})
  string(TOUPPER ${space} upper)
  target_compile_definitions(test_${space} PRIVATE PLAIT_TEST_${upper})
  target_link_libraries(test_${space} PRIVATE test_support plait::solve plait::fft)
  set(sources support/space.cpp)
  plait_use_precompiled(test_${space} ${language} tests_precompiled)
  foreach(path IN LISTS ${space}_tests)
    cmake_path(GET path FILENAME name)
    string(REGEX MATCH "^(linalg|solve|fft)" library ${name})
    if(path IN_LIST oracle_tests AND plait_lacks_scipy)
      plait_skip_test(${space}.${name} "no python3 with NumPy and SciPy" ${plait_lacks_scipy})
      continue()
    elseif(plait_lacks_${library}_${language})
      plait_skip_test(${space}.${name} "no library for plait::${library} in this space" ${plait_lacks_${library}_${language}})
      continue()
    elseif(name STREQUAL half AND NOT plait_toolkit_dirs)
      plait_skip_test(${space}.${name} "no CUDA toolkit")
      continue()
    elseif(name STREQUAL dlpack AND plait_lacks_dlpack)
      plait_skip_test(${space}.${name} "no dlpack.h" ${plait_lacks_dlpack})
      continue()
    endif()
    list(APPEND sources ${path}.cpp)
    add_test(NAME ${space}.${name} COMMAND test_${space} --source-file=*/${path}.cpp)
    set_tests_properties(${space}.${name} PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "test cases: +0 "
      ENVIRONMENT "${plait_test_environment}"
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  endforeach()
  plait_add_sources(test_${space} ${language} ${sources})

  if(space STREQUAL emulated)
    continue()
  elseif(plait_lacks_mpi)
    plait_skip_test(${space}.mpi "no MPI" ${plait_lacks_mpi})
    continue()
  endif()
  add_executable(test_mpi_${space})
  block() # this program is a quarter of the other's size
    math(EXPR PLAIT_UNITS "(${PLAIT_UNITS} + 3) / 4")
    plait_add_sources(test_mpi_${space} ${language} support/space.cpp mpi/arrays.cpp mpi/stencils.cpp mpi/parts.cpp mpi/files.cpp)
  endblock()
  target_compile_definitions(test_mpi_${space} PRIVATE PLAIT_TEST_${upper})
  target_link_libraries(test_mpi_${space} PRIVATE test_support plait::mpi)
  plait_use_precompiled(test_mpi_${space} ${language} tests_precompiled)
  foreach(ranks 1 2 3 4 6 8)
    add_test(NAME ${space}.mpi.${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_mpi_${space}>)
    set_tests_properties(${space}.mpi.${ranks} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "${plait_mpi_environment}")
  endforeach()
  if(space STREQUAL device) # one rank sends nothing, so it can claim this of any MPI
    set_property(TEST device.mpi.1 APPEND PROPERTY ENVIRONMENT PLAIT_MPI_CUDA_AWARE=1)
  endif()
endforeach()

if(TARGET test_host) # a 3-D grid takes several steps at a time only on many threads
  add_test(NAME host.iterate_8_threads COMMAND test_host --source-file=*/stencil/iterate.cpp)
  set_tests_properties(host.iterate_8_threads PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 "
    ENVIRONMENT "${plait_test_environment};OMP_NUM_THREADS=8")
endif()

if(TARGET test_emulated)
  target_sources(test_emulated PRIVATE support/fibers.cpp)
  set_source_files_properties(support/fibers.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endif()

if(TARGET test_device)
  set_tests_properties(device.huge device.stream device.linalg_gpu device.solve_gpu device.fft_gpu PROPERTIES RUN_SERIAL ON) # they fill the GPU's memory
endif()

if(plait_use_cuda)
  add_executable(test_process memory/process.cu)
  target_link_libraries(test_process PRIVATE test_options plait::linalg)
  target_compile_definitions(test_process PRIVATE HAS_CUBLAS=$<BOOL:${plait_has_cublas}>)
  add_test(NAME device.no_gpu COMMAND test_process no-gpu)
  set_tests_properties(device.no_gpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
  add_test(NAME device.exit COMMAND test_process exit)
  set_tests_properties(device.exit PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION ".")
  add_test(NAME device.reset COMMAND test_process reset)
  set_tests_properties(device.reset PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION ".")
  add_subdirectory(linked)
endif()

add_subdirectory(manual) # the longest to compile, so it starts first
add_subdirectory(flags)
add_subdirectory(misuse)
add_subdirectory(released)
