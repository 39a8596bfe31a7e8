spry_layer(runtime USES spry_frontend spry_manifest)
