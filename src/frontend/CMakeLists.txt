foreach(part core glsl hlsl msl cpp reflect c)
  find_package(spirv_cross_${part} CONFIG REQUIRED)
endforeach()

spry_layer(frontend FOLDERS hlsl USES spry_spirv)
target_link_libraries(spry_frontend PRIVATE glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits
                                            spirv-cross-c)
