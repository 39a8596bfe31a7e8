#include "device/vulkan/shader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "device/entry_code.hpp"
#include "device/vulkan/cooperative_matrices.hpp"
#include "device/vulkan/reconvergence.hpp"
#include "device/vulkan/used_features.hpp"
#include "spirv/names.hpp"
#include "spirv/validate.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"

namespace spry::device::vulkan {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Module;

/// The ids that an entry's functions mention. Literals are taken for ids too, which can only add to them.
std::unordered_set<Id> mentioned_by(const Module& module, const Shader& shader) {
  std::unordered_set<Id> mentioned;
  for (const Id function : functions_reached(module, entry_point_of(module, shader))) {
    for (const Instruction& instruction : module.function(function)) {
      if (instruction.opcode != spv::OpLine) mentioned.insert(instruction.operands.begin(), instruction.operands.end());
    }
  }
  return mentioned;
}

/// The least that each type takes in shared memory, which is its size without padding.
std::unordered_map<Id, double> packed_sizes(const Module& module) {
  std::unordered_map<Id, double> sizes;  // Doubles, since nested arrays can pass any integer.
  for (const Instruction& type : module.instructions()) {
    switch (type.opcode) {
      case spv::OpTypeBool: sizes[type.result] = 4; break;
      case spv::OpTypeInt:
      case spv::OpTypeFloat: sizes[type.result] = type.operand(0) / 8.0; break;
      case spv::OpTypeVector:
      case spv::OpTypeMatrix: sizes[type.result] = sizes[type.operand(0)] * type.operand(1); break;
      case spv::OpTypeArray:
        if (const Instruction& length = module.definition(type.operand(1)); length.opcode == spv::OpConstant) {
          sizes[type.result] = sizes[type.operand(0)] * length.operand(0);
        }
        break;
      case spv::OpTypeStruct:
        for (const Id member : type.operands) sizes[type.result] += sizes[member];
        break;
      default: break;
    }
  }
  return sizes;
}

void require_shared_memory(const Module& module, const Shader& shader, const Adapter& adapter) {
  const std::unordered_set<Id> mentioned = mentioned_by(module, shader);
  std::unordered_map<Id, double> sizes = packed_sizes(module);
  double bytes = 0;
  for (const Instruction& variable : module.instructions()) {
    if (variable.opcode != spv::OpVariable || variable.operand(0) != spv::StorageClassWorkgroup) continue;
    if (variable.operands.size() > 1) {
      adapter.require("shaderZeroInitializeWorkgroupMemory", module.name() + ": zeroed shared memory");
    }
    if (!mentioned.contains(variable.result)) continue;
    const Id type = module.definition(variable.type).operand(1);
    // Blocks all lie on top of each other.
    bytes = module.decoration(type, spv::DecorationBlock) ? std::max(bytes, sizes[type]) : bytes + sizes[type];
  }
  const std::uint64_t most = adapter.info.limits.shared_memory_bytes;
  if (bytes > static_cast<double>(most)) {
    unsupported("{} uses {:.0f} bytes of shared memory, but {} has {}", module.name(), bytes, adapter.info.id, most);
  }
}

/// Whether floats of different widths may take both of two opposite modes is up to the device.
void require_independent(const Module& module, const Shader& shader, spv::ExecutionMode one, spv::ExecutionMode other,
                         VkShaderFloatControlsIndependence independence, const Adapter& adapter) {
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) return;
  const Id entry = entry_point_of(module, shader).operand(1);
  const auto is_set = [&](spv::ExecutionMode mode) {
    return std::ranges::any_of(module.instructions(), [&](const Instruction& each) {
      return each.opcode == spv::OpExecutionMode && each.operand(0) == entry && each.operand(1) == mode &&
             (each.operand(2) != 32 || independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE);
    });
  };
  if (!is_set(one) || !is_set(other)) return;
  unsupported("{} needs {} for one width of floats and {} for another, which {} cannot set apart", module.name(),
              spirv::name_of(one), spirv::name_of(other), adapter.info.id);
}

/// A device may have subgroup operations in some stages only.
void require_in_stage(const Module& module, const Shader& shader, const Adapter& adapter) {
  const VkShaderStageFlagBits stage = stage_of(shader);
  for (const Id function : functions_reached(module, entry_point_of(module, shader))) {
    for (const Instruction& instruction : module.function(function)) {
      if (!is_subgroup_operation(instruction.opcode)) continue;
      if ((adapter.subgroup_stages & stage) == 0) {
        unsupported("{}: {} has no subgroup operations in this stage", module.name(), adapter.info.id);
      }
      if (stage == VK_SHADER_STAGE_VERTEX_BIT && (instruction.opcode == spv::OpGroupNonUniformQuadBroadcast ||
                                                  instruction.opcode == spv::OpGroupNonUniformQuadSwap)) {
        adapter.require("quadOperationsInAllStages", module.name() + ": a quad operation in a vertex shader");
      }
    }
  }
}

/// What the validator cannot know, since it depends on the device.
void require_of_device(const Module& module, const Shader& shader, const Adapter& adapter) {
  require_independent(module, shader, spv::ExecutionModeDenormPreserve, spv::ExecutionModeDenormFlushToZero,
                      adapter.denormal_independence, adapter);
  require_independent(module, shader, spv::ExecutionModeRoundingModeRTE, spv::ExecutionModeRoundingModeRTZ,
                      adapter.rounding_independence, adapter);
  const VkShaderStageFlagBits stage = stage_of(shader);
  require_listed_matrices(module, stage, adapter);
  if (stage == VK_SHADER_STAGE_COMPUTE_BIT) return require_shared_memory(module, shader, adapter);
  if (std::ranges::any_of(shader.entry().bindings, is_written) || prints(shader)) {
    adapter.require(stage == VK_SHADER_STAGE_VERTEX_BIT ? "vertexPipelineStoresAndAtomics" : "fragmentStoresAndAtomics",
                    module.name() + ": printing, or writing to a buffer or image, while drawing");
  }
  if (module.declares(spv::CapabilityInterpolationFunction)) {
    adapter.require_in_subset("shaderSampleRateInterpolationFunctions", module.name());
  }
  require_in_stage(module, shader, adapter);
}

Module validated(const Module& module, const Adapter& adapter) {
  const spirv::Environment& lenient =
      spirv::environment_named(fmt::format("vulkan1.{}", VK_API_VERSION_MINOR(adapter.version)));
  spirv::Environment exact = lenient;
  exact.allows_scalar_layout = adapter.has("scalarBlockLayout");
  exact.allows_shared_scalar_layout = adapter.has("workgroupMemoryExplicitLayoutScalarBlockLayout");
  try {
    return spirv::validate(module, exact);
  } catch (const Error& error) {
    spirv::validate(module, lenient);  // Throws if the module is at fault, rather than the device.
    unsupported("{} needs scalar block layout, which {} lacks: {}", module.name(), adapter.info.id, error.what());
  }
}

/// Two extensions give compute shaders the same derivatives, and a driver may know only one of them.
Module with_drivers_derivatives(Module module, const Adapter& adapter) {
  const auto is_either = [](const Instruction& instruction) {
    return instruction.opcode == spv::OpExtension && instruction.string(0).ends_with("_compute_shader_derivatives");
  };
  const char* known = adapter.has("VK_NV_compute_shader_derivatives") ? "SPV_NV_compute_shader_derivatives"
                                                                      : "SPV_KHR_compute_shader_derivatives";
  if (std::ranges::none_of(module.instructions(), is_either)) return module;
  spirv::Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    is_either(instruction) ? writer.add(spv::OpExtension, spirv::string_words(known)) : writer.copy(instruction);
  }
  return writer.finish();
}

Module renumbered(const Module& module, const Signature& signature) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> numbers;
  for (const SlotLayout& slot : signature.slots) numbers.try_emplace({slot.set, slot.binding}, numbers.size());

  spirv::Writer writer(module);
  const auto decorate_all = [&] {
    for (const Instruction& variable : module.instructions()) {
      const auto binding = module.literal(variable.result, spv::DecorationBinding);
      if (variable.opcode != spv::OpVariable || !binding) continue;
      const std::uint32_t set = module.literal(variable.result, spv::DecorationDescriptorSet).value_or(0);
      const std::uint32_t number = numbers.try_emplace({set, *binding}, numbers.size()).first->second;
      writer.add(spv::OpDecorate, {variable.result, spv::DecorationDescriptorSet, 0});
      writer.add(spv::OpDecorate, {variable.result, spv::DecorationBinding, number});
    }
  };
  bool decorated = false;
  for (const Instruction& instruction : module.instructions()) {
    const bool places =
        instruction.opcode == spv::OpDecorate &&
        (instruction.operand(1) == spv::DecorationBinding || instruction.operand(1) == spv::DecorationDescriptorSet);
    if (!places) {
      writer.copy(instruction);
    } else if (!std::exchange(decorated, true)) {
      decorate_all();
    }
  }
  return writer.finish();
}

}  // namespace

Module for_driver(const Shader& shader, const Signature& signature, const Adapter& adapter, RecordSites& sites) {
  const std::vector<std::string> missing = missing_for(*shader.module, adapter.features);
  if (!missing.empty()) {
    unsupported("{} needs {}, which {} ({}) lacks", shader.module->name(), fmt::join(missing, ", "), adapter.info.id,
                adapter.info.name);
  }
  Module valid = validated(*shader.module, adapter);
  require_of_device(valid, shader, adapter);
  if (prints(shader)) valid = with_print_buffer(valid, shader, print_set, 0, sites);
  Module result = with_drivers_derivatives(renumbered(valid, signature), adapter);
  return adapter.has("shaderSubgroupUniformControlFlow") ? std::move(result)
                                                         : with_maximal_reconvergence(std::move(result));
}

}  // namespace spry::device::vulkan
