add_executable(bench main.cpp host.cpp)
target_link_libraries(bench PRIVATE plait_program)
if(plait_use_cuda)
  plait_add_sources(bench CUDA device.cu elementwise.cu kron.cu box_sum.cu correlate.cu stencil.cu iterate.cu
    shape.cu reductions.cu)
endif()
set_target_properties(bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
