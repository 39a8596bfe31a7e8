if(NOT TARGET wgpu_native)
  return()
endif()
# The tests play the host, so they link the library themselves.
spry_tests(webgpu spry::spry wgpu_native)

add_library(other_wgpu MODULE other_version.c)
add_dependencies(test_webgpu other_wgpu spry_command)
target_compile_definitions(test_webgpu PRIVATE SPRY_FOLDER="$<TARGET_FILE_DIR:spry_command>"
                                               OTHER_WGPU="$<TARGET_FILE:other_wgpu>")
