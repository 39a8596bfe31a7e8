spry_layer(cpu FOLDERS check render USES spry_device spry_compiler)
# g++ vectorises its loops only at this level.
set_source_files_properties(check/races.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
