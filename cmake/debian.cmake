# Makes install.cmake's components into Debian packages, for `./dev package`.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The spry project")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL libraries command development)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
                                                WORLD_EXECUTE)
# dpkg-shlibdeps reads the dependencies from the binaries. Only what is opened or started at run time is listed here.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${spry_private_folder})

set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libspry0)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION "The shared libraries libspry and libspry_cuda.")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_RECOMMENDS libvulkan1)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SUGGESTS clang-22)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

set(CPACK_DEBIAN_COMMAND_PACKAGE_NAME spry)
set(CPACK_DEBIAN_COMMAND_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMMAND_DESCRIPTION "The spry command, the CUDA headers that it compiles with, and the manual.")
set(CPACK_DEBIAN_COMMAND_PACKAGE_DEPENDS "libspry0 (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_COMMAND_PACKAGE_RECOMMENDS clang-22)

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libspry-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The C++ headers, the CMake package and the pkg-config file.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libspry0 (= ${PROJECT_VERSION}), spry (= ${PROJECT_VERSION})")

# Files that only the packages hold: EXCLUDE_FROM_ALL keeps them out of a plain `cmake --install`.
function(spry_package_file component source destination name)
  install(FILES ${source} DESTINATION ${CMAKE_INSTALL_DATADIR}/${destination} RENAME ${name} COMPONENT ${component}
          EXCLUDE_FROM_ALL OPTIONAL)
endfunction()

spry_package_file(libraries LICENSE doc/libspry0 copyright)
spry_package_file(command LICENSE doc/spry copyright)
spry_package_file(development LICENSE doc/libspry-dev copyright)
spry_package_file(command src/cli/completion/spry.zsh zsh/vendor-completions _spry)

# The notices of what is linked statically, compiled in or carried. `./dev` keeps those of conda-forge's packages.
set(SPRY_NOTICES "" CACHE STRING "Folders of further notices for the packages")
foreach(folder ${SPRY_NOTICES})
  install(DIRECTORY ${folder}/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libspry0/third-party/conda-forge
          COMPONENT libraries EXCLUDE_FROM_ALL PATTERN "patchelf*" EXCLUDE)
endforeach()
if(SPRY_CPU)
  get_directory_property(llvm_version DIRECTORY src/compiler DEFINITION LLVM_VERSION_MAJOR)
  set(llvm_package llvm-${llvm_version}-dev)
endif()
foreach(package ${llvm_package} spirv-tools spirv-headers glslang-dev libspirv-cross-c-shared-dev libvulkan-dev libfmt-dev
                libcli11-dev nlohmann-json3-dev libstb-dev libcsv-dev libexif-dev libicu-dev libxxhash-dev libpng-dev)
  spry_package_file(libraries /usr/share/doc/${package}/copyright doc/libspry0/third-party ${package})
endforeach()

include(CPack)
