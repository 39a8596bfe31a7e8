# A user's project. It takes an installed spry, or with -DSPRY_REPOSITORY=URL fetches and builds one.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(SPRY_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(spry GIT_REPOSITORY ${SPRY_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(spry)
else()
  find_package(spry 0.1 REQUIRED)
endif()

add_executable(saxpy saxpy.cpp)
target_link_libraries(saxpy PRIVATE spry::spry)

add_executable(embedded embedded.cpp)
target_link_libraries(embedded PRIVATE spry::spry spry::cuda)
spry_embed_shader(embedded answer.comp DEFINES TENS=4 INCLUDE_DIRECTORIES parts)
