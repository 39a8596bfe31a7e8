#include "compiler/check/paths.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spirv/kernels.hpp"

namespace spry::compiler::check {
namespace {

using Kind = TypeInfo::Kind;

auto& pointers_of(Lowering& lowering) { return lowering.output().check_notes->pointers; }

/// Without a name in the module, a binding goes by its numbers.
std::string name_of_root(Lowering& lowering, const Instruction& root) {
  const spirv::Module& module = lowering.module;
  std::string name =
      lowering.kernel ? spirv::source_name(module, root.result) : std::string(module.name_of(root.result));
  const auto binding = module.literal(root.result, spv::DecorationBinding);
  if (!name.empty() || !binding) return name;
  const Id block = spirv::data_type_of(module, root.result);
  if (!module.member_name(block, 0).empty()) return "";
  if (!module.name_of(block).empty()) return std::string(module.name_of(block));
  return fmt::format("@{}.{}", module.literal(root.result, spv::DecorationDescriptorSet).value_or(0), *binding);
}

PointerNote note_of(Lowering& lowering, Id id) {
  const auto& known = pointers_of(lowering);
  if (const auto found = known.find(id); found != known.end()) return found->second;
  const Instruction& root = lowering.module.definition(id);
  return {.path = {name_of_root(lowering, root)}, .is_anchored = root.opcode == spv::OpVariable || !lowering.kernel};
}

/// Nobody typed the only member of a block that has no name for it, or an HLSL compiler's `@data`.
void add_member(std::string& text, bool is_first, std::string_view name, const TypeInfo& type, std::uint64_t index) {
  if (type.length == 1 && (name.empty() || name.starts_with('@'))) return;
  if (!is_first) text += '.';
  text += name.empty() ? std::to_string(index) : std::string(name);
}

class ChainReader {
 public:
  ChainReader(Lowering& lowering, const spirv::AccessChain& chain)
      : lowering_(lowering),
        note_(note_of(lowering, chain.base)),
        place_(lowering.place_as(chain.base, chain.base_type)) {}

  /// A pointer that has been moved may be anywhere in its object, so the way starts again.
  void move_pointer(const Expr& distance) {
    if (distance.node()->is_constant(0)) return;
    note_ = {.path = {note_.path.variable}, .is_anchored = note_.is_anchored};
    // LLVM counts in bytes whatever the type is, and then only the access can tell the size of an element.
    const std::uint64_t stride = extent_of(*place_.type, place_.placement);
    const bool counts_bytes = place_.type->scalar == Type::i8 ||
                              (place_.type->kind == Kind::array && place_.type->element->scalar == Type::i8);
    if (!counts_bytes) add_step(distance, stride, 0);
    note_.is_at_start = false;
  }

  void descend(Id index) {
    if (place_.type->kind == Kind::structure) return descend_to_member(lowering_.literal(index));
    const Expr position = lowering_.scalar(index);
    const TypeInfo& type = *place_.type;
    const std::uint64_t stride = place_.placement.descriptors ? 0 : stride_of(type, place_.placement);
    const Node& known = *position.node();
    if (type.kind == Kind::vector && known.is_constant() && known.immediate < std::min<std::uint64_t>(type.length, 4)) {
      note_.path.tail() += {'.', "xyzw"[known.immediate]};
      note_.path.start += known.immediate * stride;
    } else {
      add_step(position, stride, is_limited() ? type.length : 0);
    }
    note_.is_at_start = known.is_constant(0);
    place_.type = type.element;
    place_.placement.descriptors &= place_.type->kind == Kind::array;
  }

  PointerNote finish() { return std::move(note_); }

 private:
  /// C programs walk through all rows from the first one's start, and end a struct with an array of any length.
  [[nodiscard]] bool is_limited() const { return !lowering_.kernel || (!note_.is_at_start && place_.type->length > 1); }

  void descend_to_member(std::uint64_t index) {
    const TypeInfo& type = *place_.type;
    const MemberInfo& member = type.members.at(index);
    std::string& tail = note_.path.tail();
    add_member(tail, tail.empty() && note_.path.steps.empty(), lowering_.module.member_name(type.id, index), type,
               index);
    note_.path.start += offset_of(member, place_.placement);
    place_ = {place_.address, member.type, placement_of(member, place_.placement)};
    note_.is_at_start = false;
  }

  void add_step(const Expr& index, std::uint64_t stride, std::uint64_t length) {
    note_.path.steps.push_back({stride, length});
    note_.indices.push_back(index.resize(Type::i64, true));
    if (length == 0) return;
    const Expr wide = index.resize(index.type() == Type::i64 || length > INT32_MAX ? Type::i64 : Type::i32, true);
    const Expr bad = wide.like(length).apply(Op::ule, wide);
    note_.bad = note_.bad == nullptr ? bad : bad | note_.bad;
  }

  Lowering& lowering_;
  PointerNote note_;
  Place place_;
};

PointerNote read_chain(Lowering& lowering, const spirv::AccessChain& chain) {
  ChainReader reader(lowering, chain);
  if (chain.element != 0) reader.move_pointer(lowering.scalar(chain.element));
  for (const Id index : chain.indices) reader.descend(index);
  return reader.finish();
}

}  // namespace

void note_pointer(Lowering& lowering, const Instruction& instruction) {
  const Kind kind = lowering.types[instruction.type].kind;
  if (kind != Kind::pointer && kind != Kind::handle) return;
  if (const auto chain = spirv::as_access_chain(instruction)) {
    pointers_of(lowering)[instruction.result] = read_chain(lowering, *chain);
    return;
  }
  PointerNote note;
  switch (instruction.opcode) {
    case spv::OpBitcast:
    case spv::OpCopyObject:
    case spv::OpPtrCastToGeneric:
    case spv::OpGenericCastToPtr:
    case spv::OpSampledImage:
    case spv::OpImage: note = note_of(lowering, instruction.operand(0)); break;
    case spv::OpLoad:
      note = {.path = {note_of(lowering, instruction.operand(0)).path.variable}, .is_anchored = !lowering.kernel};
      break;
    default: return;
  }
  pointers_of(lowering)[instruction.result] = std::move(note);
}

PointerNote accessed_pointer(Lowering& lowering, Id id) {
  PointerNote note = note_of(lowering, id);
  if (!lowering.kernel || lowering.type_of(id).kind != Kind::pointer || !note.path.steps.empty()) return note;
  const Place place = lowering.place(id);
  const Node& size = *place.address.size;
  const bool is_whole = size.is_constant(place.type->natural_size) || note.path.variable.find('.') != std::string::npos;
  if (!is_whole) note.path.steps.push_back({place.type->natural_size});
  return note;
}

Space space_behind(Lowering& lowering, Id pointer) {
  switch (lowering.type_of(pointer).storage) {
    case spv::StorageClassGeneric: return Space::unknown;
    case spv::StorageClassWorkgroup: return Space::shared;
    case spv::StorageClassImage: return Space::image;
    case spv::StorageClassPushConstant:
    case spv::StorageClassUniformConstant: return Space::constant;
    case spv::StorageClassUniform:
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassPhysicalStorageBuffer:
    case spv::StorageClassCrossWorkgroup: return Space::buffer;
    default: return Space::invocation;
  }
}

std::string members_to(const spirv::Module& module, const TypeInfo& type, std::uint64_t part) {
  if (type.kind == Kind::array)
    return fmt::format("[{}]{}", part / type.element->parts,
                       members_to(module, *type.element, part % type.element->parts));
  if (type.kind != Kind::structure) return "";
  const auto member = std::ranges::upper_bound(type.members, part, {}, &MemberInfo::first_part) - 1;
  const std::uint64_t index = member - type.members.begin();
  std::string text;
  add_member(text, false, module.member_name(type.id, index), type, index);
  return text + members_to(module, *member->type, part - member->first_part);
}

}  // namespace spry::compiler::check
