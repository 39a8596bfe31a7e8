// What each storage class's variables become.
#include <algorithm>

#include "compiler/lower/kernel.hpp"
#include "spirv/extensions.hpp"
#include "spirv/names.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

/// Invocation zero clears shared memory, and the others wait for it.
void clear_shared(Lowering& lowering, const std::vector<Address>& objects) {
  ir::Builder& builder = lowering.builder;
  builder.when(equal(compute_built_in(lowering, spv::BuiltInLocalInvocationIndex)[0], 0), [&] {
    for (const Address& object : objects) {
      const Type unit = object.size->immediate % 4 == 0 ? Type::i32 : Type::i8;
      builder.count_up(builder.i32(object.size->immediate / ir::bytes_of(unit)), [&](Node* index) {
        builder.store(builder.element(object, index, ir::bytes_of(unit)), builder.constant(unit, 0));
      });
    }
  });
  builder.emit(Op::barrier, Type::none, {});
}

}  // namespace

Placement Lowering::placement_in(spv::StorageClass storage) const {
  return {.decorated = is_buffer_storage(storage) || (storage == spv::StorageClassWorkgroup && workgroup_blocks_)};
}

// Variables are made at their first use, but those with contents must get them before any control flow.
void Lowering::initialise_variables() {
  start_printing(*this);
  std::vector<const Instruction*> variables;
  std::uint64_t shared_block_bytes = 0;
  for (const Instruction& instruction : module.instructions()) {
    if (!spirv::is_variable(instruction.opcode) || storage_of(instruction) == spv::StorageClassFunction) continue;
    variables.push_back(&instruction);
    std::ignore = types[instruction.type];  // Refuses an untyped pointer into private memory, or into a stage's.
    const Id pointee = spirv::data_type_of(module, instruction.result);
    if (storage_of(instruction) == spv::StorageClassWorkgroup && module.decoration(pointee, spv::DecorationBlock)) {
      shared_block_bytes = std::max(shared_block_bytes, extent_of(types[pointee], {.decorated = true}));
    }
  }
  if (shared_block_bytes != 0) {
    workgroup_blocks_ = allocate({.natural_size = shared_block_bytes}, "shared", ir::Space::workgroup).address;
  }

  std::vector<Address> cleared;
  for (const Instruction* variable : variables) {
    const Id initialiser = spirv::initialiser_of(*variable);
    const auto built_in = module.literal(variable->result, spv::DecorationBuiltIn);
    if (built_in && (kernel || storage_of(*variable) == spv::StorageClassInput)) {
      Exprs parts = (kernel ? kernel_built_in : compute_built_in)(*this, static_cast<spv::BuiltIn>(*built_in));
      if (parts.empty()) continue;
      const Place input = allocate(types[types[variable->type].pointee], module.name_of(variable->result));
      if (input.type->parts > parts.size() || !ir::is_integer(input.type->scalar))
        bad_program("the built-in {} has the wrong type", spirv::name_of(static_cast<spv::BuiltIn>(*built_in)));
      for (Expr& part : parts) part = part.resize(input.type->scalar);
      store(input, parts);
      define(variable->result, input.address);
    } else if (storage_of(*variable) == spv::StorageClassPrivate && initialiser != 0) {
      value(variable->result);
    } else if (storage_of(*variable) == spv::StorageClassWorkgroup && initialiser != 0 &&
               module.definition(initialiser).opcode != spv::OpUndef) {
      cleared.push_back(value(variable->result).address());
    }
  }
  if (!cleared.empty()) clear_shared(*this, cleared);
}

Value Lowering::private_variable(const Instruction& variable) {
  if (const auto constant = constant_variables_.find(variable.result); constant != constant_variables_.end()) {
    return constant_place(constant->second).address;
  }
  const Place place = allocate(types[types[variable.type].pointee], spirv::source_name(module, variable.result));
  if (variable.operands.size() > 1) store(place, value(variable.operand(1)));
  return place.address;
}

Value Lowering::global_variable(const Instruction& variable) {
  if (const auto built_in = module.literal(variable.result, spv::DecorationBuiltIn)) {
    unsupported("the built-in {} is not supported on the CPU device",
                spirv::with_extension(module, spirv::name_of(static_cast<spv::BuiltIn>(*built_in))));
  }
  if (storage_of(variable) == spv::StorageClassPrivate) return private_variable(variable);
  if (kernel) return kernel_variable(*this, variable);
  const Id data_type = spirv::data_type_of(module, variable.result);
  if (data_type == 0) unsupported("the variable %{} needs a data type, as it does in Vulkan", variable.result);
  const TypeInfo& type = types[data_type];
  Value pointer;
  switch (storage_of(variable)) {
    case spv::StorageClassWorkgroup: pointer = workgroup_variable(variable, type); break;
    case spv::StorageClassUniformConstant: pointer = image_variable(variable, type); break;
    case spv::StorageClassUniform:
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassPushConstant: pointer = buffer_variable(variable, type); break;
    default:
      unsupported("the storage class {} is not supported on the CPU device",
                  spirv::with_extension(module, spirv::name_of(storage_of(variable))));
  }
  if (module.decoration(variable.result, spv::DecorationVolatile) ||
      module.decoration(variable.result, spv::DecorationCoherent)) {
    pointer.placement.flags |= ir::flag::is_volatile;
  }
  pointer.placement.reached = data_type;
  return pointer;
}

Value Lowering::workgroup_variable(const Instruction& variable, const TypeInfo& type) {
  const std::string_view name = module.name_of(variable.result);
  if (!workgroup_blocks_ || !module.decoration(type.id, spv::DecorationBlock))
    return allocate(type, name, ir::Space::workgroup).address;
  const Placement placement{.decorated = true};
  // With untyped pointers, blocks need no longer overlap.
  if (module.declares(spirv::recent::capability_untyped_pointers) &&
      !module.decoration(variable.result, spv::DecorationAliased))
    return {allocate({.natural_size = extent_of(type, placement)}, name, ir::Space::workgroup).address, placement};
  return {*workgroup_blocks_, placement};
}

Value Lowering::buffer_variable(const Instruction& variable, const TypeInfo& type) {
  const Placement placement{.decorated = true, .descriptors = type.kind == TypeInfo::Kind::array};
  Argument wanted{.kind = placement.descriptors ? Argument::Kind::descriptor_array : Argument::Kind::descriptor};
  if (storage_of(variable) == spv::StorageClassPushConstant) {
    if (extent_of(type, placement) > push_constant_limit)
      unsupported("its push constants take more than {} bytes", push_constant_limit);
    wanted = {.kind = Argument::Kind::push_constants,
              .least_size = static_cast<std::uint32_t>(extent_of(type, placement))};
  } else {
    wanted.set = module.literal(variable.result, spv::DecorationDescriptorSet).value_or(0);
    wanted.binding = module.literal(variable.result, spv::DecorationBinding).value_or(0);
  }
  const std::string_view name = module.name_of(variable.result);
  const Address address = argument(wanted, name.empty() ? module.name_of(type.id) : name);
  if (module.decoration(variable.result, spv::DecorationAliased)) {
    builder.program().objects[address.base->immediate].aliased = true;
  }
  return {address, placement};
}

Value Lowering::image_variable(const Instruction& variable, const TypeInfo& type) {
  const TypeInfo* element = &type;
  while (element->kind == TypeInfo::Kind::array) element = element->element;
  const std::string_view name = module.name_of(variable.result);
  if (element->kind != TypeInfo::Kind::handle) unsupported("the uniform \"{}\" must be in a block", name);
  Value pointer = argument({.kind = Argument::Kind::image_descriptors,
                            .set = module.literal(variable.result, spv::DecorationDescriptorSet).value_or(0),
                            .binding = module.literal(variable.result, spv::DecorationBinding).value_or(0),
                            .least_size = element == &type ? std::uint32_t{sizeof(ImageDescriptor)} : 0},
                           name);
  if (module.decoration(variable.result, spv::DecorationAliased)) pointer.placement.flags = ir::flag::is_volatile;
  return pointer;
}

std::optional<Argument> Lowering::argument_at(const Node* base) const {
  const auto found = std::ranges::find(argument_addresses_, base, &Address::base);
  if (found == argument_addresses_.end()) return std::nullopt;
  return output_.arguments[found - argument_addresses_.begin()];
}

Address Lowering::argument(const Argument& wanted, std::string_view name) {
  std::vector<Argument>& arguments = output_.arguments;
  const auto index = static_cast<std::uint32_t>(std::ranges::find(arguments, wanted) - arguments.begin());
  if (index == arguments.size()) {
    arguments.push_back(wanted);
    const bool is_buffer = wanted.kind == Argument::Kind::descriptor || wanted.kind == Argument::Kind::pointer;
    const bool is_data = is_buffer || wanted.kind == Argument::Kind::push_constants;
    const bool writable = is_buffer || wanted.kind == Argument::Kind::texels;
    argument_addresses_.push_back(builder.allocate({.space = ir::Space::argument,
                                                    .name = std::string(name),
                                                    .size = wanted.least_size,
                                                    .argument = index,
                                                    .read_only = !writable,
                                                    .aliased = writable && options.launch.has_aliases,
                                                    .addressable = kernel && is_data}));
  }
  return argument_addresses_[index];
}

}  // namespace spry::compiler
