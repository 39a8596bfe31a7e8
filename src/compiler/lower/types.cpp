#include "compiler/lower/types.hpp"

#include <algorithm>
#include <bit>

#include "compiler/abi.hpp"
#include "compiler/limits.hpp"
#include "spirv/constants.hpp"
#include "spirv/extensions.hpp"
#include "spirv/names.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"
#include "support/round_up.hpp"

namespace spry::compiler {
namespace {

using Kind = TypeInfo::Kind;

// Sizes stop growing here, far above any that can be allocated, so that they never wrap.
constexpr std::uint64_t huge = std::uint64_t{1} << 48;

std::uint64_t capped_product(std::uint64_t a, std::uint64_t b) { return b != 0 && a > huge / b ? huge : a * b; }

std::uint64_t capped_round_up(std::uint64_t size, std::uint64_t alignment) {
  return std::min(huge, round_up(size, alignment));
}

void describe_scalar(TypeInfo& type, ir::Type scalar) {
  type.kind = Kind::scalar;
  type.scalar = scalar;
  type.parts = 1;
  type.natural_size = type.alignment = ir::bytes_of(scalar);
}

void describe_integer(TypeInfo& type, std::uint32_t bits) {
  if (bits == 0 || bits > 64) unsupported("{}-bit integers are not supported on the CPU device", bits);
  describe_scalar(type, ir::integer_type(std::bit_ceil(std::max(bits, 8U))));
  type.spare_bits = ir::bits_of(type.scalar) - bits;
}

void describe_float(TypeInfo& type, const std::optional<spirv::NumberType>& number) {
  if (!number) unsupported("the float type %{} has an encoding that is not supported on the CPU device", type.id);
  type.encoding = number->encoding;
  describe_scalar(type, type.encoding == FloatEncoding::ieee ? ir::float_type(number->bits)
                                                             : ir::integer_type(std::max(number->bits, 8U)));
}

void describe_pointer(TypeInfo& type, const spirv::Instruction& declaration) {
  type.kind = Kind::pointer;
  type.storage = static_cast<spv::StorageClass>(declaration.operand(0));
  type.holds_pointers = true;
  type.parts = 3;
  type.alignment = sizeof(std::uint64_t);
  type.natural_size = type.parts * type.alignment;
}

void use_kernel_layout(TypeInfo& type) {
  if (type.kind == Kind::scalar && type.scalar == ir::Type::boolean) type.natural_size = 1;
  if (type.kind == Kind::pointer || type.kind == Kind::handle) type.natural_size = sizeof(std::uint64_t);
  if (type.kind == Kind::vector) type.natural_size = std::bit_ceil(type.natural_size);
  if (type.kind != Kind::array && type.kind != Kind::structure)
    type.alignment = std::max<std::uint64_t>(type.natural_size, 1);
}

[[noreturn]] void refuse_type(const spirv::Module& module, spv::Op type) {
  constexpr std::pair<spv::Op, std::string_view> features[] = {
      {spv::OpTypeFunction, "function pointers"},
      {spv::OpTypePipe, "pipes"},
      {spv::OpTypePipeStorage, "pipes"},
      {spv::OpTypeReserveId, "pipes"},
      {spv::OpTypeNamedBarrier, "named barriers"},
      {spv::OpTypeQueue, "device-side enqueue and its queues"},
      {spv::OpTypeDeviceEvent, "device-side enqueue and its events"},
  };
  for (const auto& [opcode, feature] : features) {
    if (opcode == type) unsupported("{} are not supported on the CPU device ({})", feature, spirv::name_of(type));
  }
  unsupported("{} is not supported on the CPU device", spirv::with_extension(module, spirv::name_of(type)));
}

}  // namespace

bool is_buffer_storage(spv::StorageClass storage) {
  return storage == spv::StorageClassUniform || storage == spv::StorageClassStorageBuffer ||
         storage == spv::StorageClassPushConstant || storage == spv::StorageClassPhysicalStorageBuffer;
}

std::uint64_t stride_of(const TypeInfo& type, const Placement& placement) {
  const std::uint64_t natural = type.element->natural_size;
  if (!placement.decorated) return natural;
  if (type.kind == Kind::array) return type.array_stride != 0 ? type.array_stride : natural;
  if (type.kind == Kind::vector) return placement.row_major ? placement.matrix_stride : natural;
  if (placement.row_major) return ir::bytes_of(type.scalar);
  return placement.matrix_stride != 0 ? placement.matrix_stride : natural;
}

std::uint64_t offset_of(const MemberInfo& member, const Placement& placement) {
  return placement.decorated ? member.decorated_offset : member.natural_offset;
}

Placement placement_of(const MemberInfo& member, const Placement& outer) {
  Placement inner = outer;
  inner.row_major = member.row_major;
  inner.matrix_stride = member.matrix_stride;
  if (member.is_volatile) inner.flags |= ir::flag::is_volatile;
  return inner;
}

std::uint64_t extent_of(const TypeInfo& type, const Placement& placement) {
  if (!placement.decorated || type.kind == Kind::scalar) return type.natural_size;
  if (type.kind == Kind::pointer) return sizeof(std::uint64_t);
  if (type.length == 0) return 0;
  if (type.kind != Kind::structure) {
    return capped_product(type.length - 1, stride_of(type, placement)) + extent_of(*type.element, placement);
  }
  const MemberInfo& last = *std::ranges::max_element(type.members, {}, &MemberInfo::decorated_offset);
  return last.decorated_offset + extent_of(*last.type, placement_of(last, placement));
}

std::uint64_t constant_bits(const spirv::Instruction& constant) {
  switch (constant.opcode) {
    case spv::OpConstant:
      return constant.operand(0) | (constant.operands.size() > 1 ? std::uint64_t{constant.operand(1)} << 32 : 0);
    case spv::OpConstantTrue: return 1;
    case spv::OpConstantFalse:
    case spv::OpConstantNull:
    case spv::OpUndef: return 0;
    default: unsupported("{} is not supported where a plain constant is needed", spirv::name_of(constant.opcode));
  }
}

const TypeInfo& TypeTable::operator[](spirv::Id id) {
  if (const auto found = types_.find(id); found != types_.end()) return found->second;
  if (++depth_ > type_depth_limit) unsupported("its types nest more than {} deep", type_depth_limit);
  TypeInfo type = describe(module_.definition(id));
  if (kernel_layout_) use_kernel_layout(type);
  --depth_;
  return types_.emplace(id, std::move(type)).first->second;
}

TypeInfo TypeTable::describe(const spirv::Instruction& declaration) {
  TypeInfo type{.id = declaration.result};
  type.array_stride = module_.literal(type.id, spv::DecorationArrayStride).value_or(0);
  switch (declaration.opcode) {
    case spv::OpTypeVoid:
    case spv::OpTypeOpaque: break;
    case spv::OpTypeEvent: describe_scalar(type, ir::Type::i64); break;
    case spv::OpTypeBool: describe_scalar(type, ir::Type::boolean); break;
    case spv::OpTypeInt:
      describe_integer(type, declaration.operand(0));
      type.is_signed = declaration.operand(1) != 0;
      break;
    case spv::OpTypeFloat: describe_float(type, spirv::number_type(module_, type.id)); break;
    case spv::OpTypeVector:
    case spv::OpTypeMatrix:
      type.kind = declaration.opcode == spv::OpTypeVector ? Kind::vector : Kind::matrix;
      describe_sequence(type, declaration.operand(0), declaration.operand(1));
      break;
    case spv::OpTypeArray:
      type.kind = Kind::array;
      describe_sequence(type, declaration.operand(0), constant_bits(module_.definition(declaration.operand(1))));
      break;
    case spv::OpTypeRuntimeArray:
      type.kind = Kind::array;
      describe_sequence(type, declaration.operand(0), 0);
      break;
    case spv::OpTypeStruct: describe_members(type, declaration); break;
    case spv::OpTypePointer:
      describe_pointer(type, declaration);
      type.pointee = declaration.operand(1);
      break;
    case spv::OpTypeImage:
    case spv::OpTypeSampler:
    case spv::OpTypeSampledImage:
      type.kind = Kind::handle;
      type.holds_handles = true;
      type.parts = TypeInfo::handle_parts * (declaration.opcode == spv::OpTypeSampledImage ? 2 : 1);
      type.alignment = alignof(ImageDescriptor);
      type.natural_size = sizeof(ImageDescriptor);  // So an array of descriptors is indexed like any other.
      static_assert(sizeof(ImageDescriptor) >= 2 * TypeInfo::handle_parts * sizeof(std::uint64_t));
      break;
    default:
      if (declaration.opcode == spirv::recent::op_type_cooperative_matrix) {
        describe_cooperative_matrix(type, declaration);
      } else if (declaration.opcode == spirv::recent::op_type_untyped_pointer) {
        describe_untyped_pointer(type, declaration);
      } else {
        refuse_type(module_, declaration.opcode);
      }
  }
  return type;
}

void TypeTable::describe_sequence(TypeInfo& type, spirv::Id element, std::uint64_t length) {
  type.element = &(*this)[element];
  type.length = length;
  type.scalar = type.element->scalar;
  type.encoding = type.element->encoding;
  type.is_signed = type.element->is_signed;
  type.holds_pointers = type.element->holds_pointers;
  type.holds_handles = type.element->holds_handles;
  if (type.kind == Kind::vector) type.spare_bits = type.element->spare_bits;
  // An element without scalars still counts, so that a long array of them is never walked.
  type.parts = capped_product(length, length > TypeInfo::part_limit ? type.element->parts + 1 : type.element->parts);
  type.natural_size = capped_product(length, type.element->natural_size);
  type.alignment = type.element->alignment;
}

void TypeTable::describe_cooperative_matrix(TypeInfo& type, const spirv::Instruction& declaration) {
  constexpr std::uint64_t most_elements = 1 << 20;
  const auto constant = [&](std::size_t operand) {
    return static_cast<std::uint32_t>(constant_bits(module_.definition(declaration.operand(operand))));
  };
  if (constant(1) != spv::ScopeSubgroup)
    unsupported(
        "a cooperative matrix of any scope but a subgroup's (SPV_NV_cooperative_matrix2) is not supported on the CPU "
        "device");
  type.kind = Kind::array;
  type.rows = constant(2);
  type.columns = constant(3);
  const std::uint64_t count = std::uint64_t{type.rows} * type.columns;
  if (count == 0) bad_program("a cooperative matrix of {}x{} has no elements", type.rows, type.columns);
  if (count > most_elements)
    unsupported("a cooperative matrix of {}x{} has more elements than the CPU device's limit of {}", type.rows,
                type.columns, most_elements);
  describe_sequence(type, declaration.operand(0), (count + matrix_lanes_ - 1) / matrix_lanes_);
}

// Elsewhere we keep bases and sizes, which a shader must not read or write as numbers.
void TypeTable::describe_untyped_pointer(TypeInfo& type, const spirv::Instruction& declaration) {
  describe_pointer(type, declaration);
  if (is_buffer_storage(type.storage) || type.storage == spv::StorageClassWorkgroup) return;
  unsupported(
      "an untyped pointer (SPV_KHR_untyped_pointers) into the storage class {} is not supported on the CPU device",
      spirv::name_of(type.storage));
}

void TypeTable::describe_members(TypeInfo& type, const spirv::Instruction& declaration) {
  type.kind = Kind::structure;
  type.length = declaration.operands.size();
  const bool is_packed = module_.decoration(type.id, spv::DecorationCPacked).has_value();
  for (std::uint32_t i = 0; i < type.length; ++i) {
    const auto has = [&](spv::Decoration kind) { return module_.member_decoration(type.id, i, kind).has_value(); };
    MemberInfo member{.type = &(*this)[declaration.operand(i)], .first_part = type.parts};
    const std::uint64_t alignment = is_packed ? 1 : member.type->alignment;
    member.natural_offset = capped_round_up(type.natural_size, alignment);
    member.decorated_offset = module_.member_literal(type.id, i, spv::DecorationOffset).value_or(member.natural_offset);
    member.matrix_stride = module_.member_literal(type.id, i, spv::DecorationMatrixStride).value_or(0);
    member.row_major = member.matrix_stride != 0 && has(spv::DecorationRowMajor);
    member.is_volatile = has(spv::DecorationVolatile) || has(spv::DecorationCoherent);
    type.parts = std::min(huge, type.parts + member.type->parts);
    type.natural_size = member.natural_offset + member.type->natural_size;
    type.alignment = std::max(type.alignment, alignment);
    type.holds_pointers |= member.type->holds_pointers;
    type.holds_handles |= member.type->holds_handles;
    type.members.push_back(member);
  }
  type.natural_size = capped_round_up(type.natural_size, type.alignment);
}

}  // namespace spry::compiler
