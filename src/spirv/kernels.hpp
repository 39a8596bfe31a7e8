// Facts about Kernel modules.
#pragma once

#include <set>
#include <string>

#include "spirv/module.hpp"

namespace spry::spirv {

/// A parameter can have several, so `Module::decoration` does not tell.
class ParameterAttributes {
 public:
  explicit ParameterAttributes(const Module& module);

  [[nodiscard]] bool has(Id parameter, spv::FunctionParameterAttribute attribute) const {
    return pairs_.contains({parameter, attribute});
  }

 private:
  std::set<std::pair<Id, std::uint32_t>> pairs_;
};

/// A variable's or function's name as its author typed it: not mangled, and without what the compiler added.
std::string source_name(const Module& module, Id id);

}  // namespace spry::spirv
