// The shapes that one batch of primitives becomes, ready to be shaded and sorted into bands of tiles.
#pragma once

#include <span>
#include <vector>

#include "device/cpu/render/coverage.hpp"

namespace spry::device::cpu {

/// The primitive's varyings follow it.
struct Shape {
  Outline outline;
  compiler::Primitive primitive;
};

class Shapes {
 public:
  /// A shape that reaches into a band, and its columns of tiles.
  struct Entry {
    std::uint32_t offset;
    std::uint16_t first_column;
    std::uint16_t last_column;
  };

  /// Forgets all shapes. Each new one takes `bytes` with its varyings.
  void start(std::uint32_t bytes);
  Shape& add(const Outline& outline);
  /// Lists the shapes of each band, in the order in which they were added.
  void sort_into_bands(std::uint32_t bands);

  [[nodiscard]] std::span<const Entry> in_band(std::uint32_t band) const {
    return {entries_.data() + band_starts_[band], entries_.data() + band_starts_[band + 1]};
  }
  [[nodiscard]] const Shape& at(std::uint32_t offset) const {
    return *reinterpret_cast<const Shape*>(bytes_.data() + offset);
  }

 private:
  std::vector<std::byte> bytes_;  // It only grows, since resizing would clear it each time.
  std::uint32_t used_ = 0;
  std::uint32_t stride_ = 0;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> band_starts_;
};

}  // namespace spry::device::cpu
