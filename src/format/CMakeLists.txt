spry_layer(format USES spry_spirv)
