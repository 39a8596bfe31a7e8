#include "device/cpu/render/painter.hpp"

#include "device/cpu/render/setup.hpp"

namespace spry::device::cpu {
namespace {

using compiler::tile_quads;
using compiler::tile_size;
namespace quad_word = compiler::quad_word;

// Quads are shaded once there are this many: soon enough for their shapes to be in the cache, and to leave room for
// a shape that fills the tile.
constexpr std::uint32_t quads_in_a_call = 512;
constexpr std::size_t prefetch_distance = 4;

std::uint32_t* words_of(Memory& memory, std::size_t count) {
  if (memory.size() < 4 * count) memory = Memory(4 * count);
  return reinterpret_cast<std::uint32_t*>(memory.data());
}

}  // namespace

StageCall::OwnRanges Painter::own_ranges() {
  return {nullptr,     &assembled_.ids, vertex_outputs_.data(), quads_.data(), static_cast<void*>(primitives_.data()),
          tile_.data()};
}

void Painter::set_up(const Round& round, Batch& batch, Scratch& scratch) {
  const BoundDraw& draw = *batch.draw;
  const CpuRenderPipeline& pipeline = draw.pipeline;
  const VertexOutputs outputs(words_of(vertex_outputs_, pipeline.options.linkage.rows() * compiler::vertex_capacity));
  draw.indices.assemble(batch.start, assembled_);
  const std::uint32_t vertices = assembled_.vertex_count;
  call_.bind(draw, draw.vertex, own_ranges());
  call_.run(scratch, (vertices + pipeline.gang_width - 1) / pipeline.gang_width, vertices, 0);
  cpu::set_up(draw.draw, pipeline.options, pipeline.depth_format, assembled_, outputs, batch.shapes);
  batch.shapes.sort_into_bands(round.bands());
}

void Painter::paint(const Round& round, std::uint32_t band, std::uint32_t first, std::uint32_t last, Scratch& scratch) {
  scratch_ = &scratch;
  columns_.resize(std::max<std::size_t>(columns_.size(), last - first));
  for (std::vector<Item>& column : columns_) column.clear();
  for (const Batch& batch : round.batches) {
    for (const Shapes::Entry& entry : batch.shapes.in_band(band)) {
      const std::uint32_t end = std::min<std::uint32_t>(entry.last_column + 1, last);
      for (std::uint32_t column = std::max<std::uint32_t>(entry.first_column, first); column < end; ++column)
        columns_[column - first].push_back({&batch.shapes.at(entry.offset), batch.draw});
    }
  }
  const auto edge = [](std::uint32_t tiles, std::uint32_t most) {
    return static_cast<std::int32_t>(std::min(tiles * tile_size, most));
  };
  const RenderPass& pass = round.pass;
  for (std::uint32_t column = first; column < last; ++column) {
    box_ = {edge(column, pass.width), edge(band, pass.height), edge(column + 1, pass.width),
            edge(band + 1, pass.height)};
    paint_tile(round, columns_[column - first]);
  }
}

void Painter::paint_tile(const Round& round, std::span<const Item> items) {
  const Attachments& attachments = round.attachments;
  if (!items.empty() || (round.is_first && attachments.has_clears())) {
    std::uint32_t* tile = words_of(tile_, attachments.tile_words());
    attachments.load(box_, round.is_first, tile);
    draw_ = nullptr;
    quad_count_ = gang_count_ = 0;
    for (std::size_t i = 0; i < items.size() && round.stop.load(std::memory_order_relaxed) == 0; ++i) {
      const auto* coming =
          reinterpret_cast<const char*>(items[std::min(i + prefetch_distance, items.size() - 1)].shape);
      for (const int line : {0, 64, 128, 192}) __builtin_prefetch(coming + line);
      if (items[i].draw != draw_) {
        shade();
        draw_ = items[i].draw;
        call_.bind(*draw_, draw_->fragment, own_ranges());
      }
      queue(*items[i].shape);
    }
    shade();
    attachments.store(box_, tile);
  }
  if (round.is_last) attachments.resolve(box_);
}

void Painter::queue(const Shape& shape) {
  const compiler::StageOptions& options = draw_->pipeline.options;
  const std::uint32_t samples = options.state.samples;
  if (!options.linkage.shades_samples)
    return end_shape(shape, cover(shape.outline, box_, samples, quads_.data() + quad_count_));
  std::array<std::uint32_t, tile_quads + cover_overrun> covered;
  const std::span quads(covered.data(), cover(shape.outline, box_, samples, covered.data()));
  for (std::uint32_t sample = 0; sample < samples; ++sample) {
    std::uint32_t* end = quads_.data() + quad_count_;
    for (const std::uint32_t quad : quads) {
      if ((quad >> 4 * sample & 15) != 0) *end++ = quad | sample << quad_word::sample_shift;
    }
    end_shape(shape, end);
  }
}

// A gang has one shape. What fills the last is a copy of a real quad, so that it reads what that one does.
void Painter::end_shape(const Shape& shape, std::uint32_t* end) {
  const std::uint32_t count = end - quads_.data();
  if (count == quad_count_) return;
  const std::uint32_t filler =
      (end[-1] >> quad_word::sample_shift << quad_word::sample_shift) | tile_quads << quad_word::index_shift;
  for (std::uint32_t i = 0; i < cover_overrun; ++i) end[i] = filler;
  for (const std::uint32_t step = draw_->pipeline.gang_width / 4; quad_count_ < count; quad_count_ += step)
    primitives_[gang_count_++] = &shape.primitive;
  if (quad_count_ >= quads_in_a_call) shade();
}

void Painter::shade() {
  call_.run(*scratch_, gang_count_, box_.left, box_.top);
  quad_count_ = gang_count_ = 0;
}

}  // namespace spry::device::cpu
