# Makes private copies of imported shared libraries, in lib/spry. A host or a driver may have other versions of them in
# the same process, so each copy has another soname, and its symbols have other names. Those are `__wrap_NAME`, to which
# the linker's --wrap sends spry's own references; so nothing that spry links is patched afterwards.

set(spry_private_folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/spry)

function(spry_can_rename_symbols result program)
  execute_process(COMMAND ${program} --help OUTPUT_VARIABLE help ERROR_VARIABLE help)
  if(NOT help MATCHES rename-dynamic-symbols)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(spry_defined_symbols result)
  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only --format=just-symbols ${ARGN} OUTPUT_VARIABLE listed
                          COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\n]+" symbols "${listed}")
  list(FILTER symbols EXCLUDE REGEX ":$|^(_init|_fini|_end|_edata|__bss_start)$")
  # What the standard library defines for its own types must stay one thing in the process.
  set(own ${symbols})
  list(FILTER own INCLUDE REGEX "spv|glslang")
  list(FILTER symbols EXCLUDE REGEX "^_Z(N|K|Z|T[ISV]|GV)*(S[a-z]|9__gnu_cxx)")
  list(APPEND symbols ${own})
  list(REMOVE_DUPLICATES symbols)
  set(${result} ${symbols} PARENT_SCOPE)
endfunction()

# spry_make_private(TARGET...): the targets must include all that they need of each other. Static ones are left alone.
function(spry_make_private)
  foreach(target ${ARGN})
    if(NOT TARGET ${target})
      continue() # A static SPIRV-Tools has another name.
    endif()
    get_target_property(type ${target} TYPE)
    if(type STREQUAL SHARED_LIBRARY)
      get_target_property(original_of_${target} ${target} LOCATION)
      list(APPEND shared ${target})
      list(APPEND originals ${original_of_${target}})
    endif()
  endforeach()
  if(NOT shared)
    return()
  endif()
  find_program(SPRY_PATCHELF patchelf VALIDATOR spry_can_rename_symbols)
  if(NOT SPRY_PATCHELF)
    message(STATUS "Without patchelf 0.18 or later, spry uses these where they are: ${originals}")
    return()
  endif()

  spry_defined_symbols(symbols ${originals})
  set(work ${PROJECT_BINARY_DIR}/CMakeFiles/private-libraries)
  list(TRANSFORM symbols REPLACE "(.+)" "\\1 __wrap_\\1\n" OUTPUT_VARIABLE renamings)
  list(TRANSFORM symbols REPLACE "(.+)" "--wrap=\\1\n" OUTPUT_VARIABLE wraps)
  file(WRITE ${work}/renamings.txt ${renamings})
  file(WRITE ${work}/wraps.txt ${wraps})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${originals})

  foreach(target ${shared})
    execute_process(COMMAND ${SPRY_PATCHELF} --print-soname ${original_of_${target}} OUTPUT_VARIABLE soname
                            OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE "^lib(.+)\\.so.*" "libspry-\\1.so.0" name_of_${target} ${soname})
    list(APPEND replacements --replace-needed ${soname} ${name_of_${target}})
  endforeach()
  file(MAKE_DIRECTORY ${spry_private_folder})
  foreach(target ${shared})
    set(name ${name_of_${target}})
    file(COPY_FILE ${original_of_${target}} ${work}/${name})
    foreach(change "--rename-dynamic-symbols;${work}/renamings.txt" "--set-soname;${name};${replacements}"
                   "--set-rpath;$ORIGIN")
      execute_process(COMMAND ${SPRY_PATCHELF} ${change} ${work}/${name} COMMAND_ERROR_IS_FATAL ANY)
    endforeach()
    file(COPY_FILE ${work}/${name} ${spry_private_folder}/${name} ONLY_IF_DIFFERENT)
    set_target_properties(${target} PROPERTIES IMPORTED_CONFIGURATIONS PRIVATE IMPORTED_SONAME_PRIVATE ${name}
                                               IMPORTED_LOCATION_PRIVATE ${spry_private_folder}/${name})
    foreach(configuration RELEASE DEBUG RELWITHDEBINFO MINSIZEREL NOCONFIG NONE)
      set_property(TARGET ${target} PROPERTY IMPORTED_LOCATION_${configuration})
    endforeach()
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_OPTIONS -Wl,@${work}/wraps.txt)
    list(APPEND copies ${spry_private_folder}/${name})
  endforeach()
  set(spry_private_libraries ${copies} PARENT_SCOPE)
endfunction()
