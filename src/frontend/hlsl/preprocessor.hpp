#pragma once

#include <deque>
#include <map>

#include "frontend/hlsl/tokens.hpp"
#include "frontend/includes.hpp"

namespace spry::frontend::hlsl {

struct Preprocessed {
  std::deque<SourceFile> files;     // The source itself is first.
  std::deque<std::string> spelled;  // The text of tokens that no file holds.
  std::vector<Token> tokens;        // The last is of the kind `end`.
};

/// C's preprocessor. What a macro expands to has the location of its use.
Preprocessed preprocess(SourceFile source, const std::map<std::string, std::string>& defines, Includes& includes);

}  // namespace spry::frontend::hlsl
