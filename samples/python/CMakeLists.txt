find_package(Python3 QUIET COMPONENTS Development.Module)
if(NOT (Python3_Development.Module_FOUND AND PLAIT_DLPACK_DIR))
  return()
endif()

add_library(plait_stencil MODULE)
plait_add_sources(plait_stencil ${plait_language} plait_stencil.cu)
set_target_properties(plait_stencil PROPERTIES PREFIX "")
target_include_directories(plait_stencil SYSTEM PRIVATE ${Python3_INCLUDE_DIRS})
target_link_libraries(plait_stencil PRIVATE plait_program)

# Python cannot load a module that was built with the sanitizers.
if(PLAIT_PYTHON AND NOT PLAIT_SANITIZE)
  add_test(NAME sample.python COMMAND ${PLAIT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/laplacian.py --size 300)
  set_tests_properties(sample.python PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
endif()
