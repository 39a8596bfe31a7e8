spry_tests(vulkan spry_runtime spry_vulkan)
add_dependencies(test_vulkan spry_command)
target_compile_definitions(test_vulkan PRIVATE SPRY_FOLDER="$<TARGET_FILE_DIR:spry_command>"
                                               SPRY_SOURCES="${PROJECT_SOURCE_DIR}")
target_include_directories(test_vulkan SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
