// Turns the VALUE of NAME=VALUE into what its parameter takes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/data/arrays.hpp"
#include "cli/data/json.hpp"
#include "cli/data/picture.hpp"
#include "spry/spry.hpp"

namespace spry::cli {

/// `zeros:4x3`, `range:10` or `random:10:7`.
struct Generator {
  enum class Kind { zeros, range, random };

  Kind kind = Kind::zeros;
  Shape shape;  // Empty for `zeros` alone.
  std::uint64_t seed = 0;

  /// None where the text is not meant as one.
  static std::optional<Generator> parse(const std::string& text);

  /// A list of the numbers of each element of the shape. The kind is `range` or `random`.
  [[nodiscard]] Value numbers(const Layout& element) const;
};

/// What a VALUE says, before it is fitted to a parameter.
struct Data {
  Value value;
  std::optional<Generator> generator;
  std::optional<Picture> picture;
  std::string file;
};

/// Whether a VALUE is the name of a file, going by its extension.
bool names_file(const std::string& text);

/// Whether it names a PNG of 16 bits.
bool gives_16_bit_picture(const std::string& text);

/// `name` and `element`, which may be null, help to read a table.
Data read_data(const std::string& text, const std::string& name, const Layout* element);

/// Whether a picture's pixels went into one `uint` each. Transparent ones then look like colours without alpha.
enum class Packing { none, colours, transparent_colours };

/// Numbers for a buffer, and the shape that they came in.
struct BufferInput {
  Value value;  // Packed, unless it is zeros or holds buffer references.
  Shape shape;  // Of the array's elements. Empty where it is no array.
  Packing packing = Packing::none;
};

/// Refuses a value that does not fit `layout`, or that would be generated with more than `size_limit` bytes.
BufferInput read_buffer_input(const std::string& text, const std::string& name, const LayoutPtr& layout,
                              std::uint64_t size_limit, const References& references = {});

}  // namespace spry::cli
