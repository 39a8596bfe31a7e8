spry_tests(support spry_support)
