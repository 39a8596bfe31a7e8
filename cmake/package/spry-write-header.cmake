# The build step of spry_embed_shader. Writes STEM.spv as STEM.hpp, and lists in STEM.d all that SOURCES may include
# from beside themselves or from FOLDERS.
cmake_minimum_required(VERSION 3.21)

# Read from the text, so that it serves every language's compiler. One under a false #if only costs a spare rebuild.
function(read_included_names file result)
  file(STRINGS "${file}" lines REGEX "include|import" ENCODING UTF-8)
  string(REGEX MATCHALL "(include|import)[ \t]*[\"<][^\">;]+" names "${lines}")
  list(TRANSFORM names REPLACE "^[a-z]+[ \t]*[\"<]" "")
  # Slang's `import a.b_c` reads a/b_c.slang or a/b-c.slang.
  string(REGEX MATCHALL "(include|import)[ \t]+[A-Za-z0-9_.]+" modules "${lines}")
  list(TRANSFORM modules REPLACE "^[a-z]+[ \t]+" "")
  foreach(module IN LISTS modules)
    string(REPLACE . / module "${module}")
    string(REPLACE _ - hyphenated "${module}")
    list(APPEND names "${module}.slang" "${hyphenated}.slang")
  endforeach()
  set(${result} "${names}" PARENT_SCOPE)
endfunction()

function(find_included_files result)
  set(found ${SOURCES})
  set(unread ${SOURCES})
  while(unread)
    list(POP_FRONT unread file)
    cmake_path(GET file PARENT_PATH own_folder)
    read_included_names("${file}" names)
    foreach(name IN LISTS names)
      foreach(folder IN LISTS own_folder FOLDERS)
        file(REAL_PATH "${name}" path BASE_DIRECTORY "${folder}")
        if(EXISTS "${path}" AND NOT IS_DIRECTORY "${path}" AND NOT path IN_LIST found)
          list(APPEND found "${path}")
          list(APPEND unread "${path}")
        endif()
      endforeach()
    endforeach()
  endwhile()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

find_included_files(rule)
list(PREPEND rule "${STEM}.hpp:")
list(TRANSFORM rule REPLACE "([ #])" "\\\\\\1")
string(REPLACE "$" "$$" rule "${rule}")
list(JOIN rule " " rule)
file(WRITE "${STEM}.d" "${rule}\n")

file(READ "${STEM}.spv" words HEX)
string(REPEAT . 64 line_of_digits)
string(REGEX REPLACE "(${line_of_digits})" "\\1\n" words "${words}")
string(REGEX REPLACE "([0-9a-f].)(..)(..)(..)" "0x\\4\\3\\2\\1," words "${words}")
cmake_path(GET STEM FILENAME name)
file(WRITE "${STEM}.hpp" "// Written by spry_embed_shader.
#pragma once

#include <cstdint>

namespace shaders {
constexpr std::uint32_t ${name}[] = {
${words}
};
}
")
