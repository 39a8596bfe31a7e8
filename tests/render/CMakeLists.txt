spry_tests(render spry::spry)
