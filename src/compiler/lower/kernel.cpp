// A kernel's arguments lie in one block, each at its C alignment. Every pointer in it is an object of its own, which
// the device finds once for each launch.
#include "compiler/lower/kernel.hpp"

#include <algorithm>

#include "spirv/names.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

using Kind = TypeInfo::Kind;

// Further pointers in structs are looked up when they are loaded.
constexpr std::size_t most_launch_pointers = 256;

struct Parameter {
  const Instruction* instruction = nullptr;
  const TypeInfo* stored = nullptr;  // What the block holds.
  std::uint64_t offset = 0;
  bool is_by_value = false;  // Whether the kernel gets a pointer to that.
};

std::vector<Parameter> lay_out_parameters(Lowering& lowering, Id function) {
  std::vector<Parameter> parameters;
  std::uint64_t end = 0;
  for (const Instruction& instruction : lowering.module.function(function)) {
    if (instruction.opcode == spv::OpLabel) break;
    if (instruction.opcode != spv::OpFunctionParameter) continue;
    Parameter parameter{&instruction, &lowering.types[instruction.type]};
    std::uint64_t alignment = parameter.stored->alignment;
    if (parameter.stored->kind == Kind::pointer &&
        lowering.kernel->attributes.has(instruction.result, spv::FunctionParameterAttributeByVal)) {
      parameter.is_by_value = true;
      parameter.stored = &lowering.types[parameter.stored->pointee];
      alignment = std::max(
          1U,
          lowering.module.literal(instruction.result, spv::DecorationAlignment).value_or(parameter.stored->alignment));
    }
    parameter.offset = (end + alignment - 1) / alignment * alignment;
    end = parameter.offset + std::max<std::uint64_t>(parameter.stored->natural_size, 1);
    if (end > push_constant_limit) unsupported("its arguments take more than {} bytes", push_constant_limit);
    parameters.push_back(parameter);
  }
  return parameters;
}

Address shared_memory(Lowering& lowering, std::uint64_t bytes, std::string_view name) {
  return lowering.allocate({.natural_size = bytes}, name, ir::Space::workgroup).address;
}

class ArgumentReader {
 public:
  ArgumentReader(Lowering& lowering, std::uint32_t block_bytes)
      : lowering_(lowering),
        builder_(lowering.builder),
        block_(lowering.argument({.kind = Argument::Kind::push_constants, .least_size = block_bytes}, "arguments")) {}

  Value read(const Parameter& parameter, std::uint32_t index) {
    const Id id = parameter.instruction->result;
    const TypeInfo& type = *parameter.stored;
    const std::string name = spirv::source_name(lowering_.module, id);
    if (type.kind == Kind::handle) return handle(type, index, name);
    if (type.kind == Kind::pointer && !parameter.is_by_value) {
      return type.storage == spv::StorageClassWorkgroup ? local_memory(parameter.offset, name)
                                                        : launch_pointer(parameter.offset, index, name);
    }
    std::vector<std::uint64_t> pointer_offsets;
    find_pointers(type, parameter.offset, name, pointer_offsets);
    const Address start = builder_.displace(block_, parameter.offset);
    if (!parameter.is_by_value) return lowering_.load({start, &type});
    if (lowering_.kernel->attributes.has(id, spv::FunctionParameterAttributeNoWrite)) return start;
    const Place copy = copy_for_callee(lowering_, *parameter.instruction, start);
    for (const std::uint64_t offset : pointer_offsets) {
      builder_.store(builder_.displace(copy.address, offset - parameter.offset),
                     lowering_.kernel->launch_pointers.at({block_.base, offset}));
    }
    return copy.address;
  }

 private:
  Nodes handle(const TypeInfo& type, std::uint32_t index, std::string_view name) {
    const Argument wanted{
        .kind = Argument::Kind::image_descriptors, .binding = index, .least_size = sizeof(ImageDescriptor)};
    return load_handle(lowering_, {lowering_.argument(wanted, name), &type});
  }

  Address local_memory(std::uint64_t offset, std::string_view name) {
    const std::vector<std::uint64_t>& sizes = lowering_.options.launch.local_bytes;
    std::vector<std::uint32_t>& offsets = lowering_.output().local_size_offsets;
    offsets.push_back(offset);
    return shared_memory(lowering_, offsets.size() <= sizes.size() ? sizes[offsets.size() - 1] : 0, name);
  }

  Address launch_pointer(std::uint64_t offset, std::uint32_t binding, std::string_view name) {
    Address address = lowering_.argument(
        {.kind = Argument::Kind::pointer, .binding = binding, .offset = static_cast<std::uint32_t>(offset)}, name);
    if (lowering_.options.launch.has_inner_pointers) {
      address.offset = lowering_.expr(builder_.load(Type::i64, builder_.displace(block_, offset))) - address.base;
    }
    return address;
  }

  void find_pointers(const TypeInfo& type, std::uint64_t offset, const std::string& name,
                     std::vector<std::uint64_t>& offsets) {
    auto& known = lowering_.kernel->launch_pointers;
    if (known.size() >= most_launch_pointers || !type.holds_pointers) return;
    if (type.kind == Kind::pointer) {
      known[{block_.base, offset}] = lowering_.raw_address(launch_pointer(offset, Argument::no_slot, name));
      offsets.push_back(offset);
    }
    for (std::uint64_t i = 0; i < type.length; ++i) {
      find_pointers(type.child(i), offset + type.natural_offset(i), name, offsets);
    }
  }

  Lowering& lowering_;
  ir::Builder& builder_;
  Address block_;
};

Address dynamic_shared_memory(Lowering& lowering, std::string_view name) {
  std::optional<Address>& memory = lowering.kernel->dynamic_shared;
  if (!memory) memory = shared_memory(lowering, lowering.options.launch.shared_bytes, name);
  lowering.output().uses_shared_bytes = true;
  return *memory;
}

Exprs widened(Exprs components) {
  for (Expr& component : components) component = component.resize(Type::i64);
  return components;
}

/// Each axis's `a * b + c`.
Exprs multiply_add(const Exprs& a, const Exprs& b, const Exprs& c) {
  return {a[0] * b[0] + c[0], a[1] * b[1] + c[1], a[2] * b[2] + c[2]};
}

}  // namespace

void call_kernel(Lowering& lowering, const Instruction& entry) {
  const std::vector<Parameter> parameters = lay_out_parameters(lowering, entry.operand(1));
  std::vector<Value> arguments;
  if (!parameters.empty()) {
    ArgumentReader reader(lowering, parameters.back().offset + parameters.back().stored->natural_size);
    for (const Parameter& parameter : parameters) arguments.push_back(reader.read(parameter, arguments.size()));
  }
  lowering.kernel->forbids_contraction =
      !lowering.options.fast_math && std::ranges::any_of(lowering.module.instructions(), [&](const Instruction& each) {
        return each.opcode == spv::OpExecutionMode && each.operand(0) == entry.operand(1) &&
               each.operand(1) == spv::ExecutionModeContractionOff;
      });
  lowering.call(entry.operand(1), std::move(arguments));
}

Value kernel_variable(Lowering& lowering, const Instruction& variable) {
  const spv::StorageClass storage = storage_of(variable);
  const TypeInfo& type = lowering.types[lowering.types[variable.type].pointee];
  const std::string name = spirv::source_name(lowering.module, variable.result);
  const auto linkage = lowering.module.decoration(variable.result, spv::DecorationLinkageAttributes);
  const bool is_imported = linkage && linkage->back() == spv::LinkageTypeImport;
  if (storage == spv::StorageClassWorkgroup) {
    return is_imported ? dynamic_shared_memory(lowering, name)
                       : lowering.allocate(type, name, ir::Space::workgroup).address;
  }
  if (is_imported) bad_program("the variable \"{}\" is not defined; link the module that defines it", name);
  if (storage == spv::StorageClassCrossWorkgroup ||
      (storage == spv::StorageClassUniformConstant && linkage && type.kind != Kind::handle)) {
    return lowering.argument({.set = 1, .binding = variable.result}, name);
  }
  if (storage != spv::StorageClassUniformConstant)
    unsupported("the storage class {} is not supported in a kernel", spirv::name_of(storage));
  if (variable.operands.size() < 2) return lowering.zero(lowering.types[variable.type]);
  const Address address = lowering.constant_place(variable.operand(1)).address;
  lowering.builder.program().objects[address.base->immediate].name = name;
  return address;
}

Exprs kernel_built_in(Lowering& lowering, spv::BuiltIn built_in) {
  const Grid& grid = lowering.grid;
  const auto narrow = [&](spv::BuiltIn other) { return compute_built_in(lowering, other); };
  const auto wide = [&](spv::BuiltIn other) { return widened(narrow(other)); };
  const bool is_huge = lowering.options.launch.is_huge;
  Exprs zeros(3, lowering.u32(0));
  switch (built_in) {
    case spv::BuiltInGlobalInvocationId:
      return is_huge ? multiply_add(wide(spv::BuiltInWorkgroupId), wide(spv::BuiltInWorkgroupSize),
                                    wide(spv::BuiltInLocalInvocationId))
                     : wide(built_in);
    case spv::BuiltInGlobalSize:
      return is_huge
                 ? multiply_add(wide(spv::BuiltInNumWorkgroups), wide(spv::BuiltInWorkgroupSize), widened(zeros))
                 : widened(multiply_add(narrow(spv::BuiltInNumWorkgroups), narrow(spv::BuiltInWorkgroupSize), zeros));
    case spv::BuiltInGlobalLinearId: {
      const Exprs id = kernel_built_in(lowering, spv::BuiltInGlobalInvocationId);
      const Exprs size = kernel_built_in(lowering, spv::BuiltInGlobalSize);
      return {(id[2] * size[1] + id[1]) * size[0] + id[0]};
    }
    case spv::BuiltInWorkDim:
      lowering.output().uses_dimensions = true;
      return {lowering.u32(lowering.options.launch.dimensions)};
    case spv::BuiltInGlobalOffset: return zeros;
    case spv::BuiltInEnqueuedWorkgroupSize: return narrow(spv::BuiltInWorkgroupSize);
    case spv::BuiltInNumEnqueuedSubgroups: return narrow(spv::BuiltInNumSubgroups);
    case spv::BuiltInSubgroupMaxSize: return {lowering.u32(grid.width)};
    case spv::BuiltInSubgroupSize:  // Unlike a shader's, it counts the invocations of a last, partial subgroup.
      if (grid.invocations() % grid.width == 0) return {lowering.u32(grid.width)};
      return {min(grid.invocations() - narrow(spv::BuiltInSubgroupId)[0] * grid.width, grid.width)};
    default: return narrow(built_in);
  }
}

}  // namespace spry::compiler
