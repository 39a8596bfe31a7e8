// The type of a buffer's elements, flattened to the places of its numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spry/manifest.hpp"

namespace spry::amber {

/// A number of a script: an integer is exact, and anything else is a double.
struct Number {
  double real = 0;
  std::optional<std::uint64_t> integer;  // In two's complement.
};

struct Field {
  std::uint32_t offset = 0;
  ScalarType scalar;
  std::uint32_t component = 0;  // Within its vector or column.

  [[nodiscard]] bool is_float() const { return scalar.kind == ScalarKind::floating; }
  [[nodiscard]] std::uint32_t end() const { return offset + scalar.bits / 8; }

  /// An integer keeps its low bits. A 16-bit float is rounded towards zero, as Amber does it.
  void store(const Number& number, std::byte* element) const;
  [[nodiscard]] Scalar load(const std::byte* element) const;
  /// What `store` and then `load` would give.
  [[nodiscard]] Scalar convert(const Number& number) const;

  bool operator==(const Field&) const = default;
};

enum class Packing { std430, std140 };

struct DataType {
  std::string name;
  std::string format;  // The texel format with these numbers, in Vulkan's spelling; empty where there is none.
  std::vector<Field> fields;
  std::uint32_t alignment = 1;
  std::uint32_t size = 0;    // As a member of a struct.
  std::uint32_t stride = 0;  // In a buffer.

  [[nodiscard]] const Field& field(std::size_t index) const { return fields[index % fields.size()]; }
  /// Where the element starts that holds a buffer's number of this index.
  [[nodiscard]] std::uint64_t element_offset(std::uint64_t index) const { return index / fields.size() * stride; }
  [[nodiscard]] bool same_layout(const DataType& other) const {
    return fields == other.fields && stride == other.stride;
  }
};

/// A scalar, a vector or a matrix.
struct Shape {
  ScalarType scalar;
  std::uint32_t rows = 1;
  std::uint32_t columns = 1;
  bool array = false;  // Whether it is an element of an array, which std140 pads.
};

/// A stride of zero is the packing's own.
DataType lay_out(std::string_view name, const Shape& shape, Packing packing, std::uint32_t matrix_stride = 0);

/// Each component of a format is one stored number, in memory order; a packed format is one unsigned integer. Three
/// components take the room of four.
std::optional<DataType> format_type(std::string_view vulkan_name);

/// Without an offset, the member goes where the packing puts it.
void add_member(DataType& structure, const DataType& member, std::optional<std::uint32_t> offset);
void end_struct(DataType& structure, Packing packing, std::optional<std::uint32_t> stride);

/// Whole elements; those that the numbers do not fill end in zeros.
std::vector<std::byte> encode(const DataType& type, std::span<const Number> numbers);

double to_double(const Scalar& number);

}  // namespace spry::amber
