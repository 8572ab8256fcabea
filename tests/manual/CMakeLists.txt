if(PLAIT_PYTHON)
  add_test(NAME manual.names COMMAND ${PLAIT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/names.py ${PROJECT_SOURCE_DIR} ${CMAKE_CXX_COMPILER})
endif()

# Every example of the README and the manual, as one program.
set(lacks ${plait_lacks_scipy} ${plait_lacks_solve_${plait_language}} ${plait_lacks_fft_${plait_language}}
  ${plait_lacks_mpi} ${plait_lacks_dlpack})
if(lacks)
  plait_skip_test(manual "the examples need Python, LAPACK, FFTW, MPI and dlpack.h" ${lacks})
  return()
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(program examples.cpp)
if(plait_use_cuda)
  set(program examples.cu)
endif()
add_custom_command(OUTPUT ${program} DEPENDS extract.py ${pages} VERBATIM
  COMMAND ${PLAIT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/extract.py ${program} ${pages})
add_executable(manual ${CMAKE_CURRENT_BINARY_DIR}/${program})
target_link_libraries(manual PRIVATE test_options plait::solve plait::fft plait::mpi)
plait_use_precompiled(manual ${plait_language} tests_precompiled)
add_test(NAME manual COMMAND manual)
set_tests_properties(manual PROPERTIES SKIP_REGULAR_EXPRESSION "no usable GPU" ENVIRONMENT "${plait_mpi_environment}")
