# Each sample is built by nvcc if there is one, and runs on the GPU; otherwise it is plain C++ and runs in host space.
set(language CXX)
if(plait_use_cuda)
  set(language CUDA)
endif()

# The arguments keep the sample's test short.
function(plait_add_sample name)
  add_executable(${name})
  plait_add_sources(${name} ${language} ${name}.cu)
  target_link_libraries(${name} PRIVATE plait_program)
  add_test(NAME sample.${name} COMMAND ${name} ${ARGN})
  set_tests_properties(sample.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "no usable GPU")
  add_test(NAME sample.${name}.bad_argument COMMAND ${name} --no-such-option)
  set_tests_properties(sample.${name}.bad_argument PROPERTIES WILL_FAIL ON)
endfunction()

plait_add_sample(vector_add --size 100003 --runs 2)
plait_add_sample(raw_pointers)
plait_add_sample(matrix_multiply)
plait_add_sample(kronecker -ah 7 -aw 9)
plait_add_sample(stencil_1d)
