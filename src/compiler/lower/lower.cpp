#include "compiler/lower/lower.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/check/notes.hpp"
#include "compiler/limits.hpp"
#include "compiler/lower/kernel.hpp"
#include "compiler/lower/signatures.hpp"
#include "compiler/lower/stage/fragment.hpp"
#include "spirv/extensions.hpp"
#include "spirv/names.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

Value lower_extended(Lowering& lowering, const Instruction& instruction) {
  const std::string_view set = lowering.module.definition(instruction.operand(0)).string(0);
  if (set == "GLSL.std.450") return lower_glsl_instruction(lowering, instruction);
  if (set.starts_with("NonSemantic.") || set == "DebugInfo" || set == "OpenCL.DebugInfo.100") return {};
  unsupported("the instruction set {} is not supported on the CPU device", set);
}

Lowers lower_miscellaneous(Lowering& lowering, const Instruction& instruction) {
  switch (instruction.opcode) {
    case spv::OpNop:
    case spv::OpLine:
    case spv::OpNoLine:
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge:
    case spv::OpLifetimeStart:
    case spv::OpLifetimeStop:
    case spv::OpAssumeTrueKHR: return Value();
    case spv::OpExpectKHR: return lowering.value(instruction.operand(0));
    case spv::OpUndef: return lowering.zero(lowering.types[instruction.type], Op::undefined);
    case spv::OpVariable: return lowering.private_variable(instruction);
    case spv::OpExtInst: return lower_extended(lowering, instruction);
    case spv::OpFunctionCall: {
      std::vector<Value> arguments;
      for (const Id id : instruction.operands_from(1)) arguments.push_back(lowering.value(id));
      return lowering.call(instruction.operand(0), std::move(arguments));
    }
    default: return std::nullopt;
  }
}

constexpr Lowers (*families[])(Lowering&, const Instruction&) = {
    lower_print,      lower_small_float,    lower_cooperative_matrix, lower_kernel_library,
    lower_pointer,    lower_miscellaneous,  lower_composite,          lower_arithmetic,
    lower_conversion, lower_linear_algebra, lower_synchronisation,    lower_subgroup,
    lower_quad,       lower_image,          lower_physical_pointer,
};

Lowers lower_by_family(Lowering& lowering, const Instruction& instruction) {
  for (const auto family : families) {
    if (Lowers result = family(lowering, instruction)) return result;
  }
  return std::nullopt;
}

/// The operation inside a constant is not, and so has no place to be checked or traced at.
bool is_in_module(const spirv::Module& module, const Instruction& instruction) {
  return instruction.result == 0 || module.find(instruction.result) == &instruction;
}

/// The FPFastMathMode that SPV_KHR_float_controls2 gives an instruction. Nothing where it leaves the choice to us.
std::optional<std::uint32_t> fast_math_mode(Lowering& lowering, const Instruction& instruction) {
  if (instruction.type == 0 || !lowering.module.declares(spirv::recent::capability_float_controls2))
    return std::nullopt;
  if (const auto own = lowering.module.literal(instruction.result, spv::DecorationFPFastMathMode)) return own;
  const auto& defaults = lowering.modes.fast_math_defaults;
  if (defaults.empty()) return std::nullopt;
  const TypeInfo* scalar = &lowering.types[instruction.type];
  while (scalar->element != nullptr) scalar = scalar->element;
  const auto found = defaults.find(scalar->id);
  return found == defaults.end() ? 0 : found->second;
}

[[noreturn]] void refuse(const spirv::Module& module, spv::Op opcode) {
  const auto is_within = [&](spv::Op first, spv::Op last) { return opcode >= first && opcode <= last; };
  const std::string name = spirv::name_of(opcode);
  if (opcode == spv::OpFunctionPointerCallINTEL)
    unsupported("function pointers are not supported on the CPU device ({})", name);
  if (is_within(spv::OpReadPipe, spv::OpGroupCommitWritePipe))
    unsupported("pipes are not supported on the CPU device ({})", name);
  if (is_within(spv::OpEnqueueMarker, spv::OpBuildNDRange))
    unsupported("device-side enqueue is not supported on the CPU device ({})", name);
  if (is_within(spv::OpNamedBarrierInitialize, spv::OpMemoryNamedBarrier))
    unsupported("named barriers are not supported on the CPU device ({})", name);
  unsupported("{} is not supported on the CPU device", spirv::with_extension(module, name));
}

void require_known_addressing(const spirv::Module& module, bool is_kernel) {
  if (!is_kernel && module.declares(spv::CapabilityKernel)) unsupported("a module with kernels cannot draw");
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode != spv::OpMemoryModel) continue;
    if (instruction.operand(0) == spv::AddressingModelPhysical32)
      unsupported("the addressing model Physical32 is not supported; compile it for spirv64 or spir64");
    if (instruction.operand(0) == spv::AddressingModelPhysical64 && !is_kernel)
      unsupported("the addressing model Physical64 is supported only in kernels");
  }
}

/// Global ids are worked out in 32 bits where they are known to fit.
void bound_group_ids(ir::Program& program, const Grid& grid) {
  for (std::size_t axis = 0; axis < 3; ++axis)
    program.most_groups[axis] = LaunchVariant::usual_grid_limit / grid.workgroup_size[axis];
}

void lower_compute_stage(Lowering& lowering) {
  const Instruction& entry = find_entry(lowering.module, lowering.options.entry,
                                        lowering.kernel ? spv::ExecutionModelKernel : spv::ExecutionModelGLCompute);
  ir::Builder& builder = lowering.builder;
  if (lowering.grid.fused_groups > 1) {
    const Expr group = compute_built_in(lowering, spv::BuiltInWorkgroupId)[0];
    const Expr count = compute_built_in(lowering, spv::BuiltInNumWorkgroups)[0];
    builder.when(count.apply(Op::ule, group), [&] { builder.leave(builder.root()); });
  }
  lowering.invocation = compute_built_in(lowering, spv::BuiltInGlobalInvocationId);
  lowering.initialise_variables();
  if (lowering.kernel) {
    call_kernel(lowering, entry);
  } else {
    lowering.call(entry.operand(1), {});
  }
}

}  // namespace

ir::Flags float_flags_of(Lowering& lowering, const Instruction& instruction) {
  const spirv::Module& module = lowering.module;
  if (lowering.exact_floats ||
      (instruction.result != 0 && module.decoration(instruction.result, spv::DecorationNoContraction)))
    return ir::flag::exact;
  if (const auto mode = fast_math_mode(lowering, instruction); mode && (*mode & spv::FPFastMathModeFastMask) == 0) {
    constexpr std::uint32_t all_of_fast = spirv::recent::allow_reassociation | spirv::recent::allow_transform |
                                          spv::FPFastMathModeAllowRecipMask | spv::FPFastMathModeNSZMask;
    if ((*mode & spirv::recent::allow_contract) == 0) return ir::flag::exact;
    if ((*mode & all_of_fast) != all_of_fast) return 0;
  }
  if (lowering.options.fast_math) return ir::flag::fast;
  // Inside the library's functions, only their stated precision counts.
  const bool is_own_arithmetic = instruction.opcode >= spv::OpFAdd && instruction.opcode <= spv::OpVectorTimesScalar;
  return lowering.kernel && lowering.kernel->forbids_contraction && is_own_arithmetic ? ir::flag::exact : 0;
}

std::string LaunchVariant::key() const {
  return fmt::format("{}|{} {} {} {} {}|", fmt::join(local_bytes, " "), shared_bytes, dimensions, has_inner_pointers,
                     has_aliases, is_huge);
}

Lowering::Lowering(const spirv::Module& module, const LowerOptions& options, const Grid& grid, Lowered& output)
    : module(module),
      options(options),
      grid(grid),
      modes(module, options),
      builder(output.program),
      kernel(output.program.is_kernel
                 ? std::optional(KernelState{spirv::ParameterAttributes(module), TypeTable(module)})
                 : std::nullopt),
      types(module, output.program.is_kernel, matrix_lanes(grid)),
      output_(output),
      constant_variables_(find_constant_variables(module)) {}

const Value& Lowering::value(Id id) {
  if (const auto found = values_.find(id); found != values_.end()) return found->second;
  if (++constant_depth_ > constant_depth_limit)
    unsupported("its constants nest more than {} deep", constant_depth_limit);
  const Instruction& definition = module.definition(id);
  Value global = spirv::is_variable(definition.opcode) ? global_variable(definition) : constant(definition);
  --constant_depth_;
  require_declared_type(*this, definition, global);
  const auto took_code = [&](const Node* part) {
    const ir::Object* object = builder.program().object_at(part);
    return !part->is_floating() || (object != nullptr && object->space == ir::Space::invocation);
  };
  const bool is_private = definition.opcode == spv::OpVariable && definition.operand(0) == spv::StorageClassPrivate;
  if (kernel && !is_private && std::ranges::any_of(global.parts, took_code)) kernel->placed_constants.push_back(id);
  return values_[id] = std::move(global);
}

void Lowering::forget_placed_constants() {
  if (!kernel) return;
  for (const Id id : std::exchange(kernel->placed_constants, {})) values_.erase(id);
}

void Lowering::define(Id id, Value value) {
  // A pointer that came out of memory or a composite has only its storage class to say how its pointee lies.
  const Id type = module.definition(id).type;
  if (spirv::is_pointer_type(module.definition(type).opcode)) {
    value.placement.decorated |= placement_in(types[type].storage).decorated;
  }
  values_[id] = std::move(value);
}

Exprs Lowering::components(Id id) {
  Exprs result;
  for (Node* part : value(id).parts) result.push_back(expr(part));
  return result;
}

void Lowering::locate(const Instruction& instruction) {
  if (instruction.opcode == spv::OpLine) {
    line_ = {module.definition(instruction.operand(0)).string(0), instruction.operand(1)};
  } else if (instruction.opcode == spv::OpNoLine) {
    line_ = {};
  } else if (is_in_module(module, instruction)) {
    forget_placed_constants();
    std::vector<ir::Location>& locations = output_.program.locations;
    builder.location = locations.size();
    locations.push_back(line_);
    locations.back().instruction = &instruction - module.instructions().data();
    if (options.debug.trace) print_arrival(*this, instruction);
    if (options.debug.check) note_arrival(*this, instruction);
  }
}

void Lowering::require_room() const {
  if (output_.program.node_count() + inlined_instructions_ > operation_limit)
    unsupported("with its calls inlined it has more than {} operations", operation_limit);
}

void Lowering::lower(const Instruction& instruction) {
  require_room();
  if (!gives_cooperative_matrix(*this, instruction)) require_signature(*this, instruction);
  locate(instruction);
  builder.float_flags = float_flags_of(*this, instruction);
  Lowers result = kernel && has_odd_integers(*this, instruction)
                      ? lower_odd_integers(*this, instruction, lower_by_family)
                      : lower_by_family(*this, instruction);
  if (!result) refuse(module, instruction.opcode);
  if (instruction.result != 0) {
    require_declared_type(*this, instruction, *result);
    define(instruction.result, std::move(*result));
  }
  if (!is_in_module(module, instruction)) return;
  if (options.debug.check) note_for_checks(*this, instruction);
  if (options.debug.trace || options.debug.find_nan) print_observations(*this, instruction);
}

const Instruction& find_entry(const spirv::Module& module, std::string_view name, spv::ExecutionModel model) {
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpEntryPoint && instruction.string(2) == name && instruction.operand(0) == model) {
      return instruction;
    }
  }
  unsupported("\"{}\" is not a {} entry", name, spirv::name_of(model));
}

Lowered lower(const spirv::Module& module, const LowerOptions& options) {
  const Grid grid = plan_grid(module, options);
  Lowered output{.program = ir::Program(grid.width, grid.invocations() * grid.fused_groups),
                 .fused_groups = grid.fused_groups};
  output.program.is_kernel = module.declares(spv::CapabilityKernel) && !options.stage;
  output.program.flat_addresses = output.program.is_kernel && options.flat_addresses;
  output.program.keeps_loads = options.debug.check;
  require_known_addressing(module, output.program.is_kernel);
  if (output.program.is_kernel && !options.launch.is_huge) bound_group_ids(output.program, grid);
  const bool is_fragment = options.stage && options.stage->is_fragment;
  output.program.run_length = is_fragment ? quad_lanes : grid.run_length();

  Lowering lowering(module, options, grid, output);
  if (is_fragment) {
    FragmentStage(lowering).lower();
  } else if (options.stage) {
    lower_vertex_stage(lowering);
  } else {
    lower_compute_stage(lowering);
  }
  lowering.builder.finish();
  return output;
}

}  // namespace spry::compiler
