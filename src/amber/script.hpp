// What a script of either syntax comes to. Its parts refer to one another by their indices in `Script`.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "amber/data_type.hpp"
#include "spry/error.hpp"
#include "spry/render_state.hpp"
#include "spry/texture_options.hpp"

namespace spry::amber {

/// An error at a line of the script, thrown from where the line is known to where its text is.
struct LineError {
  std::size_t line = 0;
  ErrorKind kind = ErrorKind::program;
  std::string message;
};

/// Calls `action`, and places at `line` an error that it throws. `line` is read only then.
template <class Action>
auto at_line(const std::size_t& line, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw LineError{line, error.kind(), error.what()};
  }
}

/// A feature, property or extension.
struct Requirement {
  std::size_t line = 0;
  std::string name;     // As the script spells it.
  std::string feature;  // As `DeviceInfo::features` does, or empty where every device has it.
};

enum class ShaderFormat { glsl, hlsl, assembly, hex, binary };

struct Shader {
  std::size_t line = 0;
  std::optional<Stage> stage;  // None for a module of several stages.
  ShaderFormat format = ShaderFormat::glsl;
  std::string target;
  std::string source;
  std::string file;              // Where the source is: the script's own path, unless it names another.
  std::size_t lines_before = 0;  // In that file.
};

/// Memory that may serve as a buffer in one command and as an image in the next.
struct Buffer {
  std::string name;
  DataType type;
  std::vector<std::byte> bytes;
  std::optional<std::array<std::uint32_t, 3>> size;  // As an image.
  std::optional<ImageDimension> dimension;
  std::uint32_t levels = 1;
  std::uint32_t samples = 1;
  std::uint64_t claimed = 0;  // The most bytes that it will hold.

  [[nodiscard]] std::uint64_t elements() const { return bytes.size() / type.stride; }
};

/// Sizes a script's buffers, and refuses more memory than one of them, or all together, may hold.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::uint64_t limit) : limit_(limit) {}

  /// Lets a buffer grow to so many elements of `type`, and gives their bytes.
  std::uint64_t claim(Buffer& buffer, const DataType& type, std::uint64_t elements);
  void resize(Buffer& buffer, std::uint64_t elements);
  /// Gives a buffer this size as an image, and the memory for it.
  void size_image(Buffer& buffer, const std::array<std::uint32_t, 3>& size);

 private:
  std::uint64_t limit_;
  std::uint64_t claimed_ = 0;
};

struct Attachment {
  std::size_t line = 0;
  std::size_t shader = 0;
  std::string entry = "main";
  std::map<std::uint32_t, std::uint32_t> constants;  // The bits of each, by id.
  bool optimised = false;
  /// A number, or the device's least or greatest.
  enum : std::uint32_t { least_subgroup = ~1U, greatest_subgroup = ~0U };
  std::uint32_t subgroup_size = 0;
  bool full_subgroups = false;
};

/// One descriptor: a buffer, a sampler or both.
struct Descriptor {
  std::optional<std::size_t> buffer;
  std::optional<std::size_t> sampler;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> range;
  std::uint32_t first_level = 0;
};

inline bool is_image(BindingKind kind) {
  return kind == BindingKind::storage_image || kind == BindingKind::sampled_image ||
         kind == BindingKind::combined_image_sampler;
}

struct Slot {
  BindingKind kind = BindingKind::storage_buffer;
  std::vector<Descriptor> descriptors;
};

struct Target {
  std::size_t buffer = 0;
  std::uint32_t level = 0;
};

struct VertexData {
  std::size_t buffer = 0;
  VertexLayout layout;
};

/// Vulkan's fixed-function state, with its switches apart from what they turn on.
struct FixedState {
  RenderState render{.depth_compare = Compare::always, .depth_write = false};
  Blend blend;
  std::array<bool, 4> write_mask{true, true, true, true};
  bool blending = false;
  bool depth_test = false;
  bool depth_bias = false;
  bool stencil_test = false;
  bool discard = false;
};

struct Pipeline {
  std::size_t line = 0;
  bool graphics = false;
  std::map<Stage, Attachment> shaders;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Slot> slots;  // By set and binding.
  std::optional<std::size_t> push_constants;

  std::uint32_t width = 250;
  std::uint32_t height = 250;
  std::optional<Viewport> viewport;
  std::map<std::uint32_t, Target> colors;  // By location.
  std::vector<std::size_t> resolves;       // For the multisampled colours, in order.
  std::optional<std::size_t> depth_stencil;
  std::vector<VertexData> vertices;
  std::optional<std::size_t> indices;
  FixedState state;
};

struct Dispatch {
  std::size_t pipeline = 0;
  std::array<std::uint32_t, 3> groups{};
};

/// From vertices that the runner makes.
struct DrawRectangle {
  std::size_t pipeline = 0;
  std::array<float, 4> box{};  // Left, top, width and height.
  bool in_pixels = true;       // Rather than in clip space.
  std::optional<std::array<std::uint32_t, 2>> cells;
};

struct DrawArray {
  std::size_t pipeline = 0;
  Topology topology = Topology::triangles;
  bool indexed = false;
  std::uint32_t first_vertex = 0;  // Added to each index.
  std::uint32_t count = 0;
  std::uint32_t first_instance = 0;
  std::uint32_t instances = 1;
};

/// Changes those that it has of the values that a pipeline's later clears use.
struct SetClear {
  std::size_t pipeline = 0;
  std::optional<ClearColor> color;
  std::optional<float> depth;
  std::optional<std::uint8_t> stencil;
};

struct Clear {
  std::size_t pipeline = 0;
};

struct Copy {
  std::size_t from = 0;
  std::size_t to = 0;
};

/// The buffer grows to take it.
struct Write {
  std::size_t buffer = 0;
  std::uint64_t offset = 0;
  std::vector<std::byte> bytes;
};

struct Tolerance {
  double amount = 0;
  bool percent = false;  // Of the expected number, or of the actual pixel.
};

enum class Comparison { equal, not_equal, less, less_equal, greater, greater_equal };

struct ExpectNumbers {
  std::size_t buffer = 0;
  std::uint64_t offset = 0;
  Comparison comparison = Comparison::equal;
  std::vector<Tolerance> tolerances;  // One for all components, or one for each.
  std::vector<Number> numbers;
};

struct ExpectPixels {
  std::size_t buffer = 0;
  Scissor box;
  std::vector<double> color;  // Three or four channels, as a shader sees them.
  double shown_scale = 1;     // How the script spells 1.
  std::vector<Tolerance> tolerances;
};

struct ExpectBuffer {
  enum class Measure { bytes, root_mean_square, histogram_distance };

  std::size_t buffer = 0;
  std::size_t reference = 0;
  Measure measure = Measure::bytes;
  double tolerance = 0;
};

using Action = std::variant<Dispatch, DrawRectangle, DrawArray, SetClear, Clear, Copy, Write, ExpectNumbers,
                            ExpectPixels, ExpectBuffer>;

struct Command {
  std::size_t line = 0;
  Action action;
};

struct Block {
  std::uint32_t repeats = 1;
  std::vector<Command> commands;
};

struct Script {
  std::vector<Requirement> requirements;
  std::chrono::milliseconds fence_timeout{0};
  std::map<std::string, std::string> virtual_files;
  std::vector<Shader> shaders;
  std::vector<Buffer> buffers;
  std::vector<SamplerOptions> samplers;
  std::vector<Pipeline> pipelines;
  std::vector<Block> blocks;
};

}  // namespace spry::amber
