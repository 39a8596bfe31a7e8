#include "runtime/wave_size.hpp"

#include <algorithm>

#include "frontend/hlsl/stage_notes.hpp"
#include "support/error.hpp"

namespace spry {

std::uint32_t required_subgroup_size(const spirv::Module& module, std::string_view entry, std::uint32_t asked,
                                     const DeviceLimits& limits) {
  const auto sizes = frontend::hlsl::noted_wave_sizes(module, entry);
  if (!sizes || sizes->allows(asked)) return asked;
  if (asked != 0) bad_request("{}: its [WaveSize] does not allow a subgroup size of {}", module.name(), asked);
  if (limits.min_subgroup_size == limits.max_subgroup_size && sizes->allows(limits.subgroup_size)) return 0;
  const bool has_preferred =
      sizes->preferred >= std::max(limits.min_subgroup_size, 1U) && sizes->preferred <= limits.max_subgroup_size;
  return has_preferred ? sizes->preferred : std::min(std::max(limits.subgroup_size, sizes->least), sizes->most);
}

}  // namespace spry
