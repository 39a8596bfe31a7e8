// The slots and push constants of a pipeline, as Vulkan lays them out.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "device/vulkan/adapter.hpp"

namespace spry::device::vulkan {

/// The set of the slots that printing adds. It sorts last, and is renumbered like any other.
constexpr std::uint32_t print_set = ~0U;

struct SlotLayout {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::string name;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  std::uint32_t count = 1;  // Zero for an unsized array.
  VkShaderStageFlags stages = 0;
  bool read = false;
  bool written = false;
  std::optional<ImageType> image;
};

/// What the stages of one pipeline reach together.
struct Signature {
  std::string file;
  /// In the order of `Arguments::slots`. The driver sees the Nth as binding N of set 0, so no set or binding number
  /// is too large for a device.
  std::vector<SlotLayout> slots;
  VkPushConstantRange push_constants{};
  bool follows_addresses = false;  // It may then touch any buffer.
  bool prints = false;             // The last two slots are then ours: the print buffer and the command's number.

  /// Those that the caller fills.
  [[nodiscard]] std::span<const SlotLayout> given_slots() const {
    return std::span(slots).first(slots.size() - (prints ? 2 : 0));
  }
};

inline bool is_written(const BindingUse& use) {
  return use.access == Access::write || use.access == Access::read_write;
}

VkShaderStageFlagBits stage_of(const Shader& shader);

Signature signature_of(std::span<const Shader> shaders, const Adapter& adapter);

}  // namespace spry::device::vulkan
