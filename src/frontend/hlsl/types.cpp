#include "frontend/hlsl/types.hpp"

#include <algorithm>

namespace spry::frontend::hlsl {
namespace {

/// The first name of each is the one that messages use.
constexpr std::pair<std::string_view, Scalar> scalar_names[] = {{"bool", Scalar::boolean},
                                                                {"int", Scalar::i32},
                                                                {"uint", Scalar::u32},
                                                                {"float", Scalar::f32},
                                                                {"double", Scalar::f64},
                                                                {"half", Scalar::half},
                                                                {"dword", Scalar::u32},
                                                                {"unsigned", Scalar::u32},
                                                                {"min16float", Scalar::min_float},
                                                                {"min10float", Scalar::min_float},
                                                                {"min16int", Scalar::min_int},
                                                                {"min12int", Scalar::min_int},
                                                                {"min16uint", Scalar::min_uint},
                                                                {"int16_t", Scalar::i16},
                                                                {"uint16_t", Scalar::u16},
                                                                {"int32_t", Scalar::i32},
                                                                {"uint32_t", Scalar::u32},
                                                                {"int64_t", Scalar::i64},
                                                                {"uint64_t", Scalar::u64},
                                                                {"float16_t", Scalar::f16},
                                                                {"float32_t", Scalar::f32},
                                                                {"float64_t", Scalar::f64},
                                                                {"int8_t4_packed", Scalar::u32},
                                                                {"uint8_t4_packed", Scalar::u32}};

constexpr Object built_in_objects[] = {
    {"Buffer", Object::Kind::texture, false, spv::DimBuffer},
    {"Texture1D", Object::Kind::texture, false, spv::Dim1D},
    {"Texture1DArray", Object::Kind::texture, false, spv::Dim1D, true},
    {"Texture2D", Object::Kind::texture},
    {"Texture2DArray", Object::Kind::texture, false, spv::Dim2D, true},
    {"Texture2DMS", Object::Kind::texture, false, spv::Dim2D, false, true},
    {"Texture2DMSArray", Object::Kind::texture, false, spv::Dim2D, true, true},
    {"Texture3D", Object::Kind::texture, false, spv::Dim3D},
    {"TextureCube", Object::Kind::texture, false, spv::DimCube},
    {"TextureCubeArray", Object::Kind::texture, false, spv::DimCube, true},
    {"SubpassInput", Object::Kind::texture, false, spv::DimSubpassData},
    {"SubpassInputMS", Object::Kind::texture, false, spv::DimSubpassData, false, true},
    {"RWBuffer", Object::Kind::texture, true, spv::DimBuffer},
    {"RWTexture1D", Object::Kind::texture, true, spv::Dim1D},
    {"RWTexture1DArray", Object::Kind::texture, true, spv::Dim1D, true},
    {"RWTexture2D", Object::Kind::texture, true},
    {"RWTexture2DArray", Object::Kind::texture, true, spv::Dim2D, true},
    {"RWTexture3D", Object::Kind::texture, true, spv::Dim3D},
    {"SamplerState", Object::Kind::sampler},
    {"SamplerComparisonState", Object::Kind::sampler},
    {"StructuredBuffer", Object::Kind::structured},
    {"RWStructuredBuffer", Object::Kind::structured, true},
    {"AppendStructuredBuffer", Object::Kind::structured, true},
    {"ConsumeStructuredBuffer", Object::Kind::structured, true},
    {"ByteAddressBuffer", Object::Kind::bytes},
    {"RWByteAddressBuffer", Object::Kind::bytes, true},
    {"ConstantBuffer", Object::Kind::constants},
    {"TextureBuffer", Object::Kind::constants},
    {"PointStream", Object::Kind::stream},
    {"LineStream", Object::Kind::stream},
    {"TriangleStream", Object::Kind::stream},
    {"InputPatch", Object::Kind::patch},
    {"OutputPatch", Object::Kind::patch},
};

constexpr std::uint64_t most_leaves = std::uint64_t{1} << 31;

}  // namespace

spirv::NumberType number_of(Scalar scalar) {
  using enum Scalar;
  using Kind = spirv::NumberType::Kind;
  if (scalar == boolean) return {Kind::boolean, 1};
  const std::uint32_t bits = scalar == i16 || scalar == u16 || scalar == f16                         ? 16
                             : scalar == i64 || scalar == u64 || scalar == f64 || is_literal(scalar) ? 64
                                                                                                     : 32;
  if (is_float(scalar)) return {Kind::floating, bits};
  return {Kind::integer, bits, scalar != min_uint && scalar != u16 && scalar != u32 && scalar != u64};
}

Scalar integer_of(std::uint32_t bits, bool is_signed) {
  using enum Scalar;
  return bits == 16 ? (is_signed ? i16 : u16) : bits == 64 ? (is_signed ? i64 : u64) : (is_signed ? i32 : u32);
}

const Object* object_named(std::string_view name) {
  // Direct3D 10 kept these of Direct3D 9's names.
  if (name == "sampler" || name == "sampler1D" || name == "sampler2D" || name == "sampler3D" || name == "samplerCUBE") {
    name = "SamplerState";
  }
  const auto* found = std::ranges::find(built_in_objects, name, &Object::name);
  return found == std::end(built_in_objects) ? nullptr : found;
}

bool Type::holds_objects() const {
  const Type& inner = innermost();
  return inner.object != nullptr || (inner.structure != nullptr && inner.structure->holds_objects);
}

Type Type::with(Scalar other) const {
  Type type = *this;
  type.scalar = other;
  return type;
}

std::uint32_t Type::part_count() const {
  switch (kind) {
    case Kind::scalar:
    case Kind::vector: return columns;
    case Kind::matrix: return rows;
    case Kind::array: return length;
    case Kind::structure: return static_cast<std::uint32_t>(structure->members.size());
    default: return 0;
  }
}

Type Type::part(std::uint32_t index) const {
  if (kind == Kind::structure) return structure->members[index].type;
  if (is_array()) return *element;
  return is_matrix() ? vector_of(scalar, columns) : Type(scalar);
}

std::uint64_t Type::leaf_count() const {
  if (is_array()) return std::min(length * element->leaf_count(), most_leaves);
  return structure != nullptr ? structure->leaf_count : kind == Kind::none ? 0 : rows * columns;
}

bool Type::operator==(const Type& other) const {
  if (kind != other.kind) return false;
  if (is_numeric()) return scalar == other.scalar && rows == other.rows && columns == other.columns;
  return structure == other.structure && object == other.object && length == other.length &&
         special_length == other.special_length && (element == nullptr || *element == *other.element);
}

void Struct::add(Member member) {
  holds_objects |= member.type.holds_objects();
  leaf_count = std::min(leaf_count + member.type.leaf_count(), most_leaves);
  members.push_back(std::move(member));
}

Type vector_of(Scalar scalar, std::uint32_t count) {
  Type type(scalar);
  type.kind = Type::Kind::vector;
  type.columns = count;
  return type;
}

Type matrix_of(Scalar scalar, std::uint32_t rows, std::uint32_t columns) {
  Type type = vector_of(scalar, columns);
  type.kind = Type::Kind::matrix;
  type.rows = rows;
  return type;
}

Type array_of(const Type& element, std::uint32_t length) {
  Type type;
  type.kind = Type::Kind::array;
  type.length = length;
  type.element = std::make_shared<const Type>(element);
  return type;
}

Type type_of(const Struct& structure) {
  Type type;
  type.kind = Type::Kind::structure;
  type.structure = &structure;
  return type;
}

std::optional<Type> numeric_type_named(std::string_view name) {
  const auto is_size = [](char digit) { return digit >= '1' && digit <= '4'; };
  for (const auto& [stem, scalar] : scalar_names) {
    if (!name.starts_with(stem)) continue;
    const std::string_view shape = name.substr(stem.size());
    if (shape.empty()) return scalar;
    if (shape.size() == 1 && is_size(shape[0])) return vector_of(scalar, shape[0] - '0');
    if (shape.size() == 3 && is_size(shape[0]) && shape[1] == 'x' && is_size(shape[2])) {
      return matrix_of(scalar, shape[0] - '0', shape[2] - '0');
    }
  }
  return std::nullopt;
}

bool is_16_bit_type(std::string_view name) {
  return name.starts_with("float16_t") || name.starts_with("int16_t") || name.starts_with("uint16_t");
}

bool is_built_in_type(std::string_view name) {
  return name == "void" || name == "vector" || name == "matrix" || name == "string" || numeric_type_named(name) ||
         object_named(name) != nullptr;
}

std::string to_string(const Type& type) {
  if (type.structure != nullptr) return type.structure->name.empty() ? "struct" : type.structure->name;
  if (type.is_array()) {
    std::string lengths;
    for (const Type* each = &type; each->is_array(); each = each->element.get()) {
      lengths += each->length == 0 ? "[]" : fmt::format("[{}]", each->length);
    }
    return to_string(type.innermost()) + lengths;
  }
  if (type.object != nullptr) {
    return std::string(type.object->name) + (type.element ? "<" + to_string(*type.element) + ">" : "");
  }
  if (!type.is_numeric()) return type.kind == Type::Kind::string ? "string" : "void";
  const Scalar scalar = !is_literal(type.scalar) ? type.scalar : is_float(type.scalar) ? Scalar::f32 : Scalar::i32;
  const std::string_view stem =
      std::ranges::find(scalar_names, scalar, &std::pair<std::string_view, Scalar>::second)->first;
  if (type.is_matrix()) return fmt::format("{}{}x{}", stem, type.rows, type.columns);
  return type.kind == Type::Kind::vector ? fmt::format("{}{}", stem, type.columns) : std::string(stem);
}

}  // namespace spry::frontend::hlsl
