spry_layer(cpu FOLDERS render USES spry_device spry_compiler)
