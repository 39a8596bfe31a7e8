// HLSL's types. A matrix is a list of rows, whatever its order in memory.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontend/hlsl/tokens.hpp"
#include "spirv/constants.hpp"

namespace spry::frontend::hlsl {

using spirv::Id;

struct Declaration;
struct Scope;
struct Struct;

/// In order of rank: an operation on two of them is done in the later. A literal without a suffix has 64 bits until it
/// meets a type. The `min` types and `half` have 32 bits, but are distinct for overloading.
enum class Scalar : std::uint8_t {
  boolean,
  literal_int,
  min_int,
  min_uint,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  literal_float,
  min_float,
  half,
  f16,
  f32,
  f64,
};

spirv::NumberType number_of(Scalar scalar);
inline std::uint32_t bits_of(Scalar scalar) { return number_of(scalar).bits; }
inline bool is_signed(Scalar scalar) { return number_of(scalar).is_signed; }
inline bool is_float(Scalar scalar) { return scalar >= Scalar::literal_float; }
inline bool is_integer(Scalar scalar) { return scalar != Scalar::boolean && !is_float(scalar); }
inline bool is_literal(Scalar scalar) { return scalar == Scalar::literal_int || scalar == Scalar::literal_float; }
Scalar integer_of(std::uint32_t bits, bool is_signed);

/// A built-in type that is not made of numbers, such as `RWTexture2D`.
struct Object {
  enum class Kind { texture, sampler, structured, bytes, constants, stream, patch };

  std::string_view name;
  Kind kind;
  bool is_writable = false;
  spv::Dim dimension = spv::Dim2D;
  bool is_arrayed = false;
  bool is_multisampled = false;

  [[nodiscard]] bool is_queue() const { return name.starts_with("Append") || name.starts_with("Consume"); }
};

const Object* object_named(std::string_view name);

struct Type {
  enum class Kind : std::uint8_t { none, scalar, vector, matrix, array, structure, object, string };

  Type() = default;
  Type(Scalar scalar) : kind(Kind::scalar), scalar(scalar) {}

  Kind kind = Kind::none;
  Scalar scalar = Scalar::f32;
  MatrixOrder order = MatrixOrder::unspecified;
  std::uint32_t rows = 1;
  std::uint32_t columns = 1;
  std::uint32_t length = 0;             // Of an array; zero where it has none.
  Id special_length = 0;                // The specialisation constant that gives the length, if one does.
  std::shared_ptr<const Type> element;  // Of an array or an object.
  const Struct* structure = nullptr;
  const Object* object = nullptr;
  std::optional<spv::ImageFormat> format;  // Where the source names one.

  [[nodiscard]] bool is_numeric() const { return kind >= Kind::scalar && kind <= Kind::matrix; }
  [[nodiscard]] bool is_single() const { return is_numeric() && rows * columns == 1; }
  [[nodiscard]] bool is_matrix() const { return kind == Kind::matrix; }
  [[nodiscard]] bool is_array() const { return kind == Kind::array; }
  [[nodiscard]] bool is(Object::Kind wanted) const { return object != nullptr && object->kind == wanted; }
  /// Whether SPIR-V has such a matrix. Others are arrays of rows.
  [[nodiscard]] bool is_native_matrix() const { return is_matrix() && is_float(scalar) && rows > 1 && columns > 1; }
  [[nodiscard]] bool holds_objects() const;

  /// The same shape.
  [[nodiscard]] Type with(Scalar other) const;
  /// Members, elements, rows or components.
  [[nodiscard]] std::uint32_t part_count() const;
  [[nodiscard]] Type part(std::uint32_t index) const;
  /// How many numbers and objects it holds in all. It saturates.
  [[nodiscard]] std::uint64_t leaf_count() const;
  /// Without its array dimensions.
  [[nodiscard]] const Type& innermost() const { return is_array() ? element->innermost() : *this; }

  /// The order of a matrix and the format of a texture do not count.
  bool operator==(const Type& other) const;
};

struct Member {
  std::string name;
  Type type;
  const Declaration* declaration = nullptr;
  std::optional<std::uint32_t> offset;
};

struct Struct {
  std::string name;
  std::vector<Member> members;  // Those of its base come first.
  const Struct* base = nullptr;
  Scope* scope = nullptr;  // Its methods, types and static members.
  bool is_complete = false;
  bool holds_objects = false;
  std::uint64_t leaf_count = 0;

  void add(Member member);
  [[nodiscard]] bool derives_from(const Struct* other) const {
    return this == other || (base != nullptr && base->derives_from(other));
  }
};

Type vector_of(Scalar scalar, std::uint32_t count);
Type matrix_of(Scalar scalar, std::uint32_t rows, std::uint32_t columns);
Type array_of(const Type& element, std::uint32_t length);
Type type_of(const Struct& structure);

/// Such as `float`, `uint3` or `half2x4`.
std::optional<Type> numeric_type_named(std::string_view name);
/// Such as `float16_t2`: a source that names one is compiled with 16-bit types.
bool is_16_bit_type(std::string_view name);
bool is_built_in_type(std::string_view name);

std::string to_string(const Type& type);

}  // namespace spry::frontend::hlsl
