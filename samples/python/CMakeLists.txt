if(PLAIT_PYTHON)
  execute_process(COMMAND ${PLAIT_PYTHON} -c "import sysconfig; print(sysconfig.get_path('include'), end='')"
    OUTPUT_VARIABLE python_include)
endif()
if(NOT (PLAIT_DLPACK_DIR AND EXISTS "${python_include}/Python.h"))
  if(PLAIT_REQUIRE_ALL)
    message(FATAL_ERROR "plait: the extension module needs Python.h")
  endif()
  return()
endif()

add_library(plait_stencil MODULE)
plait_add_sources(plait_stencil ${plait_language} plait_stencil.cu)
set_target_properties(plait_stencil PROPERTIES PREFIX "")
target_include_directories(plait_stencil SYSTEM PRIVATE ${python_include})
target_link_libraries(plait_stencil PRIVATE plait_program)

# Python cannot load a module that was built with the sanitizers.
if(NOT PLAIT_SANITIZE)
  add_test(NAME sample.python COMMAND ${PLAIT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/laplacian.py --size 300)
  set_tests_properties(sample.python PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
endif()
