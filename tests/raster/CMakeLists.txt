spry_tests(raster spry::spry)
