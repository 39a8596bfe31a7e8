#include "frontend/hlsl/legalise.hpp"

#include <algorithm>
#include <map>

#include "frontend/binding_numbers.hpp"
#include "spirv/optimise.hpp"
#include "spirv/writer.hpp"

namespace spry::frontend::hlsl {
namespace {

using spirv::Id;
using spirv::Instruction;

/// A buffer is passed to a function along with its counter, whether or not that is used there.
spirv::Module without_unused_counters(const spirv::Module& module) {
  const std::unordered_set<Id> used = used_variables(module);
  const auto is_unused_counter = [&](Id id) {
    return module.name_of(id).ends_with("@count") && module.definition(id).opcode == spv::OpVariable &&
           !used.contains(id);
  };
  spirv::Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    const bool annotates = instruction.opcode == spv::OpName || instruction.opcode == spv::OpDecorate;
    if (!is_unused_counter(annotates ? instruction.operand(0) : instruction.result)) writer.copy(instruction);
  }
  return writer.finish();
}

/// The variable that an image, or a pointer to one, comes from. For anything else it is some other id.
Id origin_of(const spirv::Module& module, const Instruction& value) {
  const spv::Op opcode = value.opcode;
  const bool passes_on = opcode == spv::OpSampledImage || opcode == spv::OpLoad || opcode == spv::OpAccessChain ||
                         opcode == spv::OpCopyObject;
  return passes_on ? origin_of(module, module.definition(value.operand(0))) : value.result;
}

/// Which operand of a type names the type that it is made from.
std::size_t inner_type_index(const Instruction& type) { return type.opcode == spv::OpTypePointer ? 1 : 0; }

}  // namespace

bool chooses_resources(const spirv::Module& module) {
  std::unordered_set<Id> resource_types;
  for (const Instruction& each : module.instructions()) {
    const spv::Op opcode = each.opcode;
    if (opcode == spv::OpTypeImage || opcode == spv::OpTypeSampler || opcode == spv::OpTypePointer)
      resource_types.insert(each.result);
    if (opcode == spv::OpTypeStruct || opcode == spv::OpTypeArray) {
      if (std::ranges::any_of(each.operands, [&](Id part) { return resource_types.contains(part); }))
        resource_types.insert(each.result);
    }
    const bool chooses = opcode == spv::OpPhi || opcode == spv::OpSelect;
    if (chooses && resource_types.contains(each.type)) return true;
    const bool is_own = opcode == spv::OpVariable &&
                        (each.operand(0) == spv::StorageClassFunction || each.operand(0) == spv::StorageClassPrivate);
    if (is_own && resource_types.contains(module.definition(each.type).operand(1))) return true;
  }
  return false;
}

spirv::Module legalise(const spirv::Module& module) {
  return without_unused_counters(spirv::optimise(module, spirv::Goal::legality));
}

spirv::Module with_contraction_allowed(const spirv::Module& module) {
  spirv::Writer writer(module);
  for (const Instruction& each : module.instructions()) {
    if (each.opcode != spv::OpDecorate || each.operand(1) != spv::DecorationNoContraction) writer.copy(each);
  }
  return writer.finish();
}

spirv::Module with_depth_textures(const spirv::Module& module) {
  std::unordered_set<Id> compared;
  for (const Instruction& each : module.instructions()) {
    const spv::Op opcode = each.opcode;
    if (opcode == spv::OpImageSampleDrefImplicitLod || opcode == spv::OpImageSampleDrefExplicitLod ||
        opcode == spv::OpImageDrefGather) {
      const Instruction& origin = module.definition(origin_of(module, module.definition(each.operand(0))));
      if (origin.opcode == spv::OpVariable) compared.insert(origin.result);
    }
  }
  spirv::Writer writer(module);
  const auto is_changed = [&](const Instruction& each) {
    return !compared.empty() && each.type != 0 && compared.contains(origin_of(module, each));
  };
  std::map<Id, Id> depth_types;
  for (const Instruction& each : module.instructions()) {
    if (!is_changed(each)) continue;
    for (const Instruction* type = &module.definition(each.type); depth_types.try_emplace(type->result, 0).second;) {
      depth_types[type->result] = writer.new_id();
      if (type->opcode != spv::OpTypeImage) type = &module.definition(type->operand(inner_type_index(*type)));
    }
  }
  for (const Instruction& each : module.instructions()) {
    std::vector<std::uint32_t> words(each.words.begin() + 1, each.words.end());
    if (is_changed(each)) words[0] = depth_types.at(each.type);
    writer.add(each.opcode, words);
    if (!depth_types.contains(each.result)) continue;
    words[0] = depth_types[each.result];
    if (each.opcode == spv::OpTypeImage) {
      words[3] = 1;
    } else {
      words[1 + inner_type_index(each)] = depth_types.at(each.operand(inner_type_index(each)));
    }
    writer.add(each.opcode, words);
  }
  return writer.finish();
}

}  // namespace spry::frontend::hlsl
