// What compiled vertex and fragment stages and the rasteriser agree on. docs/rasteriser.md gives the whole picture.
#pragma once

#include <array>
#include <cstdint>

namespace spry::compiler {

/// The binding of an `Argument` of the kind `stage`.
enum class StageRange : std::uint32_t {
  draw,            // `DrawConstants`.
  vertex_ids,      // `VertexIds`.
  vertex_outputs,  // A row of `vertex_capacity` words for each output.
  quads,           // `quad_capacity` words, as `quad_word` describes them. A gang shades consecutive ones.
  primitives,      // For each gang, the address of its `Primitive`.
  tile,            // Planes of `plane_words`.
  vertex_buffers,  // The first of them.
};

struct DrawConstants {
  std::int32_t base_vertex = 0;
  std::uint32_t base_instance = 0;
  float least_depth = 0;
  float greatest_depth = 1;
};

/// The vertex stage shades one batch at a time. Its workgroup's x is the gang, and its y the number of vertices.
constexpr std::uint32_t vertex_capacity = 832;

struct VertexIds {
  std::array<std::uint32_t, vertex_capacity> vertex;
  std::array<std::uint32_t, vertex_capacity> instance;
};

/// The first rows of the vertex outputs. Clip distances follow, then cull distances, then the varyings.
enum VertexRow : std::uint32_t { position_row = 0, point_size_row = 4, first_distance_row = 5 };
constexpr std::uint32_t most_distances = 8;

/// The fragment stage shades quads of one tile. Its workgroup's x is the gang, and y and z are the tile's corner.
constexpr std::uint32_t tile_size = 64;
constexpr std::uint32_t quads_across = tile_size / 2;
constexpr std::uint32_t tile_quads = quads_across * quads_across;
constexpr std::uint32_t quad_capacity = 2 * tile_quads;
/// A plane has a word for each pixel, quad after quad, then a spare quad for the lanes that only fill a gang.
constexpr std::uint32_t plane_words = 4 * tile_quads + 16;

namespace quad_word {
/// Below this, bit `4 * sample + 2 * y + x` is set where the primitive covers that sample.
constexpr unsigned sample_shift = 16;  // Two bits: the sample to shade, where each is shaded apart.
constexpr unsigned index_shift = 18;   // The quad's place in the tile, plus `tile_quads` if it only fills the gang.
}  // namespace quad_word

/// Vulkan's standard positions, in eighths of a pixel.
constexpr std::array<std::array<std::int32_t, 2>, 4> sample_positions{{{3, 1}, {7, 3}, {1, 5}, {5, 7}}};

/// A value that is linear across the picture.
struct Plane {
  float at_origin;
  float per_x;
  float per_y;
};

/// The varyings follow it. A smooth one has three floats: its value at the first vertex, and the steps from there to
/// the second and third. A flat one has its one word. Clipping changes only the planes.
struct Primitive {
  float origin_x;
  float origin_y;
  Plane depth;
  Plane inverse_w;
  std::array<Plane, 2> weights;  // Of the second and third vertex, divided by w.
  std::array<float, 2> clip_w;   // Of those vertices, which turns the above into weights without perspective.
  float inverse_point_size;      // A point's origin is its centre.
  std::uint32_t is_front;
  std::uint32_t id;
};

}  // namespace spry::compiler
