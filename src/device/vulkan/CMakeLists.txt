# Only the headers are needed: the loader is opened at run time.
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include REQUIRED)
spry_layer(vulkan USES spry_device)
target_include_directories(spry_vulkan SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
