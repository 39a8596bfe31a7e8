// The rows of the tables of features and capabilities, and those that only current headers can name.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace spry::device::vulkan {

/// A structure of features.
struct FeatureBlock {
  std::uint32_t type;
  /// Its booleans in order. We leave off those marked with a minus, and any after the last that is named.
  std::string_view names;
  std::string_view extension = {};  // Empty where every device that we take has the structure.
  std::uint32_t revision = 0;  // Of Vulkan, where the structure is newer than the oldest headers that we build with.
};

struct CapabilityNeed {
  std::uint32_t capability;
  std::string_view any_of = {};  // Empty where nothing is needed.
};

/// A build with outdated tools has no rows here, and cannot load the SPIR-V that needs them.
struct NewerTables {
  std::uint32_t version;  // The newest of Vulkan that the validator knows.
  std::span<const FeatureBlock> requested_blocks;
  std::span<const CapabilityNeed> capability_needs;
};

NewerTables newer_tables();

}  // namespace spry::device::vulkan
