spry_tests(fallback spry::spry)
add_dependencies(test_fallback spry_command)
target_compile_definitions(test_fallback PRIVATE SPRY_FOLDER="$<TARGET_FILE_DIR:spry_command>")
