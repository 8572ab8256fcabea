# One suite, built once for each space:
#   host       by the C++ compiler
#   emulated   by the C++ compiler, with the CUDA kernels' own source run on the CPU (support/emulator.hpp)
#   device     by nvcc; skipped where there is no GPU
set(PLAIT_TEST_SPACES "host;emulated;device" CACHE STRING "The spaces to build the test suite for")

set(common_tests array evaluate gather generators math operators print shape view)
set(kernel_tests box_sum correlate elementwise iterate kron linalg reductions rows scan stencil transpose)
set(oracle_tests numpy scipy linalg_numpy) # these need NumPy and SciPy
set(host_tests ${common_tests} ${kernel_tests} ${oracle_tests} core)
set(emulated_tests ${kernel_tests} emulator)
set(device_tests ${common_tests} ${kernel_tests} ${oracle_tests} huge stream linalg_gpu)

find_path(PLAIT_DOCTEST_DIR doctest/doctest.h DOC "The folder that holds doctest/doctest.h")
if(NOT PLAIT_DOCTEST_DIR)
  include(FetchContent)
  message(STATUS "plait: doctest not found; downloading doctest 2.4.11 into the build folder")
  FetchContent_Declare(plait_doctest GIT_REPOSITORY https://github.com/doctest/doctest.git GIT_TAG v2.4.11
    GIT_SHALLOW ON SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(plait_doctest)
  set(PLAIT_DOCTEST_DIR ${plait_doctest_SOURCE_DIR})
endif()

option(PLAIT_REQUIRE_ALL "Fail, rather than skip tests, if something that they need is not installed" OFF)

function(plait_has_scipy result python)
  execute_process(COMMAND ${python} -c "import scipy.ndimage" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(PLAIT_PYTHON python3 VALIDATOR plait_has_scipy DOC "A Python with NumPy and SciPy")
if(PLAIT_REQUIRE_ALL AND NOT (PLAIT_PYTHON AND plait_has_blas))
  message(FATAL_ERROR "plait: a python3 with NumPy and SciPy and a BLAS with cblas.h are needed")
endif()

add_library(test_support STATIC support/main.cpp support/oracle.cpp support/reference.cpp)
set_source_files_properties(support/reference.cpp support/fibers.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_include_directories(test_support PUBLIC support)
target_include_directories(test_support SYSTEM PUBLIC ${PLAIT_DOCTEST_DIR})
target_link_libraries(test_support PUBLIC plait_program)
# The suite covers what debug builds catch, and spends its time in the compiler rather than in running.
target_compile_options(test_support PUBLIC -UNDEBUG)
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_VOID_CAST_EXPRESSIONS)

# Stands in for a test that this machine cannot build or run.
function(plait_skip_test name reason)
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
  target_link_libraries(test_${space} PRIVATE test_support plait::linalg)
  set(sources support/space.cpp)
  set(can_multiply ${plait_has_blas})
  if(space STREQUAL device)
    set(can_multiply ${plait_has_cublas})
  endif()
  foreach(name IN LISTS ${space}_tests)
    if(name IN_LIST oracle_tests AND NOT PLAIT_PYTHON)
      plait_skip_test(${space}.${name} "no python3 with NumPy and SciPy")
      continue()
    elseif(name MATCHES ^linalg AND NOT can_multiply)
      plait_skip_test(${space}.${name} "no BLAS for this space")
      continue()
    endif()
    list(APPEND sources ${name}.cpp)
    add_test(NAME ${space}.${name} COMMAND test_${space} --source-file=*/${name}.cpp)
    set_tests_properties(${space}.${name} PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "test cases: +0 "
      ENVIRONMENT "ASAN_OPTIONS=allocator_may_return_null=1;PLAIT_PYTHON=${PLAIT_PYTHON}"
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  endforeach()
  plait_add_sources(test_${space} ${language} ${sources})
endforeach()

if(TARGET test_emulated)
  target_sources(test_emulated PRIVATE support/fibers.cpp)
endif()

if(TARGET test_device)
  set_tests_properties(device.huge device.stream device.linalg_gpu PROPERTIES RUN_SERIAL ON) # they fill the GPU's memory
  add_executable(test_process process.cu)
  target_link_libraries(test_process PRIVATE plait_program)
  add_test(NAME device.no_gpu COMMAND test_process no-gpu)
  set_tests_properties(device.no_gpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
  add_test(NAME device.exit COMMAND test_process exit)
  set_tests_properties(device.exit PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION ".")
endif()
