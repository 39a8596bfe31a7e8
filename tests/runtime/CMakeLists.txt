spry_tests(runtime spry::spry)
