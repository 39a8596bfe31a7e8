// The formats of a shader's `debugPrintfEXT` and of a kernel's `printf`. docs/debugging.md lists what they take.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "spry/manifest.hpp"

namespace spry {

enum class PrintDialect : std::uint8_t {
  shader,  // An argument's type gives its width, and each call is a whole line.
  kernel,  // As in C, with OpenCL's vectors.
};

struct PrintType {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, floating, pointer };

  Kind kind = Kind::unsigned_integer;
  std::uint8_t bits = 32;
  std::uint8_t count = 1;                        // Of a vector's components.
  FloatEncoding encoding = FloatEncoding::ieee;  // Counts only in fewer than 32 bits.
};

struct PrintArguments {
  std::span<const PrintType> types;
  std::span<const std::uint64_t> scalars;  // The bits of each component, in order.
  /// The text behind the pointer with this index in `types`. Without it, `%s` is refused.
  std::function<std::string_view(std::size_t)> string_at;
};

/// Throws a `program` error that starts with `place` where the format does not fit the arguments. As in C, those that
/// are left over are ignored.
std::string format_print(std::string_view format, PrintDialect dialect, const PrintArguments& arguments,
                         std::string_view place);

/// The shortest text that gives back a scalar. A float's always looks like one, and one bit is a boolean.
std::string shortest_text(const PrintType& type, std::uint64_t bits);

}  // namespace spry
