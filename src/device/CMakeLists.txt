spry_layer(device USES spry_spirv spry_format)
