cmake_minimum_required(VERSION 3.25)

file(STRINGS include/plait/version.hpp plait_version REGEX "define PLAIT_VERSION_[A-Z]+ ")
string(REGEX MATCHALL "[0-9]+" plait_version "${plait_version}")
list(JOIN plait_version . plait_version)
project(plait VERSION ${plait_version} DESCRIPTION "Lazy array expressions for CUDA" LANGUAGES CXX)

option(PLAIT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PLAIT_BUILD_SAMPLES "Build the samples" ${PROJECT_IS_TOP_LEVEL})
option(PLAIT_BUILD_BENCH "Build the benchmark" OFF)
option(PLAIT_INSTALL "Install plait with this project" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(detail/build/dependencies.cmake)

add_library(plait INTERFACE)
add_library(plait::plait ALIAS plait)
target_include_directories(plait INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(plait INTERFACE plait::dependencies)

add_library(plait_linalg INTERFACE)
add_library(plait::linalg ALIAS plait_linalg)
set_target_properties(plait_linalg PROPERTIES EXPORT_NAME linalg)
target_link_libraries(plait_linalg INTERFACE plait::plait plait::linalg_dependencies)

if(PLAIT_INSTALL)
  include(detail/build/install.cmake)
endif()

if(PLAIT_BUILD_TESTS OR PLAIT_BUILD_SAMPLES OR PLAIT_BUILD_BENCH)
  include(detail/build/programs.cmake)
  enable_testing()
endif()
if(PLAIT_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(PLAIT_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(PLAIT_BUILD_BENCH)
  add_subdirectory(tests/bench)
endif()
