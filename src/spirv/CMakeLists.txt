spry_layer(spirv USES spry_support)
target_include_directories(spry_spirv SYSTEM PUBLIC ${SPIRV_HEADERS_DIR})
target_link_libraries(spry_spirv PRIVATE SPIRV-Tools-link SPIRV-Tools-opt)
# For spv::HasResultAndType. Set here, this also keeps the file out of a unit whose first include would lack it.
set_source_files_properties(module.cpp PROPERTIES COMPILE_DEFINITIONS SPV_ENABLE_UTILITY_CODE)
set_source_files_properties(tools_age.cpp PROPERTIES COMPILE_DEFINITIONS SPRY_CURRENT_TOOLS=$<BOOL:${SPRY_CURRENT_TOOLS}>)

set(tables ${CMAKE_CURRENT_BINARY_DIR}/name_tables.inc)
add_custom_command(
  OUTPUT ${tables}
  COMMAND ${CMAKE_COMMAND} -DHEADERS=${SPIRV_HEADERS_DIR} -DOUTPUT=${tables} -P
          ${CMAKE_CURRENT_SOURCE_DIR}/name_tables.cmake
  DEPENDS name_tables.cmake ${SPIRV_HEADERS_DIR}/spirv/unified1/spirv.json
  VERBATIM)
target_sources(spry_spirv PRIVATE ${tables})
target_include_directories(spry_spirv PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
