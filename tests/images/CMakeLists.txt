spry_tests(images spry::spry spry_format)
