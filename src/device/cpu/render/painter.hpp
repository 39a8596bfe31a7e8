// One thread's share of a pass: it turns batches into shapes, and shapes into pixels.
#pragma once

#include "device/cpu/render/attachments.hpp"
#include "device/cpu/render/bound_draw.hpp"
#include "device/cpu/render/shapes.hpp"

namespace spry::device::cpu {

/// Some of one draw's primitives.
struct Batch {
  const BoundDraw* draw = nullptr;
  IndexStream::Cursor start;
  Shapes shapes;
};

/// Batches that are set up together and then drawn together.
struct Round {
  const RenderPass& pass;
  const Attachments& attachments;
  std::span<Batch> batches;
  bool is_first;
  bool is_last;
  const std::atomic<std::uint32_t>& stop;

  [[nodiscard]] std::uint32_t columns() const { return (pass.width + compiler::tile_size - 1) / compiler::tile_size; }
  [[nodiscard]] std::uint32_t bands() const { return (pass.height + compiler::tile_size - 1) / compiler::tile_size; }
};

class Painter {
 public:
  void set_up(const Round& round, Batch& batch, Scratch& scratch);
  /// Draws the tiles of one band from the column `first` to before `last`.
  void paint(const Round& round, std::uint32_t band, std::uint32_t first, std::uint32_t last, Scratch& scratch);

 private:
  struct Item {
    const Shape* shape;
    const BoundDraw* draw;
  };

  StageCall::OwnRanges own_ranges();
  void paint_tile(const Round& round, std::span<const Item> items);
  void queue(const Shape& shape);
  void end_shape(const Shape& shape, std::uint32_t* end);
  void shade();

  StageCall call_;
  Scratch* scratch_ = nullptr;

  IndexStream::Batch assembled_;
  Memory vertex_outputs_;

  std::vector<std::vector<Item>> columns_;
  Memory tile_;
  Box box_{};
  const BoundDraw* draw_ = nullptr;  // Of the queued quads.
  std::uint32_t quad_count_ = 0;
  std::uint32_t gang_count_ = 0;
  static constexpr std::size_t spare = compiler::range_padding;
  std::array<std::uint32_t, compiler::quad_capacity + spare> quads_{};
  std::array<const compiler::Primitive*, compiler::quad_capacity + spare> primitives_{};
};

}  // namespace spry::device::cpu
