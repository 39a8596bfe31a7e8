spry_tests(cpu spry::spry)
