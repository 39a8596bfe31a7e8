#include <algorithm>

#include "compiler/lower/lower.hpp"
#include "spirv/names.hpp"

namespace spry::compiler {
namespace {

// Declaring one of these changes nothing until an instruction or type of it is met, and those are refused by name.
// So only capabilities that would silently change a result are listed as lacking.
constexpr spv::Capability lacking[] = {
    spv::CapabilityDenormFlushToZero,
    spv::CapabilityRoundingModeRTZ,
    spv::CapabilityComputeDerivativeGroupQuadsNV,
};

}  // namespace

std::vector<std::string> unsupported_capabilities(const spirv::Module& module) {
  std::vector<std::string> names;
  for (const spv::Capability capability : module.capabilities()) {
    if (std::ranges::count(lacking, capability) != 0 || !spirv::is_known(capability)) {
      names.push_back(spirv::name_of(capability));
    }
  }
  return names;
}

}  // namespace spry::compiler
