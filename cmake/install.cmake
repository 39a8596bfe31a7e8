# What `cmake --install` puts where. Each part finds the others by a relative path, so the tree can be moved.
# The components are the Debian packages of debian.cmake.
include(CMakePackageConfigHelpers)

set(package_files ${CMAKE_CURRENT_LIST_DIR}/package)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/spry)

file(RELATIVE_PATH command_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(spry_command PROPERTIES EXPORT_NAME command
                      INSTALL_RPATH "$ORIGIN/${command_to_libraries};$ORIGIN/${command_to_libraries}/spry")
set_target_properties(spry PROPERTIES INSTALL_RPATH $ORIGIN/spry)
set_target_properties(spry_cuda PROPERTIES EXPORT_NAME cuda)
# For dependencies outside the system's folders, such as a Vulkan SDK's. Debian's own add nothing.
set_target_properties(spry spry_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS spry EXPORT spry RUNTIME_DEPENDENCY_SET needed LIBRARY COMPONENT libraries NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${spry_private_libraries} DESTINATION ${CMAKE_INSTALL_LIBDIR}/spry COMPONENT libraries)
install(DIRECTORY include/spry TYPE INCLUDE COMPONENT development PATTERN cuda EXCLUDE)

# `spry cc` needs CUDA's headers and the library's plain name, so those go with the command.
install(TARGETS spry_command EXPORT spry RUNTIME_DEPENDENCY_SET needed RUNTIME COMPONENT command)
install(TARGETS spry_cuda EXPORT spry LIBRARY COMPONENT libraries NAMELINK_COMPONENT command
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/spry/cuda)
install(DIRECTORY include/spry/cuda DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/spry COMPONENT command)

# The relocatable archive also carries what a distribution may lack, or have under another soname. Every one has the
# rest, and a driver may need newer versions of those than ours.
install(RUNTIME_DEPENDENCY_SET needed DESTINATION ${CMAKE_INSTALL_LIBDIR}/spry COMPONENT archive EXCLUDE_FROM_ALL
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z|zstd)\\.so" "^libspry")

install(FILES src/cli/completion/spry.bash RENAME spry COMPONENT command
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES src/cli/completion/spry.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d COMPONENT command)
install(FILES src/cli/completion/spry.zsh RENAME _spry COMPONENT command
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

install(FILES README.md CHANGELOG.md LICENSE TYPE DOC COMPONENT command)
install(DIRECTORY docs examples TYPE DOC COMPONENT command PATTERN CMakeLists.txt EXCLUDE)

write_basic_package_version_file(spry-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT spry FILE spry-targets.cmake NAMESPACE spry:: DESTINATION ${package_folder} COMPONENT development)
install(FILES ${package_files}/spry-config.cmake ${package_files}/spry-embed.cmake ${package_files}/spry-write-header.cmake
              ${PROJECT_BINARY_DIR}/spry-config-version.cmake
        DESTINATION ${package_folder} COMPONENT development)

file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pkgconfig_to_prefix ${pkgconfig_to_prefix})
file(RELATIVE_PATH prefix_to_libraries ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_headers ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${package_files}/spry.pc.in spry.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/spry.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
