spry_layer(cpu FOLDERS check render USES spry_device spry_compiler)
