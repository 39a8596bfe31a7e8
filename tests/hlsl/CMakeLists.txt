if(NOT SPRY_CPU)
  return()
endif()
spry_tests(hlsl spry::spry)
