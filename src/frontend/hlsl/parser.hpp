#pragma once

#include "frontend/hlsl/syntax.hpp"

namespace spry::frontend::hlsl {

SyntaxTree parse(std::vector<Token> tokens);

}  // namespace spry::frontend::hlsl
