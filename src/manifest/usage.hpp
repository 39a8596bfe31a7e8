#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "spirv/module.hpp"
#include "spry/manifest.hpp"

namespace spry::manifest {

constexpr Access operator|(Access a, Access b) {
  return static_cast<Access>(static_cast<int>(a) | static_cast<int>(b));
}

/// What a module's code does with its resource variables. A variable that is only measured is reached, with no access.
class Usage {
 public:
  explicit Usage(const spirv::Module& module);

  /// By variable, for a function and all that it calls.
  [[nodiscard]] std::map<spirv::Id, Access> from(spirv::Id function) const;

  struct Function {
    std::vector<spirv::Id> callees;
    std::vector<std::pair<spirv::Id, Access>> variables;
  };

 private:
  std::unordered_map<spirv::Id, Function> functions_;
};

}  // namespace spry::manifest
