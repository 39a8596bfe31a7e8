// Cuts a draw into batches, and turns a batch's indices into the vertices to shade and the primitives that join them.
#pragma once

#include "compiler/abi.hpp"
#include "compiler/render_abi.hpp"
#include "device/commands.hpp"

namespace spry::device::cpu {

/// A draw's indices, instance after instance. One without indices counts up from its first vertex.
class IndexStream {
 public:
  /// All that is needed to go on from a place in the stream.
  struct Cursor {
    std::uint32_t instance = 0;
    std::uint32_t position = 0;
    std::uint32_t run_start = 0;           // The position after the last restart.
    std::uint32_t earlier_primitives = 0;  // In this instance, before `run_start`.
  };

  /// Of each vertex, its place among the batch's. A line or a point repeats its last.
  struct Assembled {
    std::array<std::uint16_t, 3> vertices;
    std::uint32_t id;
  };

  struct Batch {
    compiler::VertexIds ids;
    std::uint32_t vertex_count = 0;
    std::uint32_t primitive_count = 0;
    std::array<Assembled, compiler::vertex_capacity> primitives;
  };

  /// Positions in a batch. Lists of lines and of triangles both end there.
  static constexpr std::uint32_t batch_length = 768;

  IndexStream(const Draw& draw, const RenderState& state, compiler::Range indices);

  [[nodiscard]] bool is_at_end(const Cursor& cursor) const { return cursor.instance == draw_.instances; }
  /// Moves past one batch, and gives its length.
  std::uint32_t skip_batch(Cursor& cursor) const;
  void assemble(Cursor cursor, Batch& batch) const;

 private:
  [[nodiscard]] std::uint32_t index_at(std::uint32_t position) const;
  [[nodiscard]] std::uint32_t vertex_of(std::uint32_t index) const { return index + base_vertex_; }
  [[nodiscard]] bool restarts_at(std::uint32_t index) const { return restarts_ && index == restart_index_; }
  [[nodiscard]] std::uint32_t primitives_in(std::uint32_t run_length) const;
  void restart(Cursor& cursor) const;

  const Draw& draw_;
  Topology topology_;
  compiler::Range indices_;
  std::uint32_t index_bytes_;  // Zero without indices.
  std::uint32_t base_vertex_;
  bool restarts_;
  std::uint32_t restart_index_;
};

constexpr std::uint32_t corners_of(Topology topology) {
  return topology == Topology::points ? 1 : topology <= Topology::line_strip ? 2 : 3;
}

}  // namespace spry::device::cpu
