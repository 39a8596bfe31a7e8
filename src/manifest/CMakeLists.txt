find_package(nlohmann_json REQUIRED)
spry_layer(manifest USES spry_spirv spry_format)
target_link_libraries(spry_manifest PRIVATE nlohmann_json::nlohmann_json)
