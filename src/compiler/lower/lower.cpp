#include "compiler/lower/lower.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/check/notes.hpp"
#include "compiler/lower/fragment.hpp"
#include "compiler/lower/lowering.hpp"
#include "spirv/names.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

constexpr std::size_t node_limit = 2'000'000;
constexpr unsigned constant_depth_limit = 512;
constexpr std::uint32_t least_width = 4;
constexpr std::uint32_t quad_lanes = 4;

bool uses_subgroups(const spirv::Module& module) {
  return std::ranges::any_of(module.capabilities(), [](spv::Capability capability) {
    return (capability >= spv::CapabilityGroupNonUniform && capability <= spv::CapabilityGroupNonUniformQuad) ||
           capability == spv::CapabilitySubgroupBallotKHR || capability == spv::CapabilitySubgroupVoteKHR ||
           capability == spv::CapabilityGroupNonUniformRotateKHR;
  });
}

/// Whether workgroups could notice that they share a gang: through shared memory, or by waiting for each other.
bool groups_must_stay_apart(const spirv::Module& module) {
  const auto polled = [](std::uint32_t kind) {
    return kind == spv::DecorationCoherent || kind == spv::DecorationVolatile;
  };
  return std::ranges::any_of(module.instructions(), [&](const Instruction& instruction) {
    switch (instruction.opcode) {
      case spv::OpVariable: return instruction.operand(0) == spv::StorageClassWorkgroup;
      case spv::OpDecorate: return polled(instruction.operand(1));
      case spv::OpMemberDecorate: return polled(instruction.operand(2));
      case spv::OpCapability: return instruction.operand(0) == spv::CapabilityVulkanMemoryModel;
      case spv::OpControlBarrier: return true;
      default: return instruction.opcode >= spv::OpAtomicLoad && instruction.opcode <= spv::OpAtomicXor;
    }
  });
}

Grid plan_grid(const spirv::Module& module, const LowerOptions& options) {
  Grid grid{.workgroup_size = options.workgroup_size, .width = options.gang_width};
  const std::uint32_t invocations = grid.invocations();
  if (grid.width == 0) grid.width = options.default_width;
  if (uses_subgroups(module) || invocations >= grid.width) return grid;
  if (!groups_must_stay_apart(module) && !options.debug.check) {
    grid.fused_groups = grid.width / invocations;
  } else if (options.gang_width == 0) {
    grid.width = std::max(least_width, std::bit_ceil(invocations));
  }
  return grid;
}

std::uint32_t run_length(const Grid& grid) {
  const std::uint32_t row = grid.workgroup_size[0];
  return row == grid.invocations() || !std::has_single_bit(row) ? grid.width : std::gcd(row, grid.width);
}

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
    lower_print,           lower_kernel_library, lower_pointer,    lower_miscellaneous,
    lower_composite,       lower_arithmetic,     lower_conversion, lower_linear_algebra,
    lower_synchronisation, lower_subgroup,       lower_image,
};

void lower_compute_stage(Lowering& lowering) {
  const Instruction& entry = find_entry(lowering.module, lowering.options.entry, spv::ExecutionModelGLCompute);
  ir::Builder& builder = lowering.builder;
  if (lowering.grid.fused_groups > 1) {
    const Expr group = compute_built_in(lowering, spv::BuiltInWorkgroupId)[0];
    const Expr count = compute_built_in(lowering, spv::BuiltInNumWorkgroups)[0];
    builder.when(count.apply(Op::ule, group), [&] { builder.leave(builder.root()); });
  }
  if (lowering.options.debug.any()) lowering.invocation = compute_built_in(lowering, spv::BuiltInGlobalInvocationId);
  lowering.initialise_variables();
  lowering.call(entry.operand(1), {});
}

}  // namespace

Lowering::Lowering(const spirv::Module& module, const LowerOptions& options, const Grid& grid, Lowered& output)
    : module(module),
      options(options),
      grid(grid),
      builder(output.program),
      types(module),
      output_(output),
      constant_variables_(find_constant_variables(module)) {}

const Value& Lowering::value(Id id) {
  if (const auto found = values_.find(id); found != values_.end()) return found->second;
  if (++constant_depth_ > constant_depth_limit)
    unsupported("its constants nest more than {} deep", constant_depth_limit);
  const Instruction& definition = module.definition(id);
  Value global = definition.opcode == spv::OpVariable ? global_variable(definition) : constant(definition);
  --constant_depth_;
  return values_[id] = std::move(global);
}

void Lowering::define(Id id, Value value) {
  // A pointer that came out of memory or a composite has only its storage class to say how its pointee lies.
  const Id type = module.definition(id).type;
  if (module.definition(type).opcode == spv::OpTypePointer) {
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
    line_ = {std::string(module.definition(instruction.operand(0)).string(0)), instruction.operand(1)};
  } else if (instruction.opcode == spv::OpNoLine) {
    line_ = {};
  } else if (module.find(instruction.result) == &instruction || instruction.result == 0) {
    std::vector<ir::Location>& locations = output_.program.locations;
    builder.location = locations.size();
    locations.push_back(line_);
    locations.back().instruction = &instruction - module.instructions().data();
    if (options.debug.trace) print_arrival(*this, instruction);
  }
}

void Lowering::lower(const Instruction& instruction) {
  if (output_.program.node_count() + output_.program.locations.size() > node_limit) {
    unsupported("with its calls inlined it has more than {} operations", node_limit);
  }
  locate(instruction);
  const bool exact =
      exact_floats || (instruction.result != 0 && module.decoration(instruction.result, spv::DecorationNoContraction));
  builder.float_flags = exact ? ir::flag::exact : options.fast_math ? ir::flag::fast : 0;
  for (const auto family : families) {
    if (Lowers result = family(*this, instruction)) {
      if (instruction.result != 0) define(instruction.result, std::move(*result));
      if (options.debug.check) note_for_checks(*this, instruction);
      if (options.debug.trace || options.debug.find_nan) print_observations(*this, instruction);
      return;
    }
  }
  unsupported("{} is not supported on the CPU device", spirv::name_of(instruction.opcode));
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
  const bool is_fragment = options.stage && options.stage->is_fragment;
  output.program.run_length = is_fragment ? quad_lanes : run_length(grid);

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
