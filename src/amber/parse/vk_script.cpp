// VkScript has one pipeline, which its commands change as they go. The model's pipelines are fixed, so the first stands
// for the framebuffer, and each dispatch or draw gets a copy of the state that it saw.
#include <algorithm>
#include <cmath>

#include "amber/parse/common.hpp"
#include "amber/parse/parse.hpp"
#include "amber/parse/requirements.hpp"
#include "amber/parse/vk_state.hpp"
#include "amber/parse/vk_types.hpp"
#include "spry/module.hpp"
#include "support/error.hpp"

namespace spry::amber {
namespace {

using SlotNumber = std::pair<std::uint32_t, std::uint32_t>;

constexpr std::size_t framebuffer = 0;

constexpr Keyword<Stage> section_stages[] = {
    {"vertex", Stage::vertex},
    {"fragment", Stage::fragment},
    {"compute", Stage::compute},
    {"geometry", Stage::geometry},
    {"tessellation control", Stage::tessellation_control},
    {"tessellation evaluation", Stage::tessellation_evaluation},
};

constexpr Keyword<ShaderFormat> shader_endings[] = {{" shader", ShaderFormat::glsl},
                                                    {" shader spirv", ShaderFormat::assembly},
                                                    {" shader spirv hex", ShaderFormat::hex}};

constexpr Keyword<Comparison> comparison_signs[] = {
    {"==", Comparison::equal},         {"~=", Comparison::equal},      {"!=", Comparison::not_equal},
    {"<", Comparison::less},           {"<=", Comparison::less_equal}, {">", Comparison::greater},
    {">=", Comparison::greater_equal},
};

std::uint32_t count_in(std::string_view word, std::string_view what) {
  Reader reader(word);
  reader.next_statement();
  return reader.count(what);
}

/// Two brackets start an attribute of GLSL.
std::size_t find_heading(std::string_view line) {
  return line.starts_with('[') && !line.starts_with("[[") ? 0 : std::string_view::npos;
}

class VkParser {
 public:
  VkParser(std::string_view text, const Surroundings& surroundings)
      : reader_(text), path_(surroundings.path.string()), budget_(surroundings.memory_limit) {
    script_.buffers.push_back(default_framebuffer());
    script_.pipelines.emplace_back();
    script_.blocks.emplace_back();
    current_.colors[0] = {framebuffer};
  }

  Script parse() {
    at_line(reader_.line(), [&] {
      if (reader_.next_statement()) read_sections();
      finish();
    });
    return std::move(script_);
  }

 private:
  /// Whether the section has another statement.
  bool next_in_section() {
    more_sections_ = reader_.next_statement();
    return more_sections_ && !reader_.peek().starts_with('[');
  }

  std::string read_heading() {
    if (!reader_.peek().starts_with('[')) {
      reader_.refuse("a VkScript section such as [test], or a first line of #!amber for AmberScript,");
    }
    std::string heading = reader_.word("a heading");
    while (!heading.ends_with(']')) heading += " " + reader_.word("]");
    return heading.substr(1, heading.size() - 2);
  }

  void read_sections() {
    while (more_sections_) {
      const std::string heading = read_heading();
      if (heading == "require") {
        while (next_in_section()) read_requirement();
      } else if (heading == "test") {
        while (next_in_section()) read_command();
      } else if (heading == "indices") {
        read_indices();
      } else if (heading == "vertex data") {
        read_vertex_data();
      } else {
        if (heading != "comment") read_shader(heading);
        reader_.raw_lines(find_heading);
        next_in_section();
      }
    }
  }

  void attach(Shader shader) {
    if (current_.shaders.contains(*shader.stage)) bad_program("there is already a {} shader", to_string(*shader.stage));
    current_.shaders[*shader.stage] = {.line = shader.line, .shader = script_.shaders.size()};
    script_.shaders.push_back(std::move(shader));
  }

  void read_shader(std::string_view heading) {
    if (heading == "vertex shader passthrough") return attach(passthrough_shader(reader_.line()));
    for (const auto& [name, stage] : section_stages) {
      for (const auto& [ending, format] : shader_endings) {
        if (!heading.starts_with(name) || heading.substr(name.size()) != ending) continue;
        Shader shader{reader_.line(), runnable(stage), format, {}, {}, path_, reader_.lines_read()};
        shader.source = reader_.raw_lines(find_heading);
        return attach(std::move(shader));
      }
    }
    bad_program("there is no section [{}]", heading);
  }

  std::size_t add_buffer(std::string name, DataType type) {
    script_.buffers.push_back({std::move(name), std::move(type)});
    return script_.buffers.size() - 1;
  }

  void read_requirement() {
    if (reader_.accept("framebuffer")) {
      script_.buffers[framebuffer].type = read_format(reader_);
    } else if (reader_.accept("depthstencil")) {
      if (current_.depth_stencil) bad_program("there is already a depthstencil buffer");
      current_.depth_stencil = add_buffer("depthstencil", read_format(reader_));
    } else if (reader_.accept("fbsize")) {
      current_.width = reader_.count("a width", 1, largest_side);
      current_.height = reader_.count("a height", 1, largest_side);
    } else if (reader_.accept("fence_timeout")) {
      script_.fence_timeout = std::chrono::milliseconds(reader_.count("a time"));
    } else {
      script_.requirements.push_back(read_feature_or_extension(reader_));
    }
  }

  void read_indices() {
    const DataType type = *format_type("R32_UINT");
    std::vector<Number> indices;
    while (next_in_section()) {
      while (!reader_.at_end()) indices.push_back({.integer = reader_.count("an index", 0, UINT16_MAX)});
    }
    current_.indices = add_buffer("indices", type);
    script_.buffers.back().bytes = encode(type, indices);
  }

  void read_vertex_data() {
    if (!next_in_section()) return;
    const std::size_t first = script_.buffers.size();
    while (!reader_.at_end()) {
      const std::string column = reader_.word("a column");
      const std::size_t slash = column.find('/');
      if (slash == std::string_view::npos)
        bad_program("\"{}\" is not a column's heading, such as 0/R32G32_SFLOAT", column);
      const std::uint32_t location = count_in(column.substr(0, slash), "a location");
      const DataType type = attribute_type(column.substr(slash + 1));
      current_.vertices.push_back(vertex_data(add_buffer("vertex data " + column, type), location, type));
    }
    while (next_in_section()) {
      for (Buffer& buffer : std::span(script_.buffers).subspan(first)) {
        const std::size_t start = buffer.bytes.size();
        budget_.resize(buffer, buffer.elements() + 1);
        for (const Field& field : buffer.type.fields) field.store(reader_.number_for(field), &buffer.bytes[start]);
      }
    }
  }

  void add(Action action) { script_.blocks[0].commands.push_back({reader_.line(), std::move(action)}); }

  void read_command() {
    static constexpr Keyword<void (VkParser::*)()> commands[] = {
        {"compute", &VkParser::read_compute},
        {"draw", &VkParser::read_draw},
        {"clear", &VkParser::read_clear},
        {"probe", &VkParser::read_probe},
        {"relative", &VkParser::read_relative_probe},
        {"tolerance", &VkParser::read_tolerance},
        {"ssbo", &VkParser::read_storage},
        {"uniform", &VkParser::read_uniform},
        {"vertex", &VkParser::read_entry<Stage::vertex>},
        {"fragment", &VkParser::read_entry<Stage::fragment>},
        {"patch", &VkParser::read_patch},
    };
    if (!accept_state(reader_, current_.state)) (this->*reader_.choice(commands))();
  }

  template <Stage stage>
  void read_entry() {
    reader_.expect("entrypoint");
    entries_[stage] = reader_.word("an entry's name");
  }

  /// Without tessellation shaders it has no effect.
  void read_patch() {
    reader_.expect("parameter");
    reader_.expect("vertices");
    reader_.count("a count");
  }

  /// `finish` gives it what any section of the script may add.
  std::size_t snapshot(bool graphics) {
    Pipeline& pipeline = script_.pipelines.emplace_back(Pipeline{.line = reader_.line(), .graphics = graphics});
    pipeline.state = current_.state;
    for (const auto& [stage, entry] : entries_) pipeline.shaders[stage].entry = entry;
    return script_.pipelines.size() - 1;
  }

  void read_compute() {
    if (reader_.peek() == "entrypoint") return read_entry<Stage::compute>();
    Dispatch dispatch{.pipeline = snapshot(false)};
    for (std::uint32_t& count : dispatch.groups) count = reader_.count("a count of groups");
    add(dispatch);
  }

  void read_draw() {
    if (reader_.accept("rect")) return read_draw_rectangle();
    if (!reader_.accept("arrays")) reader_.refuse("rect or arrays");
    DrawArray draw{.pipeline = snapshot(true), .indexed = reader_.accept("indexed")};
    const bool instanced = reader_.accept("instanced");
    draw.indexed |= reader_.accept("indexed");
    draw.topology = read_topology(reader_);
    draw.first_vertex = reader_.count("the first vertex");
    draw.count = reader_.count("a count of vertices");
    if (instanced && !reader_.at_end()) draw.instances = reader_.count("a count of instances");
    add(draw);
  }

  void read_draw_rectangle() {
    if (current_.vertices.size() > 1) {
      bad_program("draw rect makes its own positions, so the vertex data cannot have several columns");
    }
    DrawRectangle draw{.pipeline = snapshot(true), .in_pixels = reader_.accept("ortho")};
    if (reader_.peek() == "patch") unsupported("a patch is for tessellation shaders, which spry does not run");
    for (float& number : draw.box) number = reader_.real("a position or size");
    add(draw);
  }

  void read_clear() {
    if (reader_.accept("color")) {
      ClearColor color{};
      for (double& channel : color) channel = reader_.real("a channel");
      add(SetClear{.color = color});
    } else if (reader_.accept("depth")) {
      add(SetClear{.depth = reader_.real("a depth")});
    } else if (reader_.accept("stencil")) {
      add(SetClear{.stencil = reader_.count("a value")});
    } else {
      add(Clear{});
    }
  }

  void read_tolerance() {
    tolerances_ = reader_.tolerances(true);
    if (tolerances_.size() != 1 && tolerances_.size() != 4) bad_program("give one tolerance or four");
  }

  SlotNumber read_slot_number() {
    const std::string word = reader_.word("a binding");
    const std::size_t colon = word.find(':');
    if (colon == std::string_view::npos) return {0, count_in(word, "a binding")};
    return {count_in(word.substr(0, colon), "a set"), count_in(word.substr(colon + 1), "a binding")};
  }

  DataType read_type(Packing packing) {
    const std::optional<Shape> shape = vk_shape_named(reader_.peek());
    if (!shape) reader_.refuse("a type such as int, vec4 or mat3");
    return lay_out(reader_.word("a type"), *shape, packing);
  }

  /// A new buffer has no type until a command gives it one.
  std::size_t buffer_at(const SlotNumber& number, BindingKind kind) {
    const auto [slot, is_new] = current_.slots.try_emplace(number, Slot{kind});
    if (is_new)
      slot->second.descriptors = {{add_buffer(fmt::format("binding {}:{}", number.first, number.second), {})}};
    if (slot->second.kind != kind)
      bad_program("binding {}:{} cannot be both an ssbo and a ubo", number.first, number.second);
    return *slot->second.descriptors[0].buffer;
  }

  void give_type(std::size_t index, const DataType& type) {
    Buffer& buffer = script_.buffers[index];
    if (buffer.type.fields.empty()) buffer.type = type;
    if (!buffer.type.same_layout(type)) bad_program("{} holds {}, not {}", buffer.name, buffer.type.name, type.name);
  }

  std::uint32_t read_offset(const DataType& type) {
    const std::uint32_t offset = reader_.count("an offset in bytes");
    if (offset % type.stride != 0) bad_program("the offset of {} must be a multiple of {}", type.name, type.stride);
    return offset;
  }

  std::vector<Number> read_numbers(const DataType& type) {
    std::vector<Number> numbers;
    do {
      reader_.refuse_hexadecimal();
      numbers.push_back(reader_.number_for(type.field(numbers.size())));
    } while (!reader_.at_end());
    if (const std::size_t rows = type.fields.back().component + 1; numbers.size() % rows != 0) {
      bad_program("{} takes its numbers {} at a time, but {} were given", type.name, rows, numbers.size());
    }
    return numbers;
  }

  void read_write(std::size_t buffer, const DataType& type) {
    Write write{buffer, read_offset(type), encode(type, read_numbers(type))};
    budget_.claim(script_.buffers[buffer], type, (write.offset + write.bytes.size()) / type.stride);
    add(std::move(write));
  }

  void read_typed_write(std::size_t buffer, Packing packing) {
    const DataType type = read_type(packing);
    give_type(buffer, type);
    read_write(buffer, type);
  }

  void read_storage() {
    const std::size_t buffer = buffer_at(read_slot_number(), BindingKind::storage_buffer);
    if (reader_.accept("subdata")) return read_typed_write(buffer, Packing::std430);
    sizes_[buffer] = {reader_.line(), reader_.count("subdata or a size")};
  }

  void read_uniform() {
    if (reader_.accept("ubo")) {
      return read_typed_write(buffer_at(read_slot_number(), BindingKind::uniform_buffer), Packing::std140);
    }
    if (!current_.push_constants) current_.push_constants = add_buffer("the push constants", {});
    read_write(*current_.push_constants, read_type(Packing::std430));
  }

  void read_probe() {
    if (!reader_.accept("ssbo")) return read_pixels(false);
    const DataType type = read_type(Packing::std430);
    const auto slot = current_.slots.find(read_slot_number());
    if (slot == current_.slots.end()) bad_program("no earlier command makes a buffer at this binding");
    ExpectNumbers expect{.buffer = *slot->second.descriptors[0].buffer, .offset = read_offset(type)};
    give_type(expect.buffer, type);
    if (reader_.peek() == "~=") expect.tolerances = tolerances_;
    expect.comparison = reader_.choice(comparison_signs);
    expect.numbers = read_numbers(type);
    add(std::move(expect));
  }

  void read_relative_probe() {
    reader_.expect("probe");
    read_pixels(true);
  }

  /// With or without brackets around them, and commas between.
  std::vector<float> read_tuple(std::size_t count, std::string_view what) {
    const bool bracketed = reader_.accept("(");
    std::vector<float> numbers;
    while (numbers.size() < count) {
      if (!numbers.empty()) reader_.accept(",");
      numbers.push_back(static_cast<float>(reader_.real(what)));
    }
    if (bracketed) reader_.expect(")");
    return numbers;
  }

  Scissor read_box(bool rectangle, bool relative) {
    std::array<std::uint32_t, 4> box{0, 0, 1, 1};
    const std::vector<float> numbers = read_tuple(rectangle ? 4 : 2, "a position or size");
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const float pixels = numbers[i] * (relative ? float(i % 2 == 0 ? current_.width : current_.height) : 1);
      if (std::isnan(pixels) || pixels < 0 || pixels > 0x1p31F) bad_program("{} pixels is out of range", pixels);
      box[i] = static_cast<std::uint32_t>(pixels);
    }
    return {box[0], box[1], box[2], box[3]};
  }

  void read_pixels(bool relative) {
    constexpr Keyword<std::size_t> channel_counts[] = {{"rgb", 3}, {"rgba", 4}};
    const bool all = reader_.accept("all");
    const bool rectangle = !all && reader_.accept("rect");
    const std::size_t channels = reader_.choice(channel_counts);
    ExpectPixels expect{framebuffer,
                        all ? Scissor{0, 0, current_.width, current_.height} : read_box(rectangle, relative)};
    for (const float channel : read_tuple(channels, "a channel")) expect.color.push_back(channel);
    expect.tolerances = tolerances_;
    add(std::move(expect));
  }

  void complete(Pipeline& pipeline) const {
    Pipeline whole = current_;
    whole.line = pipeline.line;
    whole.graphics = pipeline.graphics;
    whole.state = pipeline.state;
    for (auto& [stage, attachment] : whole.shaders) attachment.entry = pipeline.shaders[stage].entry;
    std::erase_if(whole.shaders, [&](const auto& each) { return (each.first == Stage::compute) == whole.graphics; });
    const Stage needed = whole.graphics ? Stage::vertex : Stage::compute;
    if (!whole.shaders.contains(needed)) bad_program("the script has no {} shader", to_string(needed));
    pipeline = std::move(whole);
  }

  void finish() {
    for (Buffer& buffer : script_.buffers) {
      if (buffer.type.fields.empty()) buffer.type = *format_type("R8_SINT");
    }
    for (const auto& [index, size] : sizes_) {
      Buffer& buffer = script_.buffers[index];
      const std::uint32_t elements = size.second;
      at_line(size.first, [&] { budget_.resize(buffer, elements); });
    }
    size_targets(script_, current_, budget_);
    script_.pipelines[0] = current_;
    for (Pipeline& pipeline : std::span(script_.pipelines).subspan(1))
      at_line(pipeline.line, [&] { complete(pipeline); });
  }

  Reader reader_;
  std::string path_;
  MemoryBudget budget_;
  Script script_;
  Pipeline current_{.graphics = true};
  std::map<Stage, std::string> entries_;
  std::vector<Tolerance> tolerances_;
  /// Each buffer's count of elements, with its line. They are of the type that any later command gives it.
  std::map<std::size_t, std::pair<std::size_t, std::uint32_t>> sizes_;
  bool more_sections_ = true;
};

}  // namespace

Script parse_vk_script(std::string_view text, const Surroundings& surroundings) {
  return VkParser(text, surroundings).parse();
}

}  // namespace spry::amber
