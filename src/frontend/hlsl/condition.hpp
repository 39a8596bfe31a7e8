#pragma once

#include <span>

#include "frontend/hlsl/tokens.hpp"

namespace spry::frontend::hlsl {

/// The expression of an `#if`, after its macros have been expanded. Names that remain count as zero.
bool condition_holds(std::span<const Token> tokens, const Location& at);

}  // namespace spry::frontend::hlsl
