# Each is built by `spry cc`, and checks its result against the host's.
find_program(SPRY_CUDA_CLANG NAMES clang-22 clang-23 clang-24)
if(NOT SPRY_CPU OR NOT SPRY_CUDA_CLANG)
  message(STATUS "The CUDA examples need the CPU device and clang 22 or later, and are left out")
  return()
endif()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/spry/cuda/*)
foreach(example matrix_product warp_reduction convolution rotation)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/example_cuda_${example})
  add_custom_command(
    OUTPUT ${program}
    COMMAND spry_command cc ${CMAKE_CURRENT_SOURCE_DIR}/${example}.cu -o ${program}
    DEPENDS spry_command ${example}.cu compare.cuh ${headers}
    VERBATIM)
  add_custom_target(cuda_${example} ALL DEPENDS ${program})
  add_test(NAME examples.cuda_${example} COMMAND ${program})
  set_property(TEST examples.cuda_${example} PROPERTY ENVIRONMENT SPRY_CACHE=${PROJECT_BINARY_DIR}/test-cache)
endforeach()
