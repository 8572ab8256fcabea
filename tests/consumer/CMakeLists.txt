# A user's project. `run` builds it in each way that plait can be brought in.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES ${LANGUAGES})

if(HOW STREQUAL subdirectory)
  add_subdirectory(${FROM} plait)
elseif(HOW STREQUAL fetch)
  include(FetchContent)
  FetchContent_Declare(plait GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(plait)
else()
  find_package(plait 0.1 REQUIRED PATHS ${FROM} NO_DEFAULT_PATH)
endif()

add_executable(consumer main.cu)
if(NOT CUDA IN_LIST LANGUAGES)
  set_source_files_properties(main.cu PROPERTIES LANGUAGE CXX)
endif()
target_link_libraries(consumer PRIVATE plait::plait)

if(OPTIONAL_PARTS)
  target_compile_definitions(consumer PRIVATE PACKAGE_MINOR=${plait_VERSION_MINOR})
  target_link_libraries(consumer PRIVATE plait::linalg plait::mpi)
endif()
