find_program(PKG_CONFIG_PROGRAM NAMES pkg-config pkgconf)
if(NOT SPRY_INSTALL OR NOT PKG_CONFIG_PROGRAM OR IS_ABSOLUTE ${CMAKE_INSTALL_LIBDIR})
  return()
endif()

add_test(NAME package.installed COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_SOURCE_DIR}
                                        ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR} ${PROJECT_VERSION})
# The flags carry a sanitizer's over to the programs that link the library.
set(environment "CMAKE=${CMAKE_COMMAND}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}" "PKG_CONFIG=${PKG_CONFIG_PROGRAM}"
                "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${CMAKE_CXX_FLAGS}")
set_tests_properties(package.installed PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
