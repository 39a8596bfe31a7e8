# Only the headers are needed: the loader is opened at run time.
spry_layer(vulkan FOLDERS ${spry_tools_folder} USES spry_device)
target_include_directories(spry_vulkan SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
