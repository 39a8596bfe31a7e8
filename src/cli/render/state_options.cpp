#include "cli/render/state_options.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cli/options.hpp"
#include "cli/run/result_picture.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::cli {
namespace {

constexpr std::uint64_t most_outputs = 64;

/// Names the option in the error of `parse`.
template <class Parse>
auto parse_option(std::string_view option, const std::string& word, Parse parse) {
  try {
    return parse(word);
  } catch (const Error& error) {
    bad_request("{} cannot be \"{}\"; {}", option, word, error.what());
  }
}

template <class Enum>
Enum parse_choice(std::string_view option, const std::string& word, const std::vector<std::string>& words) {
  return parse_option(option, word, [&](const std::string& given) { return choose<Enum>(given, words); });
}

ClearColor parse_color(std::string text) {
  std::erase_if(text, [](char letter) { return letter == '[' || letter == ']' || letter == ' '; });
  const std::vector<std::string> parts = split(text, ',');
  ClearColor color{0, 0, 0, 1};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::optional<Scalar> number = parse_number(parts[i]);
    if (!number || parts.size() < 3 || parts.size() > color.size()) bad_request("it takes R,G,B or R,G,B,A");
    color[i] = to_double(*number);
  }
  return color;
}

std::string natural_format(ScalarKind kind, std::uint32_t channels, Precision precision) {
  constexpr const char* floats[] = {"8unorm", "16unorm", "32float"};
  const char* letters = channels == 1 ? "r" : channels == 2 ? "rg" : "rgba";
  if (kind == ScalarKind::floating) return fmt::format("{}{}", letters, floats[static_cast<int>(precision)]);
  return fmt::format("{}32{}", letters, kind == ScalarKind::signed_integer ? "sint" : "uint");
}

}  // namespace

Precision precision_of(const std::string& file) {
  const SaveRequest request = SaveRequest::parse(file);
  const std::string extension = extension_of(request.file);
  if (extension == ".npy" || extension == ".hdr" || extension == ".csv" || extension == ".json")
    return Precision::exact;
  return request.bits == 16 ? Precision::unorm16 : Precision::unorm8;
}

void StateOptions::add_to(Command& command) {
  command.option("--size", "WxH", size, "The picture's size in pixels")
      .option("--format", "[NAME=]FORMAT", formats, "The format of every target, or of one output's")
      .option("--clear", "R,G,B[,A]", clear, "The background (default: transparent black)")
      .option("--topology", "T", topology, "points, lines, line-strip, triangles, triangle-strip or triangle-fan")
      .flag("--primitive-restart", primitive_restart, "The index 4294967295 starts a new strip or fan")
      .option("--polygon-mode", "M", polygon_mode, "fill, line or point")
      .option("--line-width", "W", line_width, "In pixels")
      .option("--cull", "FACE", cull, "none, front, back or both")
      .option("--front-face", "WINDING", front_face, "ccw or cw, as seen in the picture")
      .flag("--depth", depth, "Test and write depth, so that the nearest surface wins")
      .option("--depth-compare", "C", depth_compare, "Likewise with less, less-equal, greater, greater-equal...")
      .option("--blend", "MODE", blend, "none, alpha, premultiplied or additive")
      .option("--samples", "N", samples, "1, or 4 for smooth edges")
      .flag("--sample-shading", sample_shading, "Run the fragment shader for each sample");
}

Canvas::Canvas(const StateOptions& options) : formats_(options.formats) {
  std::string size = options.size;
  std::ranges::replace_if(size, [](char letter) { return letter == 'X' || letter == ','; }, 'x');
  const std::vector<std::string> sides = split(size, 'x');
  if (sides.size() != 2) bad_request("give the picture's size as --size WxH, such as --size 640x480");
  width = parse_count(sides[0], "--size", 1, std::numeric_limits<std::uint32_t>::max());
  height = parse_count(sides[1], "--size", 1, std::numeric_limits<std::uint32_t>::max());

  if (!options.clear.empty()) clear_ = parse_option("--clear", options.clear, parse_color);
  constexpr std::optional<Blend> blends[] = {std::nullopt, Blend::over(), Blend::premultiplied(), Blend::additive()};
  blend_ = blends[parse_choice<std::size_t>("--blend", options.blend, {"none", "alpha", "premultiplied", "additive"})];
  state_.topology = parse_choice<Topology>(
      "--topology", options.topology, {"points", "lines", "line-strip", "triangles", "triangle-strip", "triangle-fan"});
  state_.primitive_restart = options.primitive_restart;
  state_.polygon_mode = parse_choice<PolygonMode>("--polygon-mode", options.polygon_mode, {"fill", "line", "point"});
  state_.line_width = static_cast<float>(parse_amount(options.line_width, "--line-width"));
  state_.cull_mode = parse_choice<CullMode>("--cull", options.cull, {"none", "front", "back", "both"});
  state_.front_face = parse_choice<FrontFace>("--front-face", options.front_face, {"ccw", "cw"});
  state_.samples = parse_choice<bool>("--samples", options.samples, {"1", "4"}) ? 4 : 1;
  state_.sample_shading = options.sample_shading;
  if (options.depth || !options.depth_compare.empty()) state_.depth_format = "depth32float";
  if (!options.depth_compare.empty()) {
    state_.depth_compare = parse_option("--depth-compare", options.depth_compare, parse_compare);
  }
}

void Canvas::add_outputs(const InterfaceVariable& variable) {
  const bool is_array = variable.layout->kind == Layout::Kind::array;
  const Layout& one = is_array ? *variable.layout->element : *variable.layout;
  const std::uint64_t count = is_array ? variable.layout->length : 1;
  if (*variable.location + count > most_outputs) unsupported("the output \"{}\" lies past every target", variable.name);
  outputs_.resize(std::max<std::size_t>(outputs_.size(), *variable.location + count));
  for (std::uint64_t i = 0; i < count; ++i) {
    Output& output = outputs_[*variable.location + i];
    output = {is_array ? fmt::format("{}[{}]", variable.name, i) : variable.name, innermost(one).scalar.kind,
              std::max<std::uint32_t>(output.channels, variable.component + number_count(one))};
  }
}

void Canvas::apply_format(const std::string& option) {
  const std::size_t equals = option.find('=');
  const std::string name = equals == std::string::npos ? "" : option.substr(0, equals);
  const std::string format = format_info(option.substr(equals + 1)).name;
  bool found = name.empty();
  for (std::size_t location = 0; location < outputs_.size(); ++location) {
    if (outputs_[location].channels == 0) continue;
    if (!name.empty() && name != outputs_[location].name && name != fmt::format("@{}", location)) continue;
    state_.targets[location].format = format;
    found = true;
  }
  if (!found) bad_request("--format names \"{}\", but the fragment shader has no such output", name);
}

RenderState Canvas::state_for(const Entry& fragment, Precision usual, const std::vector<std::string>& saves) {
  for (const InterfaceVariable& variable : fragment.outputs) {
    if (variable.location) add_outputs(variable);
  }
  state_.targets.clear();
  for (const Output& output : outputs_) {
    Precision precision = usual;
    for (const std::string& save : saves) {
      const auto [name, file] = split_assignment(save, "--save NAME=FILE");
      if (name != output.name && name != fmt::format("@{}", state_.targets.size())) continue;
      precision = std::max(precision, precision_of(file));
    }
    state_.targets.push_back({output.channels == 0 ? "" : natural_format(output.kind, output.channels, precision),
                              output.kind == ScalarKind::floating ? blend_ : std::nullopt});
  }
  for (const std::string& option : formats_) apply_format(option);
  return state_;
}

PassTargets Canvas::make_targets(const Runtime& runtime, Workspace& workspace) const {
  const auto texture = [&](const std::string& format, std::uint32_t samples) {
    return runtime.texture(
        {.width = width, .height = height, .format = format, .samples = samples, .usage = TextureUsage::target});
  };
  PassTargets targets{.colors = std::vector<ColorAttachment>(outputs_.size()), .width = width, .height = height};
  for (std::size_t location = 0; location < outputs_.size(); ++location) {
    const Output& output = outputs_[location];
    if (output.channels == 0) continue;
    ColorAttachment& color = targets.colors[location];
    color.texture = texture(state_.targets[location].format, state_.samples);
    if (state_.samples != 1) color.resolve = texture(state_.targets[location].format, 1);
    // A shader that writes no alpha would leave the whole picture transparent.
    color.clear = clear_.value_or(ClearColor{0, 0, 0, output.channels < 4 ? 1.0 : 0.0});
    workspace.add_target({output.name, fmt::format("@{}", location)}, color.resolve ? color.resolve : color.texture);
  }
  if (state_.depth_format.empty()) return targets;
  const bool reversed = state_.depth_compare == Compare::greater || state_.depth_compare == Compare::greater_equal;
  targets.depth = {texture(state_.depth_format, state_.samples), reversed ? 0.0F : 1.0F};
  workspace.add_target({"@depth"}, targets.depth.texture);
  return targets;
}

std::string Canvas::first_name() const {
  const auto first = std::ranges::find_if(outputs_, [](const Output& output) { return output.channels != 0; });
  if (first == outputs_.end()) return "";
  return first->name.empty() ? fmt::format("@{}", first - outputs_.begin()) : first->name;
}

}  // namespace spry::cli
