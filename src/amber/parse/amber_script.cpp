// AmberScript's top level: requirements, shaders, and the order of its commands.
#include <algorithm>

#include "amber/parse/amber_parser.hpp"
#include "amber/parse/common.hpp"
#include "amber/parse/parse.hpp"
#include "amber/parse/requirements.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace spry::amber {
namespace {

constexpr std::uint64_t largest_shader_file = 256 << 20;

constexpr Keyword<ShaderFormat> shader_formats[] = {
    {"GLSL", ShaderFormat::glsl},     {"HLSL", ShaderFormat::hlsl},        {"SPIRV-ASM", ShaderFormat::assembly},
    {"SPIRV-HEX", ShaderFormat::hex}, {"SPIRV-BIN", ShaderFormat::binary},
};

/// An END is alone on its line, or follows the closing brace of the code.
std::size_t find_end(std::string_view line) {
  constexpr auto npos = std::string_view::npos;
  const std::size_t start = line.find("END");
  if (start == npos || line.substr(start, line.find_first_of(" \t#", start) - start) != "END") return npos;
  const std::size_t before = line.substr(0, start).find_last_not_of(" \t");
  return before == npos || (line[before] == '}' && line.find("//") == npos) ? start : npos;
}

std::string read_text_block(Reader& reader, std::string_view block) {
  const std::string_view text = reader.raw_lines(find_end);
  reader.next_in_block(block);
  return std::string(text);
}

std::string read_virtual_path(Reader& reader) {
  std::string name = reader.word("a file's name");
  std::ranges::replace(name, '\\', '/');
  return std::filesystem::path(name).lexically_normal().string();
}

void read_virtual_file(AmberParser& parser) {
  const std::string name = read_virtual_path(parser.reader);
  if (parser.script.virtual_files.contains(name)) bad_program("there is already a virtual file \"{}\"", name);
  parser.script.virtual_files[name] = read_text_block(parser.reader, "VIRTUAL_FILE");
}

void read_source(AmberParser& parser, Shader& shader) {
  Reader& reader = parser.reader;
  if (reader.accept("FILE")) {
    shader.file = parser.read_path().string();
    shader.source = parser.surroundings.read_file(shader.file, largest_shader_file);
    if (shader.format != ShaderFormat::binary) shader.source = decode_text(shader.source, shader.file);
  } else if (shader.format == ShaderFormat::binary) {
    reader.refuse("FILE");
  } else if (reader.accept("VIRTUAL_FILE")) {
    shader.file = read_virtual_path(reader);
    const auto found = parser.script.virtual_files.find(shader.file);
    if (found == parser.script.virtual_files.end()) bad_program("there is no virtual file \"{}\"", shader.file);
    shader.source = found->second;
  } else {
    shader.file = parser.surroundings.path.string();
    shader.lines_before = reader.lines_read();
    shader.source = read_text_block(reader, "SHADER");
    if (shader.source.empty()) bad_program("this SHADER is empty");
  }
}

void read_shader(AmberParser& parser) {
  Reader& reader = parser.reader;
  Shader shader{.line = reader.line()};
  if (!reader.accept("multi")) shader.stage = read_stage(reader);
  parser.shaders.declare(reader, parser.script.shaders.size());
  if (reader.accept("PASSTHROUGH")) {
    if (shader.stage != Stage::vertex) bad_program("only a vertex shader can be PASSTHROUGH");
    parser.script.shaders.push_back(passthrough_shader(shader.line));
    return;
  }
  if (reader.peek() == "OPENCL-C") unsupported("an OPENCL-C shader needs clspv, which spry does not use");
  shader.format = reader.choice(shader_formats);
  if (!shader.stage && (shader.format == ShaderFormat::glsl || shader.format == ShaderFormat::hlsl)) {
    bad_program("a multi shader must be SPIR-V");
  }
  if (reader.accept("TARGET_ENV")) shader.target = reader.word("a target");
  read_source(parser, shader);
  parser.script.shaders.push_back(std::move(shader));
}

template <Requirement (*read)(Reader&)>
void add_requirement(AmberParser& parser) {
  parser.script.requirements.push_back(read(parser.reader));
}

void read_setting(AmberParser& parser) {
  parser.reader.expect("ENGINE_DATA");
  parser.reader.expect("fence_timeout_ms");
  parser.script.fence_timeout = std::chrono::milliseconds(parser.reader.count("a time"));
}

Command read_command(AmberParser& parser) {
  return {parser.reader.line(), parser.reader.choice(command_keywords())(parser)};
}

void read_repeat(AmberParser& parser) {
  Block block{.repeats = parser.reader.count("a count", 1)};
  while (parser.reader.next_in_block("REPEAT")) {
    if (parser.reader.peek() == "REPEAT") bad_program("a REPEAT cannot hold another");
    block.commands.push_back(read_command(parser));
  }
  parser.script.blocks.push_back(std::move(block));
}

void refuse_ray_tracing(AmberParser& /*parser*/) { unsupported("spry does not trace rays"); }

using StatementReader = void (*)(AmberParser&);

constexpr Keyword<StatementReader> statements[] = {
    {"SHADER", read_shader},
    {"BUFFER", read_buffer},
    {"IMAGE", read_image},
    {"SAMPLER", read_sampler},
    {"STRUCT", read_struct},
    {"PIPELINE", read_pipeline},
    {"DERIVE_PIPELINE", read_derived_pipeline},
    {"REPEAT", read_repeat},
    {"VIRTUAL_FILE", read_virtual_file},
    {"DEVICE_FEATURE", add_requirement<read_feature>},
    {"DEVICE_PROPERTY", add_requirement<read_property>},
    {"DEVICE_EXTENSION", add_requirement<read_extension>},
    {"INSTANCE_EXTENSION", add_requirement<read_instance_extension>},
    {"SET", read_setting},
    {"ACCELERATION_STRUCTURE", refuse_ray_tracing},
};

void read_statement(AmberParser& parser) {
  std::vector<std::string> known;
  for (const auto& [keyword, read] : statements) {
    if (parser.reader.accept(keyword)) return read(parser);
    known.emplace_back(keyword);
  }
  for (const auto& [keyword, read] : command_keywords()) {
    if (parser.reader.peek() == keyword) return parser.script.blocks.push_back({1, {read_command(parser)}});
    known.emplace_back(keyword);
  }
  parser.reader.refuse_choice(known);
}

/// Pipelines without a colour target all draw into the script's buffer of the default name.
void add_default_target(AmberParser& parser, Pipeline& pipeline) {
  Script& script = parser.script;
  Buffer framebuffer = default_framebuffer();
  const std::size_t index = std::ranges::find(script.buffers, framebuffer.name, &Buffer::name) - script.buffers.begin();
  pipeline.colors[0] = {index};
  if (index == script.buffers.size()) {
    if (pipeline.depth_stencil) framebuffer.samples = script.buffers[*pipeline.depth_stencil].samples;
    script.buffers.push_back(std::move(framebuffer));
  }
  size_targets(script, pipeline, parser.budget);
}

/// A target has the size of the last pipeline that binds it.
void require_target_sizes(const Script& script, const Pipeline& pipeline) {
  const auto require = [&](const Target& target) {
    const Buffer& buffer = script.buffers[target.buffer];
    const auto [width, height, depth] = *buffer.size;
    if (std::uint64_t{width >> target.level} * (height >> target.level) !=
        std::uint64_t{pipeline.width} * pipeline.height) {
      bad_program("this pipeline is {}x{}, but shares {} with one that makes it {}x{}", pipeline.width, pipeline.height,
                  buffer.name, width, height);
    }
    if (std::min(width, height) >> (buffer.levels - 1) == 0) {
      bad_program("{} is {}x{}, which is too small for {} levels", buffer.name, width, height, buffer.levels);
    }
  };
  for (const auto& [location, target] : pipeline.colors) require(target);
  if (pipeline.depth_stencil) require({*pipeline.depth_stencil});
}

}  // namespace

std::string Names::declare(Reader& reader, std::size_t index) {
  std::string name = reader.word(fmt::format("a name for the {}", kind_));
  if (!indices_.emplace(name, index).second) bad_program("there is already a {} \"{}\"", kind_, name);
  return name;
}

std::size_t Names::use(Reader& reader) const {
  const std::string name = reader.word(fmt::format("a {}'s name", kind_));
  if (const std::optional<std::size_t> index = find(name)) return *index;
  std::vector<std::string> known;
  known.reserve(indices_.size());
  for (const auto& [other, index] : indices_) known.push_back(other);
  const std::string nearest = nearest_word(name, known);
  bad_program("there is no {} \"{}\"{}", kind_, name, nearest.empty() ? "" : "; did you mean \"" + nearest + "\"?");
}

std::optional<std::size_t> Names::find(std::string_view name) const {
  const auto found = indices_.find(name);
  return found == indices_.end() ? std::nullopt : std::optional(found->second);
}

bool AmberParser::read_switch() {
  constexpr Keyword<bool> switches[] = {{"on", true}, {"off", false}};
  return reader.choice(switches);
}

Script parse_amber_script(std::string_view text, const Surroundings& surroundings) {
  AmberParser parser{Reader(text), surroundings};
  at_line(parser.reader.line(), [&] {
    while (parser.reader.next_statement()) read_statement(parser);
  });
  for (Pipeline& pipeline : parser.script.pipelines) {
    if (pipeline.graphics && pipeline.colors.empty())
      at_line(pipeline.line, [&] { add_default_target(parser, pipeline); });
  }
  for (const Pipeline& pipeline : parser.script.pipelines) {
    at_line(pipeline.line, [&] { require_target_sizes(parser.script, pipeline); });
  }
  return std::move(parser.script);
}

}  // namespace spry::amber
