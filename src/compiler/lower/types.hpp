// SPIR-V's types as lowering sees them: how many scalars each has, and where they lie in memory.
#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/ir/op.hpp"
#include "spirv/module.hpp"
#include "spry/manifest.hpp"

namespace spry::compiler {

struct TypeInfo;

/// What decides where a value's parts lie, besides its type. It flows down an access chain.
struct Placement {
  bool decorated = false;  // By the module's offsets and strides, rather than by our own C-like layout.
  bool row_major = false;
  bool descriptors = false;  // The place is in an array of descriptors, not yet in a buffer.
  std::uint32_t matrix_stride = 0;
  ir::Flags flags = 0;    // For each access.
  spirv::Id reached = 0;  // The type that a variable or the last access chain led to, which an untyped pointer forgets.
};

struct MemberInfo {
  const TypeInfo* type = nullptr;
  std::uint64_t first_part = 0;
  std::uint64_t natural_offset = 0;
  std::uint64_t decorated_offset = 0;
  std::uint32_t matrix_stride = 0;
  bool row_major = false;
  bool is_volatile = false;
};

struct TypeInfo {
  enum class Kind { none, scalar, vector, matrix, array, structure, pointer, handle };

  /// Above this many scalars a value stays in memory and is copied by loops.
  static constexpr std::uint64_t part_limit = 64;

  /// Of an image or a sampler; a sampled image has both. image/image.hpp says what they are.
  static constexpr std::uint64_t handle_parts = 6;

  Kind kind = Kind::none;
  spirv::Id id = 0;
  ir::Type scalar = ir::Type::none;              // Of a scalar, vector or matrix.
  FloatEncoding encoding = FloatEncoding::ieee;  // With another, `scalar` is the integer that holds the bits.
  bool is_signed = false;
  bool holds_pointers = false;
  bool holds_handles = false;
  unsigned spare_bits = 0;   // Those of `scalar` that an integer of an odd width lacks.
  std::uint64_t length = 0;  // Elements or members; zero for a runtime array.
  const TypeInfo* element = nullptr;
  std::vector<MemberInfo> members;
  std::uint64_t parts = 0;  // Its scalars. A pointer has three: base, size and offset.
  std::uint64_t natural_size = 0;
  std::uint64_t alignment = 1;
  std::uint32_t array_stride = 0;  // As decorated, on an array or a pointer.
  spv::StorageClass storage = spv::StorageClassFunction;
  spirv::Id pointee = 0;  // By id, since pointers may be recursive. Zero for an untyped pointer.
  // Of a cooperative matrix, which is otherwise an array of one lane's share of the elements.
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;

  [[nodiscard]] bool in_memory() const { return parts > part_limit; }
  [[nodiscard]] bool is_cooperative_matrix() const { return rows != 0; }
  [[nodiscard]] bool holds_floats() const { return ir::is_float(scalar) || encoding != FloatEncoding::ieee; }
  [[nodiscard]] const TypeInfo& child(std::uint64_t index) const {
    return kind == Kind::structure ? *members.at(index).type : *element;
  }
  [[nodiscard]] std::uint64_t natural_offset(std::uint64_t index) const {
    return kind == Kind::structure ? members.at(index).natural_offset : index * element->natural_size;
  }
  [[nodiscard]] std::uint64_t first_part(std::uint64_t index) const {
    return kind == Kind::structure ? members.at(index).first_part : index * element->parts;
  }
};

bool is_buffer_storage(spv::StorageClass storage);

/// The bytes between the elements of a vector, matrix or array.
std::uint64_t stride_of(const TypeInfo& type, const Placement& placement);
std::uint64_t offset_of(const MemberInfo& member, const Placement& placement);
Placement placement_of(const MemberInfo& member, const Placement& outer);
/// The bytes from a value's start to its end.
std::uint64_t extent_of(const TypeInfo& type, const Placement& placement);

class TypeTable {
 public:
  /// In a kernel's layout, as in OpenCL C, a pointer is a bare address and a vector is aligned to its size.
  /// `matrix_lanes` share each cooperative matrix.
  explicit TypeTable(const spirv::Module& module, bool kernel_layout = false, std::uint32_t matrix_lanes = 1)
      : module_(module), kernel_layout_(kernel_layout), matrix_lanes_(matrix_lanes) {}

  const TypeInfo& operator[](spirv::Id id);

 private:
  TypeInfo describe(const spirv::Instruction& declaration);
  void describe_sequence(TypeInfo& type, spirv::Id element, std::uint64_t length);
  void describe_cooperative_matrix(TypeInfo& type, const spirv::Instruction& declaration);
  void describe_untyped_pointer(TypeInfo& type, const spirv::Instruction& declaration);
  void describe_members(TypeInfo& type, const spirv::Instruction& declaration);

  const spirv::Module& module_;
  bool kernel_layout_;
  std::uint32_t matrix_lanes_;
  std::unordered_map<spirv::Id, TypeInfo> types_;
  unsigned depth_ = 0;
};

/// The bits of an OpConstant, or of a null or boolean scalar constant.
std::uint64_t constant_bits(const spirv::Instruction& constant);

}  // namespace spry::compiler
