# A client of the public API, so it is linked into the command and is no part of the library.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(spry_amber STATIC ${sources})
target_link_libraries(spry_amber PUBLIC spry::spry spry_support PRIVATE Threads::Threads)
