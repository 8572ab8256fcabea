# How plait's own tests, samples and benchmark are built. Nothing here reaches a consumer.
option(PLAIT_CUDA "Build for the GPU if there is a CUDA compiler" ON)
option(PLAIT_SANITIZE "Build C++ files with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(plait_use_cuda OFF)
if(PLAIT_CUDA AND (CMAKE_CUDA_COMPILER OR CUDAToolkit_NVCC_EXECUTABLE))
  set(plait_use_cuda ON)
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

add_library(plait_program INTERFACE)
target_link_libraries(plait_program INTERFACE plait::plait)
target_compile_options(plait_program INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>" $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>)
if(PLAIT_SANITIZE)
  target_compile_options(plait_program INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all>")
  target_link_options(plait_program INTERFACE -fsanitize=address -fsanitize=undefined)
endif()

# Adds sources to a target in the given language, whatever their extension.
function(plait_add_sources target language)
  set(extension cpp)
  if(language STREQUAL CUDA)
    set(extension cu)
  endif()
  foreach(source IN LISTS ARGN)
    get_filename_component(stem ${source} NAME_WE)
    set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${target}.sources/${stem}.${extension})
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
    target_sources(${target} PRIVATE ${wrapper})
  endforeach()
endfunction()
