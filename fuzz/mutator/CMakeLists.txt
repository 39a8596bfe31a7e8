
# Objects, since libFuzzer refers to its hook only weakly. A target need only link this.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(spirv_mutator OBJECT ${sources})
target_include_directories(spirv_mutator PUBLIC ${PROJECT_SOURCE_DIR}/fuzz)
target_include_directories(spirv_mutator SYSTEM PRIVATE ${SPIRV_HEADERS_DIR})
# The optimiser brings the base library, whose own target is named differently from one packager to the next.
target_link_libraries(spirv_mutator PRIVATE SPIRV-Tools-opt)
