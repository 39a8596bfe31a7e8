#include "device/cpu/render/assembly.hpp"

#include <algorithm>
#include <cstring>

namespace spry::device::cpu {
namespace {

static_assert(IndexStream::batch_length + 2 <= compiler::vertex_capacity, "a batch may need two earlier vertices");

constexpr bool is_list(Topology topology) {
  return topology == Topology::points || topology == Topology::lines || topology == Topology::triangles;
}

template <class Index>
std::uint32_t read_index(const std::byte* bytes) {
  Index index = 0;
  std::memcpy(&index, bytes, sizeof index);
  return index;
}

/// Gives each vertex its place in a batch. One that was seen lately keeps the place that it has.
class VertexPlaces {
 public:
  explicit VertexPlaces(IndexStream::Batch& batch) : ids_(batch.ids), count_(batch.vertex_count = 0) {}

  std::uint16_t of(std::uint32_t vertex, std::uint32_t instance) {
    std::uint16_t& place = recent_[vertex % recent_.size()];
    if (place < count_ && ids_.vertex[place] == vertex && ids_.instance[place] == instance) return place;
    ids_.vertex[count_] = vertex;
    ids_.instance[count_] = instance;
    return place = count_++;
  }

 private:
  compiler::VertexIds& ids_;
  std::uint32_t& count_;
  std::array<std::uint16_t, 1024> recent_{};
};

}  // namespace

IndexStream::IndexStream(const Draw& draw, const RenderState& state, compiler::Range indices)
    : draw_(draw),
      topology_(state.topology),
      indices_(indices),
      index_bytes_(draw.indices ? 1U << static_cast<int>(draw.indices->type) : 0),
      base_vertex_(draw.indices ? draw.base_vertex : 0),
      restarts_(draw.indices && state.primitive_restart),
      restart_index_((std::uint64_t{1} << 8 * index_bytes_) - 1) {}

std::uint32_t IndexStream::index_at(std::uint32_t position) const {
  if (index_bytes_ == 0) return draw_.first + position;
  const std::uint64_t offset = (std::uint64_t{draw_.first} + position) * index_bytes_;
  if (offset + index_bytes_ > indices_.size) return 0;
  const std::byte* bytes = indices_.base + offset;
  return index_bytes_ == 4   ? read_index<std::uint32_t>(bytes)
         : index_bytes_ == 2 ? read_index<std::uint16_t>(bytes)
                             : read_index<std::uint8_t>(bytes);
}

std::uint32_t IndexStream::primitives_in(std::uint32_t run_length) const {
  const std::uint32_t corners = corners_of(topology_);
  return is_list(topology_) ? run_length / corners : run_length - std::min(run_length, corners - 1);
}

void IndexStream::restart(Cursor& cursor) const {
  cursor.earlier_primitives += primitives_in(cursor.position - cursor.run_start);
  cursor.run_start = cursor.position + 1;
}

std::uint32_t IndexStream::skip_batch(Cursor& cursor) const {
  std::uint32_t length = 0;
  while (length < batch_length && !is_at_end(cursor)) {
    const std::uint32_t step = std::min(batch_length - length, draw_.count - cursor.position);
    const std::uint32_t end = cursor.position + step;
    for (; restarts_ && cursor.position < end; ++cursor.position) {
      if (restarts_at(index_at(cursor.position))) restart(cursor);
    }
    cursor.position = end;
    length += step;
    if (end == draw_.count) cursor = {.instance = cursor.instance + 1};
  }
  return length;
}

// A primitive belongs to the batch that has its last index. Its first vertex is Vulkan's provoking one.
void IndexStream::assemble(Cursor cursor, Batch& batch) const {
  VertexPlaces places(batch);
  const auto place_of = [&](std::uint32_t index) {
    return places.of(vertex_of(index), draw_.first_instance + cursor.instance);
  };
  const std::uint32_t corners = corners_of(topology_);
  const bool list = is_list(topology_);
  const bool fan = topology_ == Topology::triangle_fan;
  const std::uint32_t before = cursor.position - cursor.run_start;
  std::uint32_t id = cursor.earlier_primitives + primitives_in(before);
  std::uint32_t held = list ? before % corners : std::min(before, corners - 1);
  std::uint16_t older = held < 2 ? 0 : place_of(index_at(fan ? cursor.run_start : cursor.position - 2));
  std::uint16_t old = held < 1 ? 0 : place_of(index_at(cursor.position - 1));

  Assembled* next = batch.primitives.data();
  for (std::uint32_t i = 0; i < batch_length && !is_at_end(cursor); ++i) {
    const std::uint32_t index = index_at(cursor.position);
    if (restarts_at(index)) {
      restart(cursor);
      held = 0;
    } else {
      const std::uint16_t now = place_of(index);
      const bool completes = ++held == corners;
      if (completes) {
        const bool odd = topology_ == Topology::triangle_strip && (cursor.position - cursor.run_start) % 2 != 0;
        *next++ = corners < 3 ? Assembled{{corners == 2 ? old : now, now, now}, id}
                  : fan       ? Assembled{{old, now, older}, id}
                  : odd       ? Assembled{{older, now, old}, id}
                              : Assembled{{older, old, now}, id};
        ++id;
        held = list ? 0 : corners - 1;
      }
      if (!fan || !completes) older = old;
      old = now;
    }
    if (++cursor.position == draw_.count) {
      cursor = {.instance = cursor.instance + 1};
      held = id = 0;
    }
  }
  batch.primitive_count = next - batch.primitives.data();
}

}  // namespace spry::device::cpu
