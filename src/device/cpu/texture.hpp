// The CPU device's textures, and copies of their texels.
#pragma once

#include "device/cpu/memory.hpp"

namespace spry::device::cpu {

/// Levels follow one another. In each, texels are tightly packed in the format's own layout: x fastest, then y, z, the
/// sample and the layer.
class CpuTexture final : public Texture {
 public:
  /// Takes checked options.
  explicit CpuTexture(const TextureOptions& checked);

  /// The index, among all texels, of the first of one sample's plane or volume.
  [[nodiscard]] std::uint64_t start(std::uint32_t level, std::uint32_t layer, std::uint32_t sample = 0) const;
  /// The memory from that texel to the texture's end.
  [[nodiscard]] compiler::Range texels(std::uint32_t level, std::uint32_t layer, std::uint32_t sample = 0) const;

 private:
  std::array<std::uint64_t, compiler::level_limit> level_starts_{};
  Memory memory_;
};

inline const CpuTexture& own(const Texture& texture) { return static_cast<const CpuTexture&>(texture); }

void read_texels(const TextureRegion& region, std::byte* to);
void write_texels(const TextureRegion& region, const std::byte* from);
void copy_texels(const TextureRegion& from, const TextureRegion& to);

}  // namespace spry::device::cpu
