# Finds Khronos's tools and headers, and says whether they are current.

find_path(SPIRV_HEADERS_DIR spirv/unified1/spirv.json HINTS $ENV{VULKAN_SDK}/include REQUIRED)
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include REQUIRED)
find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(SPIRV-Tools-link REQUIRED)
find_package(glslang CONFIG REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/private_libraries.cmake)
spry_make_private(SPIRV-Tools SPIRV-Tools-opt SPIRV-Tools-link glslang::glslang glslang::SPIRV
                  glslang::glslang-default-resource-limits)

# Only glslang's package gives a version, so the others are dated by the newest name that spry uses.
file(STRINGS ${SPIRV_HEADERS_DIR}/spirv/unified1/spirv.hpp spirv_is_current REGEX CapabilityFloat8EXT)
file(STRINGS ${VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h vulkan_is_current REGEX "define VK_EXT_shader_float8 ")
if(spirv_is_current AND vulkan_is_current AND glslang_VERSION VERSION_GREATER_EQUAL 16)
  set(SPRY_CURRENT_TOOLS ON)
  set(spry_tools_folder current)
else()
  # A layer that needs newer names keeps that code in `current/`, and its stand-ins in `outdated/`.
  set(SPRY_CURRENT_TOOLS OFF)
  set(spry_tools_folder outdated)
  message(STATUS "Khronos's tools are older than 2026, so the newest shaders will be refused (docs/install.md)")
endif()
