#include "spirv/kernels.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace spry::spirv {

ParameterAttributes::ParameterAttributes(const Module& module) {
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpDecorate && instruction.operand(1) == spv::DecorationFuncParamAttr)
      pairs_.emplace(instruction.operand(0), instruction.operand(2));
    if (instruction.opcode != spv::OpGroupDecorate) continue;
    const Id group = instruction.operand(0);
    const std::set<std::pair<Id, std::uint32_t>> shared(pairs_.lower_bound({group, 0}),
                                                        pairs_.upper_bound({group, ~0U}));
    for (const Id target : instruction.operands_from(1)) {
      for (const auto& each : shared) pairs_.emplace(target, each.second);
    }
  }
}

std::string source_name(const Module& module, Id id) {
  constexpr std::size_t longest_demangled = 1024;  // The demangler recurses.
  std::string name(module.name_of(id));
  if (!module.declares(spv::CapabilityKernel)) return name;
  const Instruction& definition = module.definition(id);
  if (name.starts_with("_Z") && name.size() <= longest_demangled) {
    const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                       std::free);
    if (plain == nullptr) return name;
    name = plain.get();
    const std::size_t scope = name.rfind("::");
    return scope == std::string::npos || definition.opcode == spv::OpFunction ? name : name.substr(scope + 2);
  }
  // A function's static variable is `function.name`, and inlining and parameters add endings such as `.i` and `.addr`.
  if (name.starts_with("__const.")) name.erase(0, name.find('.') + 1);
  const bool is_static = definition.opcode == spv::OpVariable && definition.operand(0) != spv::StorageClassFunction;
  if (is_static) name.erase(0, name.find('.') + 1);
  return name.substr(0, name.find('.'));
}

}  // namespace spry::spirv
