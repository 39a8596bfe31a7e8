if(NOT SPRY_CPU)
  return()
endif()
spry_tests(opencl spry::spry)
