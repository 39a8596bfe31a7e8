if(NOT SPRY_CPU)
  return()
endif()
spry_tests(cpu spry::spry random_programs)
