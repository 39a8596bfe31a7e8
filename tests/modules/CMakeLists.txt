find_package(nlohmann_json REQUIRED)
spry_tests(modules spry::spry nlohmann_json::nlohmann_json)
