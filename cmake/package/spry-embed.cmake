# spry_embed_shader(TARGET SOURCE [NAME name] [DEFINES NAME[=VALUE]...] [INCLUDE_DIRECTORIES folder...]
#                   [LINK module...] [OPTIONS option...])
# compiles a shader during the build, and lets the target include "NAME.hpp", which holds its words as `shaders::NAME`.
function(spry_embed_shader target source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" NAME "DEFINES;INCLUDE_DIRECTORIES;LINK;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "spry_embed_shader takes one source, and does not understand: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT DEFINED arg_NAME)
    cmake_path(GET source FILENAME file_name)
    string(MAKE_C_IDENTIFIER "${file_name}" arg_NAME)
  elseif(NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "spry_embed_shader: the NAME \"${arg_NAME}\" is not a C++ identifier")
  endif()
  set(step ${target}_embed_${arg_NAME})
  if(TARGET ${step})
    message(FATAL_ERROR "spry_embed_shader: ${target} already embeds ${arg_NAME}; give ${source} another NAME")
  endif()

  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  set(sources "${source}")
  set(folders "")
  set(options ${arg_OPTIONS})
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND options --define "${define}")
  endforeach()
  foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    list(APPEND folders "${folder}")
    list(APPEND options --include "${folder}")
  endforeach()
  foreach(module IN LISTS arg_LINK)
    cmake_path(ABSOLUTE_PATH module NORMALIZE)
    list(APPEND sources "${module}")
    list(APPEND options --link "${module}")
  endforeach()

  set(output_folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_shaders")
  set(stem "${output_folder}/${arg_NAME}")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/spry-write-header.cmake")
  file(MAKE_DIRECTORY "${output_folder}")
  add_custom_command(
    OUTPUT "${stem}.hpp" "${stem}.spv"
    COMMAND spry::command compile "${source}" ${options} --output "${stem}.spv"
    COMMAND "${CMAKE_COMMAND}" "-DSTEM=${stem}" "-DSOURCES=${sources}" "-DFOLDERS=${folders}" -P "${script}"
    DEPENDS ${sources} spry::command "${script}"
    DEPFILE "${stem}.d"
    COMMENT "Embedding the shader ${arg_NAME}"
    VERBATIM)
  # A target of its own lets the function be called from any folder.
  add_custom_target(${step} DEPENDS "${stem}.hpp")
  add_dependencies(${target} ${step})
  target_include_directories(${target} PRIVATE "${output_folder}")
endfunction()
