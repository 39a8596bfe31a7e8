find_package(PNG REQUIRED)
spry_tests(examples spry::spry PNG::PNG)
add_dependencies(test_examples example_shadows example_fountain)
target_compile_definitions(test_examples PRIVATE SPRY_FOLDER="$<TARGET_FILE_DIR:example_shadows>"
                                                 SPRY_SOURCES="${PROJECT_SOURCE_DIR}")
