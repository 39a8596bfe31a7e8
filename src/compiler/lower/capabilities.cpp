#include <algorithm>

#include "compiler/lower/lower.hpp"
#include "spirv/extensions.hpp"
#include "spirv/names.hpp"
#include "spirv/recent.hpp"

namespace spry::compiler {
namespace {

// Declaring a capability changes nothing until an instruction or type of it is met, and those are refused by name.
// So only those that would silently change a result or a binding are listed as lacking.
constexpr std::string_view lacking_float_controls[] = {"DenormFlushToZero", "RoundingModeRTZ"};
constexpr std::string_view lacking_extensions[] = {
    "AtomicFloat16VectorNV",
    "ConstantDataKHR",
    "CooperativeMatrixConversionsEXT",
    "CooperativeMatrixConversionsNV",
    "CooperativeMatrixLayoutsARM",
    "DescriptorHeapEXT",
    "GraphARM",
    "Int4TypeINTEL",
    "LongVectorEXT",
    "PushConstantBanksNV",
    "SpecConditionalINTEL",
    "TensorsARM",
};

// Of the capabilities that the validator knows and the headers may not, these alone are lowered.
constexpr std::string_view microscaling[] = {"BitcastExtractEXT", "Float4EXT", "Float6EXT", "Float8UnsignedE8M0EXT",
                                             "MXInt8EXT"};

}  // namespace

std::vector<std::string> unsupported_capabilities(const spirv::Module& module) {
  std::vector<std::string> names;
  for (const spv::Capability capability : module.capabilities()) {
    const std::string name = spirv::name_of(capability);
    const auto is_among = [&](const auto& list) { return std::ranges::count(list, name) != 0; };
    if (is_among(lacking_float_controls)) names.push_back(name);
    const bool is_for_shaders_only = capability == spirv::recent::capability_untyped_pointers;
    if (is_among(lacking_extensions) || (is_for_shaders_only && module.declares(spv::CapabilityKernel)) ||
        !(spirv::capability_named(name) || is_among(microscaling)))
      names.push_back(spirv::with_extension(module, name));
  }
  return names;
}

}  // namespace spry::compiler
