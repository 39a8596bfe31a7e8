#include "frontend/hlsl/resources.hpp"

#include <algorithm>

namespace spry::frontend::hlsl {

/// `shape` gives the array dimensions around `element`.
Id Resources::add_variable(Id id, const Type& shape, Id element, spv::StorageClass storage, const std::string& name,
                           const Slot& slot) {
  Builder& code = c_.code;
  if (shape.is_array() && shape.element->is_array()) needs_dxc(c_.at, "an array of resources with several dimensions");
  Id type = element;
  if (shape.is_array() && shape.length == 0) {
    type = code.declare(spv::OpTypeRuntimeArray, 0, {element});
    code.require("SPV_EXT_descriptor_indexing");
    code.require(spv::CapabilityRuntimeDescriptorArray);
  } else if (shape.is_array()) {
    type =
        code.declare(spv::OpTypeArray, 0,
                     {element, shape.special_length != 0 ? shape.special_length : uint_constant(code, shape.length)});
  }
  code.define(id, spv::OpVariable, pointer_type(code, storage, type), {literal(storage)});
  code.name(id, name);
  for (const spv::Decoration decoration : slot.decorations) code.decorate(id, decoration);
  if (storage != spv::StorageClassPushConstant) bound_.push_back({id, slot});
  return id;
}

Operand Resources::add_block(const Type& shape, const Struct& members, const std::string& name, const Slot& slot,
                             bool is_texture_buffer) {
  if (slot.is_push_constant && shape.is_array()) fail(c_.at, "push constants cannot be an array");
  const spv::StorageClass storage = slot.is_push_constant ? spv::StorageClassPushConstant
                                    : is_texture_buffer   ? storage_buffer_class(c_)
                                                          : spv::StorageClassUniform;
  const Packing packing = slot.is_push_constant ? Packing::push : Packing::registers;
  const Id block = block_type(c_, members, packing, storage, is_texture_buffer);
  Type type = type_of(members);
  if (shape.is_array()) {
    type = shape;
    type.element = std::make_shared<const Type>(type_of(members));
  }
  Operand operand =
      variable_at(type, add_variable(c_.code.new_id(), shape, block, storage, name, slot), storage, false);
  operand.packing = packing;
  return operand;
}

Operand Resources::add_buffer(const Struct& members, const Slot& slot, bool is_texture_buffer) {
  return add_block({}, members, "", slot, is_texture_buffer);
}

Operand Resources::add_uniform(const Member& member) {
  size_of(c_, member.type, Packing::registers);  // Refuses what a buffer cannot hold, at its own line.
  if (globals_variable_ == 0) bound_.push_back({globals_variable_ = c_.code.new_id(), {}});
  Operand operand = variable_at(member.type, globals_variable_, spv::StorageClassUniform, false);
  operand.packing = Packing::registers;
  operand.indices = {uint_constant(c_.code, globals_.members.size())};
  globals_.add(member);
  return operand;
}

Operand Resources::add(const Member& variable, const Slot& slot) {
  const auto& [name, type, declaration, offset] = variable;
  const Type& inner = type.innermost();
  if (inner.is(Object::Kind::constants)) {
    return add_block(type, *inner.element->structure, name, slot, inner.object->name == "TextureBuffer");
  }
  if (slot.is_push_constant) {
    if (type.structure == nullptr) fail(c_.at, "push constants must be a struct, not {}", to_string(type));
    return add_block(type, *type.structure, name, slot, false);
  }
  if (!type.holds_objects()) return add_uniform(variable);
  if (inner.object == nullptr) {
    constexpr std::uint64_t most_split = 1 << 16;
    if (type.part_count() == 0 || type.leaf_count() > most_split)
      fail(c_.at, "a {} cannot be split into resources", to_string(type));
    std::vector<Operand> parts;
    for (std::uint32_t i = 0; i < type.part_count(); ++i) {
      const std::string step = type.is_array() ? fmt::format("[{}]", i) : "." + type.structure->members[i].name;
      parts.push_back(add({name + step, type.part(i), declaration}, {.binding = slot.binding, .set = slot.set}));
    }
    return scattered(type, std::move(parts));
  }
  if (inner.is(Object::Kind::stream)) fail(c_.at, "only a geometry shader's parameter can be a {}", to_string(inner));

  const bool is_buffer = inner.is(Object::Kind::structured) || inner.is(Object::Kind::bytes);
  const spv::StorageClass storage = is_buffer ? storage_buffer_class(c_) : spv::StorageClassUniformConstant;
  const Id id = add_variable(c_.code.new_id(), type, is_buffer ? buffer_type(c_, inner) : type_id(c_, inner), storage,
                             name, slot);
  if (inner.object->dimension == spv::DimSubpassData) {
    c_.code.decorate(id, spv::DecorationInputAttachmentIndex, {slot.attachment.value_or(0)});
  }
  Operand operand = variable_at(type, id, storage, false);
  if (has_counter(c_, inner)) {
    const Slot own{.binding = slot.counter_binding, .set = slot.set, .is_fixed = slot.counter_binding.has_value()};
    operand.counter = add_variable(c_.code.new_id(), type, counter_type(c_), storage, name + "@count", own);
    bound_.back().is_counter = true;
  }
  return operand;
}

bool Resources::has_fixed_numbers() const {
  return globals_slot_ || std::ranges::any_of(bound_, [](const Bound& each) { return each.slot.is_fixed; });
}

void Resources::finish() {
  Builder& code = c_.code;
  if (globals_variable_ != 0) {
    const Id block = block_type(c_, globals_, Packing::registers, spv::StorageClassUniform, false);
    code.define(globals_variable_, spv::OpVariable, pointer_type(code, spv::StorageClassUniform, block),
                {literal(spv::StorageClassUniform)});
    code.name(globals_variable_, "");
    if (globals_slot_) std::ranges::find(bound_, globals_variable_, &Bound::variable)->slot = *globals_slot_;
  }
  std::erase_if(bound_, [&](const Bound& each) { return each.is_counter && !code.is_used(each.variable); });
  std::ranges::stable_sort(bound_, {}, [&](const Bound& each) { return !code.is_used(each.variable); });

  // First come the numbers that the source gives, then resources that have none, and last those that must move.
  std::set<std::pair<std::uint32_t, std::uint32_t>> taken;
  std::vector<const Bound*> waiting;
  const auto bind = [&](const Bound& each, std::uint32_t binding) {
    code.decorate(each.variable, spv::DecorationDescriptorSet, {each.slot.set});
    code.decorate(each.variable, spv::DecorationBinding, {binding});
  };
  for (const bool fixed : {true, false}) {
    for (const Bound& each : bound_) {
      if (each.slot.is_fixed != fixed) continue;
      const bool is_first = each.slot.binding && taken.emplace(each.slot.set, *each.slot.binding).second;
      if (is_first || (fixed && code.is_used(each.variable))) {
        bind(each, *each.slot.binding);
      } else {
        waiting.push_back(&each);
      }
    }
  }
  std::ranges::stable_sort(waiting, {}, [&](const Bound* each) {
    return std::pair(!code.is_used(each->variable), each->slot.binding.has_value());
  });
  std::map<std::uint32_t, std::uint32_t> lowest_free;
  for (const Bound* each : waiting) {
    std::uint32_t& number = lowest_free[each->slot.set];
    while (!taken.emplace(each->slot.set, number).second) ++number;
    bind(*each, number);
  }
  for (const Bound& each : bound_) code.use(each.variable);
}

}  // namespace spry::frontend::hlsl
