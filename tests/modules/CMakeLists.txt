find_package(nlohmann_json REQUIRED)
spry_tests(modules spry::spry nlohmann_json::nlohmann_json)
add_dependencies(test_modules spry_command)
target_compile_definitions(test_modules PRIVATE SPRY_FOLDER="$<TARGET_FILE_DIR:spry_command>")
