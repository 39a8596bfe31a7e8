// Tokens, where they were typed, and errors that name that place.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spry/error.hpp"

namespace spry::frontend::hlsl {

struct SourceFile {
  std::string name;
  std::string text;  // Empty for a file that only a `#line` names.
};

struct Location {
  const SourceFile* file = nullptr;
  std::uint32_t line = 0;
  std::uint32_t order = 0;  // The token's index after preprocessing. A name is visible only after its declaration.
};

enum class MatrixOrder : std::uint8_t { unspecified, row_major, column_major };

struct Token {
  enum class Kind : std::uint8_t { name, number, string, character, sign, end };

  Kind kind = Kind::end;
  std::string_view text;
  Location at;
  bool starts_line = false;
  bool follows_space = false;
  bool is_final = false;  // A macro's name that was met inside its own expansion, and is never expanded.
  MatrixOrder pack_matrix = MatrixOrder::unspecified;  // What the pragma says here.
};

/// The tokens point into `text`, and their lines count from one. Any stray character is a sign.
std::vector<Token> tokens_of(std::string_view text, const SourceFile* file);

/// Of a binary operator, from 1 for `||` upwards. It is 0 for any other sign.
int precedence_of(std::string_view sign);

/// The characters of a quoted token.
std::string unquoted(std::string_view text);

std::string lower_case(std::string_view text);

/// Puts the file and line before the message, and quotes the line under it.
[[noreturn]] void refuse_at(ErrorKind kind, const Location& at, std::string_view message);

template <class... Args>
[[noreturn]] void fail(const Location& at, fmt::format_string<Args...> format, Args&&... args) {
  refuse_at(ErrorKind::program, at, fmt::format(format, std::forward<Args>(args)...));
}

/// For valid HLSL that is not compiled here. `what` is the subject of the sentence.
[[noreturn]] void needs_dxc(const Location& at, std::string_view what);

}  // namespace spry::frontend::hlsl
