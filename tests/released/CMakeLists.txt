# The released projects, in this tree's language and with the parts that this machine can build.
set(RELEASED_CUDA ${plait_use_cuda})
set(RELEASED_PARTS core)
set(RELEASED_core_ENVIRONMENT ${plait_test_environment})
set(RELEASED_mpi_ENVIRONMENT ${plait_mpi_environment})
foreach(part dlpack linalg mpi)
  if(plait_lacks_${part})
    plait_skip_test(released.${part} "a library is missing" ${plait_lacks_${part}})
  else()
    list(APPEND RELEASED_PARTS ${part})
  endif()
endforeach()

link_libraries(test_options)
add_subdirectory(0.1.0)
if(PLAIT_TEST_WIDE AND NOT (plait_lacks_solve_CXX OR plait_lacks_fft_CXX OR plait_lacks_mpi)) # tests/consumer/run always builds it
  add_subdirectory(0.2.0)
endif()
