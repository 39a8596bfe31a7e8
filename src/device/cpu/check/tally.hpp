// What one launch has met, and how that is put into words.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/check/abi.hpp"
#include "compiler/check/sites.hpp"
#include "spirv/source_text.hpp"
#include "spry/findings.hpp"

namespace spry::device::cpu {

using InvocationId = std::array<std::uint32_t, 3>;

/// One invocation's fault.
struct Incident {
  compiler::check::Request request;  // Of the call that met it; for a race, with the site that the finding is at.
  InvocationId invocation{};
  std::uint32_t other_site = 0;     // A race's other side, or where an undefined value came from.
  InvocationId other_invocation{};  // For a barrier, one that does not reach it.
  /// An access's offset and its object's size, an element of an origin, an index for each step, or a count of arrivals.
  std::array<std::int64_t, compiler::check::Path::most_reported_steps> numbers{};
  std::uint64_t base = 0;  // Of an access that is out of bounds.

  bool reads = false;            // In a race, whether the first side does.
  bool other_is_earlier = true;  // Likewise.
  bool spans_groups = false;     // Likewise.
  enum class Pointer : std::uint8_t { valid, null, freed, wild } pointer = Pointer::valid;
};

/// The incident of the lowest invocation, among those of one kind at one site.
struct Tally {
  Incident first;
  std::uint64_t count = 0;
};

Finding describe(const Tally& tally, const compiler::check::Sites& sites, const spirv::Module& module,
                 spirv::SourceText& source);

}  // namespace spry::device::cpu
