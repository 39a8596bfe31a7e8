# Only the headers are needed: the library is opened at run time. Without them the device says why it is absent.
set(SPRY_WEBGPU_ROOT "" CACHE PATH "Where wgpu-native 27 and its webgpu.h are installed")
find_path(include_dir wgpu.h HINTS ${SPRY_WEBGPU_ROOT}/include PATH_SUFFIXES webgpu NO_CACHE)
if(include_dir AND EXISTS ${include_dir}/webgpu.h)
  # Neither header gives a version. These two names are together only in those of wgpu-native 27.
  file(STRINGS ${include_dir}/wgpu.h new_enough REGEX budgetForDeviceLoss)
  file(STRINGS ${include_dir}/webgpu.h old_enough REGEX WGPUInstanceCapabilities)
endif()

if(NOT new_enough OR NOT old_enough)
  message(STATUS "The headers of wgpu-native 27 were not found, so the WebGPU device is left out")
  spry_layer(webgpu FOLDERS absent USES spry_device)
  return()
endif()

spry_layer(webgpu FOLDERS native wgsl USES spry_device)
target_include_directories(spry_webgpu SYSTEM PRIVATE ${include_dir})
find_library(library wgpu_native HINTS ${SPRY_WEBGPU_ROOT}/lib ${include_dir}/../lib NO_CACHE)
if(library)
  # spry looks beside its own library. The link is not installed, so no path of the builder's is tried elsewhere.
  cmake_path(GET library FILENAME library_name)
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  file(CREATE_LINK ${library} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${library_name} SYMBOLIC COPY_ON_ERROR)
  # For tests that play the host.
  add_library(wgpu_native SHARED IMPORTED GLOBAL)
  set_target_properties(wgpu_native PROPERTIES IMPORTED_LOCATION ${library} IMPORTED_NO_SONAME ON
                                               INTERFACE_INCLUDE_DIRECTORIES ${include_dir})
endif()
