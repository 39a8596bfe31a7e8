spry_tests(symbols spry::spry)
add_dependencies(test_symbols spry_command)
target_compile_definitions(test_symbols PRIVATE SPRY_FOLDER="$<TARGET_FILE_DIR:spry_command>")
