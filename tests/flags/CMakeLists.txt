# Programs with flags and headers of a user's own. Each is a process by itself, so that the linker cannot give it the
# suite's copy of a function.
function(plait_add_flags_test name language)
  add_executable(flags_${name})
  plait_add_sources(flags_${name} ${language} ${name}.cpp)
  target_link_libraries(flags_${name} PRIVATE test_support)
  # Options of a file come after those of its target.
  get_target_property(sources flags_${name} SOURCES)
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${ARGN}")
  target_sources(flags_${name} PRIVATE ../support/space.cpp)
  add_test(NAME flags.${name} COMMAND flags_${name})
  set_tests_properties(flags.${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${plait_test_environment}")
endfunction()

if(host IN_LIST PLAIT_TEST_SPACES)
  plait_add_flags_test(native CXX -O3 -march=native)
  plait_add_flags_test(fast_math CXX -O2 -ffast-math -w)
endif()
plait_add_flags_test(names ${plait_language})
if(plait_use_cuda AND NOT plait_lacks_linalg_CUDA)
  plait_add_flags_test(per_thread CUDA --default-stream=per-thread)
  target_compile_definitions(flags_per_thread PRIVATE PLAIT_TEST_DEVICE)
  target_link_libraries(flags_per_thread PRIVATE plait::linalg)
endif()
