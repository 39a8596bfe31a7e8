#pragma once

#include "common/random_program.hpp"

namespace spry::testing::random {

/// The whole text of a program. `body` is GLSL, which macros make into OpenCL C; it says `leave` to end early. Only the
/// arrays that it names are declared and filled.
std::string source_around(const std::string& body, const RandomProgram& program, bool records_variables);

}  // namespace spry::testing::random
