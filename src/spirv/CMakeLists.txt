spry_layer(spirv USES spry_support)
