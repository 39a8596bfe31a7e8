spry_tests(vulkan spry_runtime spry_vulkan)
target_include_directories(test_vulkan SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
