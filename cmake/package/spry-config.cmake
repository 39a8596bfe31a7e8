# find_package(spry) gives spry::spry, spry::cuda, spry::command and spry_embed_shader.
if(CMAKE_VERSION VERSION_LESS 3.21)
  set(spry_FOUND FALSE)
  set(spry_NOT_FOUND_MESSAGE "spry's package needs CMake 3.21 or later")
  return()
endif()

# A function keeps the policies under which it was defined, whatever its caller's are.
cmake_policy(VERSION 3.21...3.25)
include("${CMAKE_CURRENT_LIST_DIR}/spry-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/spry-embed.cmake")
