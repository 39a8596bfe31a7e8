#include "device/cpu/render/shapes.hpp"

#include <numeric>

#include "compiler/abi.hpp"

namespace spry::device::cpu {
namespace {

constexpr std::uint32_t tile_of(std::int32_t pixel) { return static_cast<std::uint32_t>(pixel) / compiler::tile_size; }

}  // namespace

void Shapes::start(std::uint32_t bytes) {
  used_ = 0;
  stride_ = bytes;
}

Shape& Shapes::add(const Outline& outline) {
  const std::size_t needed = std::size_t{used_} + stride_ + compiler::range_padding;
  if (bytes_.size() < needed) bytes_.resize(needed + needed / 2);
  auto* shape = new (bytes_.data() + used_) Shape;
  shape->outline = outline;
  used_ += stride_;
  return *shape;
}

// A counting sort, in which each band's count is kept two places on and ends up as the next band's start.
void Shapes::sort_into_bands(std::uint32_t bands) {
  const auto for_each_band = [&](const auto& visit) {
    for (std::uint32_t offset = 0; offset < used_; offset += stride_) {
      const Box& box = at(offset).outline.box;
      const Entry entry{offset, static_cast<std::uint16_t>(tile_of(box.left)),
                        static_cast<std::uint16_t>(tile_of(box.right - 1))};
      for (std::uint32_t band = tile_of(box.top); band <= tile_of(box.bottom - 1); ++band) visit(band, entry);
    }
  };
  band_starts_.assign(bands + 2, 0);
  for_each_band([&](std::uint32_t band, const Entry&) { ++band_starts_[band + 2]; });
  std::partial_sum(band_starts_.begin(), band_starts_.end(), band_starts_.begin());
  entries_.resize(band_starts_.back());
  for_each_band([&](std::uint32_t band, const Entry& entry) { entries_[band_starts_[band + 1]++] = entry; });
}

}  // namespace spry::device::cpu
