// Recursion follows the nesting of types, which was bounded when the module was read.
#include "manifest/layouts.hpp"

#include <algorithm>
#include <bit>

#include "format/format.hpp"
#include "manifest/authored.hpp"
#include "spirv/constants.hpp"
#include "spirv/enumerant.hpp"
#include "spirv/names.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"
#include "support/round_up.hpp"
#include "support/small_float.hpp"

namespace spry::manifest {
namespace {

using spirv::Instruction;

constexpr std::size_t longest_type_name = 256;

/// What GLSL puts before `vec` and `mat`.
std::string type_prefix(const ScalarType& scalar) {
  if (scalar.encoding != FloatEncoding::ieee) return std::string(small_float(scalar.encoding).prefix);
  constexpr std::string_view letters = "biuf";
  const char letter = letters[static_cast<std::size_t>(scalar.kind)];
  if (scalar.kind == ScalarKind::floating && scalar.bits >= 32) return scalar.bits == 32 ? "" : "d";
  return scalar.bits == 32 ? std::string(1, letter) : fmt::format("{}{}", letter, scalar.bits);
}

void measure_elements(Layout& layout) {
  layout.size = layout.length == 0 ? 0 : (layout.length - 1) * layout.stride + layout.element->size;
}

std::string struct_name(const spirv::Module& module, spirv::Id type) {
  const std::string name = authored_type_name(module.name_of(type).substr(0, longest_type_name));
  return name.empty() ? "struct" : name;
}

/// The rows of a matrix from an array of its columns: spry's HLSL compiler stores in this way what SPIR-V has no matrix
/// for.
Layout transposed(const Layout& columns) {
  const Layout& column = *columns.element;
  if (columns.length == 1) return column;
  const bool has_one_row = column.kind == Layout::Kind::scalar;
  Layout row{.kind = Layout::Kind::vector,
             .type = fmt::format("{}vec{}", type_prefix(column.scalar), columns.length),
             .scalar = column.scalar,
             .stride = columns.stride,
             .length = columns.length,
             .element = has_one_row ? columns.element : column.element};
  measure_elements(row);
  return {.kind = Layout::Kind::matrix,
          .type = fmt::format("{}mat{}x{}", type_prefix(column.scalar), has_one_row ? 1 : column.length, row.length),
          .scalar = column.scalar,
          .size = columns.size,
          .stride = row.element->size,
          .length = has_one_row ? 1 : column.length,
          .row_major = true,
          .element = std::make_shared<const Layout>(row)};
}

ImageDimension dimension_of(std::uint32_t dim) {
  switch (dim) {
    case spv::Dim1D: return ImageDimension::one;
    case spv::Dim3D: return ImageDimension::three;
    case spv::DimCube: return ImageDimension::cube;
    case spv::DimBuffer: return ImageDimension::buffer;
    case spv::DimSubpassData: return ImageDimension::subpass;
    default: return ImageDimension::two;
  }
}

}  // namespace

Layout array_of(Layouts::Shared element, std::uint64_t length, std::uint64_t stride) {
  Layout layout{.kind = Layout::Kind::array, .type = element->type, .stride = stride, .length = length};
  layout.type.insert(std::min(layout.type.find('['), layout.type.size()),
                     length == 0 ? "[]" : fmt::format("[{}]", length));
  layout.element = std::move(element);
  measure_elements(layout);
  return layout;
}

Layouts::Shared Layouts::of(const Key& key) {
  if (const auto found = made_.find(key); found != made_.end()) return found->second;
  auto layout = std::make_shared<const Layout>(make(key));
  if (key.packing == Packing::natural && !module_.decoration(key.type, spv::DecorationCPacked)) {
    for (const Member& member : layout->members) {
      std::uint64_t& widest = struct_alignments_[layout.get()];
      widest = std::max(widest, alignment(*member.layout, key.packing));
    }
  }
  return made_[key] = std::move(layout);
}

Layout Layouts::make(const Key& key) {
  const Instruction& type = module_.definition(key.type);
  // Without a pointee to pack a value by, it takes only an address.
  if (type.opcode == spirv::recent::op_type_untyped_pointer)
    return {.kind = Layout::Kind::pointer,
            .type = "pointer",
            .scalar = {ScalarKind::unsigned_integer, 64},
            .size = sizeof(std::uint64_t)};
  switch (type.opcode) {
    case spv::OpTypeBool:
    case spv::OpTypeInt:
    case spv::OpTypeFloat: {
      const ScalarType scalar = scalar_type(key.type);
      const bool signless = scalar.kind == ScalarKind::unsigned_integer && module_.declares(spv::CapabilityKernel);
      return {.type = signless ? signless_name(scalar.bits) : type_name(scalar),
              .scalar = scalar,
              .size = (std::uint64_t{scalar.bits} + 7) / 8};
    }
    case spv::OpTypeVector: return make_vector(type, key);
    case spv::OpTypeMatrix: return make_matrix(type, key);
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray: return make_array(type, key);
    case spv::OpTypeStruct: return make_structure(type, key);
    case spv::OpTypePointer: return make_pointer(type, key);
    default: return {.kind = Layout::Kind::structure, .type = spirv::name_of(type.opcode)};  // Opaque: no bytes.
  }
}

Layout Layouts::make_vector(const Instruction& type, const Key& key) {
  Layout layout{.kind = Layout::Kind::vector, .length = type.operand(1), .element = of(type.operand(0), key.packing)};
  layout.scalar = layout.element->scalar;
  layout.type = fmt::format("{}vec{}", type_prefix(layout.scalar), layout.length);
  layout.stride = layout.element->size;
  measure_elements(layout);
  return layout;
}

Layout Layouts::make_matrix(const Instruction& type, const Key& key) {
  Layout column = *of(type.operand(0), key.packing);
  if (column.kind != Layout::Kind::vector)
    bad_program("{}: the matrix %{} is not of vectors", module_.name(), key.type);
  Layout layout{
      .kind = Layout::Kind::matrix, .scalar = column.scalar, .length = type.operand(1), .row_major = key.row_major};
  layout.type = fmt::format("{}mat{}", type_prefix(layout.scalar), layout.length);
  if (column.length != layout.length) layout.type += fmt::format("x{}", column.length);
  if (key.row_major) {
    layout.stride = column.stride;
    column.stride = key.matrix_stride != 0 ? key.matrix_stride : layout.length * layout.stride;
    measure_elements(column);
  } else {
    layout.stride = key.matrix_stride != 0 ? key.matrix_stride : column.size;
  }
  layout.element = std::make_shared<const Layout>(std::move(column));
  measure_elements(layout);
  return layout;
}

Layout Layouts::make_array(const Instruction& type, const Key& key) {
  Shared element = of({type.operand(0), key.packing, key.row_major, key.matrix_stride});
  std::optional<std::uint32_t> declared;
  if (key.packing == Packing::declared) declared = module_.literal(key.type, spv::DecorationArrayStride);
  const std::uint64_t stride = declared ? *declared : padded_size(*element, key.packing);
  return array_of(std::move(element), array_length(type), stride);
}

Layout Layouts::make_structure(const Instruction& type, const Key& key) {
  Layout layout{.kind = Layout::Kind::structure, .type = struct_name(module_, key.type)};
  const bool packed = module_.decoration(key.type, spv::DecorationCPacked).has_value();
  std::uint64_t next = 0;
  for (std::uint32_t i = 0; i < type.operands.size(); ++i) {
    Key inner{type.operand(i), key.packing};
    std::optional<std::uint32_t> declared;
    if (key.packing == Packing::declared) {
      declared = module_.member_literal(key.type, i, spv::DecorationOffset);
      inner.matrix_stride = module_.member_literal(key.type, i, spv::DecorationMatrixStride).value_or(0);
      inner.row_major = module_.member_decoration(key.type, i, spv::DecorationRowMajor).has_value();
    }
    Member member{.name = authored_member_name(module_.member_name(key.type, i)), .layout = of(inner)};
    member.offset = declared ? *declared : round_up(next, packed ? 1 : alignment(*member.layout, key.packing));
    next = member.offset + padded_size(*member.layout, key.packing);
    if (member.layout->size != 0) layout.size = std::max(layout.size, member.offset + member.layout->size);
    layout.members.push_back(std::move(member));
  }
  const bool is_block = module_.decoration(key.type, spv::DecorationBlock).has_value();
  const bool wraps = layout.members.size() == 1 && layout.members[0].offset == 0 && !is_block;
  if (wraps && layout.members[0].name == "@columns") {
    const Layout& columns = *layout.members[0].layout;
    const bool is_listed = columns.kind == Layout::Kind::array && columns.length != 0;
    if (is_listed && columns.element->kind <= Layout::Kind::vector) return transposed(columns);
  }
  return wraps && is_wrapper_type(module_.name_of(key.type)) ? *layout.members[0].layout : layout;
}

Layout Layouts::make_pointer(const Instruction& type, const Key& key) {
  const Key target{type.operand(1), module_.declares(spv::CapabilityKernel) ? key.packing : Packing::declared};
  const auto [known, is_new] = pointee_indices_.emplace(target, pointee_types_.size());
  if (is_new) pointee_types_.emplace_back(target);
  const Instruction& pointee = module_.definition(target.type);
  std::string name = "pointer";
  if (pointee.opcode == spv::OpTypeStruct) name = struct_name(module_, target.type) + "*";
  if (pointee.opcode >= spv::OpTypeBool && pointee.opcode <= spv::OpTypeFloat) name = make(target).type + "*";
  return {.kind = Layout::Kind::pointer,
          .type = std::move(name),
          .scalar = {ScalarKind::unsigned_integer, 64},
          .size = sizeof(std::uint64_t),
          .pointee = known->second};
}

std::vector<Layouts::Shared> Layouts::pointees() {
  std::vector<Shared> layouts;
  // Each may add more types to the list.
  while (layouts.size() < pointee_types_.size()) {
    const std::variant<Key, Shared> next = pointee_types_[layouts.size()];
    if (const Key* key = std::get_if<Key>(&next)) {
      layouts.push_back(key->packing == Packing::natural ? pointed_array(key->type) : of(*key));
    } else {
      layouts.push_back(std::get<Shared>(next));
    }
  }
  return layouts;
}

std::size_t Layouts::add_pointee(Shared layout) {
  pointee_types_.emplace_back(std::move(layout));
  return pointee_types_.size() - 1;
}

Layouts::Shared Layouts::pointed_array(spirv::Id type) {
  constexpr ScalarType byte{ScalarKind::unsigned_integer, 8};
  Shared element = of(type, Packing::natural);
  if (element->size == 0)
    element = std::make_shared<const Layout>(Layout{.type = type_name(byte), .scalar = byte, .size = 1});
  const std::uint64_t stride = padded_size(*element, Packing::natural);
  return std::make_shared<const Layout>(array_of(std::move(element), 0, stride));
}

std::uint64_t Layouts::alignment(const Layout& layout, Packing packing) const {
  if (packing != Packing::natural) return 1;
  if (layout.kind == Layout::Kind::array) return alignment(*layout.element, packing);
  if (layout.kind != Layout::Kind::structure) return std::bit_ceil(std::min<std::uint64_t>(layout.size, 128));
  const auto found = struct_alignments_.find(&layout);
  return found == struct_alignments_.end() ? 1 : found->second;
}

std::uint64_t Layouts::padded_size(const Layout& layout, Packing packing) const {
  std::uint64_t end = layout.size;
  if (packing == Packing::natural && layout.kind == Layout::Kind::array) end = layout.length * layout.stride;
  if (packing == Packing::natural && !layout.members.empty()) {
    end = layout.members.back().offset + padded_size(*layout.members.back().layout, packing);
  }
  return round_up(end, alignment(layout, packing));
}

std::uint64_t Layouts::array_length(const Instruction& array) const {
  if (array.opcode == spv::OpTypeRuntimeArray) return 0;
  // A default may give a length that no module can run with. It is still described, as if it had no size.
  const auto length = static_cast<std::int64_t>(spirv::integer_constant(module_, array.operand(1)).value_or(0));
  return std::max<std::int64_t>(length, 0);
}

ScalarType Layouts::scalar_type(spirv::Id id) const {
  const Instruction& type = module_.definition(id);
  if (type.opcode == spv::OpTypeFloat) {
    if (type.operands.size() == 1) return {ScalarKind::floating, type.operand(0)};
    // Of an encoding that is not known, only the bits can be given.
    const std::optional<spirv::NumberType> number = spirv::number_type(module_, id);
    if (!number) return {ScalarKind::unsigned_integer, type.operand(0)};
    return {ScalarKind::floating, number->bits, number->encoding};
  }
  if (type.opcode != spv::OpTypeInt)
    return {type.opcode == spv::OpTypeBool ? ScalarKind::boolean : ScalarKind::floating};
  return {type.operand(1) != 0 ? ScalarKind::signed_integer : ScalarKind::unsigned_integer, type.operand(0)};
}

ImageType Layouts::image_type(const Instruction& image) const {
  const format::Format* format = format::find(spirv::enumerant<spv::ImageFormat>(image.operand(6)));
  return {.dimension = dimension_of(image.operand(1)),
          .arrayed = image.operand(3) != 0,
          .multisampled = image.operand(4) != 0,
          .depth = image.operand(2) == 1,
          .texel = scalar_type(image.operand(0)),
          .format = format != nullptr ? format->name : std::string()};
}

}  // namespace spry::manifest
