foreach(example saxpy particles)
  add_executable(example_${example} ${example}.cpp)
  target_link_libraries(example_${example} PRIVATE spry::spry)
  foreach(device ${spry_devices})
    add_test(NAME examples.${example}/${device} COMMAND example_${example} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_property(TEST examples.${example}/${device} PROPERTY ENVIRONMENT SPRY_DEVICE=${device}
                                                             SPRY_CACHE=${PROJECT_BINARY_DIR}/test-cache)
  endforeach()
endforeach()

# tests/examples compares the pictures of these two between the devices.
find_package(PNG REQUIRED)
foreach(example shadows fountain)
  add_executable(example_${example} ${example}/main.cpp)
  target_link_libraries(example_${example} PRIVATE spry::spry PNG::PNG)
endforeach()

find_package(glfw3 QUIET)
find_package(Vulkan QUIET)
if(TARGET glfw AND TARGET Vulkan::Vulkan)
  add_executable(example_window window/main.cpp window/host.cpp)
  target_link_libraries(example_window PRIVATE spry::spry glfw Vulkan::Vulkan)
  find_program(XVFB_RUN xvfb-run)
  if(XVFB_RUN)
    add_test(NAME examples.window COMMAND ${XVFB_RUN} --auto-servernum $<TARGET_FILE:example_window> 10
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/fountain)
    set_tests_properties(
      examples.window PROPERTIES TIMEOUT 120 FAIL_REGULAR_EXPRESSION "Validation Error" ENVIRONMENT
                                 "SPRY_CACHE=${PROJECT_BINARY_DIR}/test-cache;VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation")
  endif()
endif()

add_subdirectory(cuda)
