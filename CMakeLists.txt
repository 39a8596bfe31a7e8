cmake_minimum_required(VERSION 3.25)
project(spry VERSION 0.1.0 DESCRIPTION "Runs SPIR-V programs, with or without a GPU" LANGUAGES C CXX)

option(SPRY_CPU "Build the CPU device, which needs LLVM" ON)
option(SPRY_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SPRY_INSTALL "Let cmake --install install spry" ${PROJECT_IS_TOP_LEVEL})
option(SPRY_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(SPRY_UNITY "Compile several files at a time: quicker at first, slower after an edit" ON)
set(SPRY_SANITIZE "" CACHE STRING "With clang: address (with undefined behaviour and the fuzzers) or thread")

include(GNUInstallDirs)
include(cmake/sanitizers.cmake)
include(cmake/layers.cmake)
include(cmake/khronos.cmake)
include(cmake/package/spry-embed.cmake)

# The one library that users link. Each layer adds its objects to it.
add_library(spry SHARED)
add_library(spry::spry ALIAS spry)
target_include_directories(spry PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(spry PUBLIC cxx_std_20)
# Drivers bring their own LLVM and SPIRV-Tools, so none of ours may be visible.
target_link_options(spry PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed)
set_target_properties(spry PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX)

# From the lowest layer up; each uses only those before it.
spry_add_folders(src/support src/spirv src/frontend src/format src/manifest)
if(SPRY_CPU)
  spry_add_folders(src/compiler)
endif()
spry_add_folders(src/device src/device/vulkan src/device/webgpu)
if(SPRY_CPU)
  spry_add_folders(src/device/cpu)
endif()
spry_add_folders(src/runtime src/cuda src/amber src/cli)

foreach(library spry spry_cuda)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/${library}.map)
  target_link_options(${library} PRIVATE LINKER:--version-script=${exports})
  if(NOT SPRY_SANITIZE) # A sanitizer's functions are in the program.
    target_link_options(${library} PRIVATE LINKER:-z,defs)
  endif()
  set_property(TARGET ${library} APPEND PROPERTY LINK_DEPENDS ${exports})
endforeach()

if(SPRY_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/debian.cmake)
  endif()
endif()

if(SPRY_TESTS)
  enable_testing()
  spry_add_folders(tests fuzz examples bench)
endif()

if(SPRY_UNITY)
  include(cmake/unity.cmake)
  spry_unite(${PROJECT_SOURCE_DIR})
endif()
