spry_layer(cpu USES spry_device spry_compiler)
