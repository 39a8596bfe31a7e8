spry_tests(format spry_format)
