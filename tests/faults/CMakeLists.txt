spry_tests(faults spry::spry spry_support Threads::Threads)
add_dependencies(test_faults spry_command)
target_compile_definitions(test_faults PRIVATE SPRY_FOLDER="$<TARGET_FILE_DIR:spry_command>")
