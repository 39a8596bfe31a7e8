if(NOT SPRY_CPU)
  return()
endif()
spry_tests(cuda)
add_dependencies(test_cuda spry_command)
target_compile_definitions(test_cuda PRIVATE SPRY_FOLDER="$<TARGET_FILE_DIR:spry_command>"
                                             SPRY_CUDA_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
