spry_layer(runtime USES spry_device spry_frontend spry_manifest spry_webgpu)

foreach(device cpu vulkan)
  if(TARGET spry_${device})
    string(TOUPPER ${device} name)
    target_link_libraries(spry_runtime PRIVATE spry_${device})
    set_property(SOURCE device_choice.cpp APPEND PROPERTY COMPILE_DEFINITIONS SPRY_HAS_${name})
  endif()
endforeach()
