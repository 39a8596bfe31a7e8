if(NOT SPRY_CPU)
  return()
endif()
spry_tests(kernels spry::spry)
