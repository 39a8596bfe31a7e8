#include "cli/render/shadertoy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/data/images.hpp"
#include "cli/data/words.hpp"
#include "cli/options.hpp"

namespace spry::cli {
namespace {

constexpr std::uint32_t channel_count = 4;

/// The user's own options come last, so that they win.
std::string with_channel_options(const std::string& text, const ImageType& type) {
  const std::string data = split_options(text).value;
  const bool flips = type.dimension == ImageDimension::two;
  return data + ",mips,address=repeat" + (flips ? ",flip" : "") + text.substr(data.size());
}

/// What WebGL samples where no texture is bound.
std::string opaque_black(const ImageType& type) {
  const char* image = "[[[0,0,0,1]]]";
  if (type.dimension == ImageDimension::two && !type.arrayed) return image;
  return fmt::format("[{}]", fmt::join(std::vector(type.dimension == ImageDimension::cube ? 6 : 1, image), ","));
}

bool uses_block(const Parameters& parameters, std::string_view block) {
  return std::ranges::any_of(parameters.used(),
                             [&](const Parameter& each) { return each.binding->block_name == block; });
}

bool is_channel(const Binding& binding) { return binding.image && binding.set == 0 && binding.binding < channel_count; }

}  // namespace

bool is_shadertoy(const Parameters& parameters) { return uses_block(parameters, "Shadertoy"); }

void add_shadertoy_defaults(std::vector<std::string>& assignments, const Runtime& runtime, const Parameters& parameters,
                            std::uint32_t width, std::uint32_t height) {
  std::map<std::string, std::string> defaults{{"iResolution", fmt::format("[{},{},1]", width, height)},
                                              {"iTime", "0"},
                                              {"iTimeDelta", fmt::to_string(1.0 / 60)},
                                              {"iFrameRate", "60"},
                                              {"iFrame", "0"},
                                              {"iSampleRate", "44100"},
                                              {"iMouse", "zeros"},
                                              {"iDate", "zeros"},
                                              {"iChannelTime", "zeros"},
                                              {"iChannelResolution", ""}};
  for (const Parameter& used : parameters.used()) {
    if (is_channel(*used.binding)) defaults[used.path] = opaque_black(*used.binding->image) + ",format=rgba8unorm";
  }
  std::vector<std::string> sizes(channel_count, "[0,0,0]");
  for (std::string& assignment : assignments) {
    const auto [name, text] = split_assignment(assignment, "NAME=VALUE");
    const Parameter parameter = parameters.find(name);
    defaults.erase(parameter.path);
    const Binding& binding = *parameter.binding;
    if (!is_channel(binding)) continue;
    assignment = name + "=" + with_channel_options(text, *binding.image);
    if (!uses_block(parameters, "ShadertoyChannels")) continue;
    const Texture texture = make_texture(runtime, ImageRequest::parse(text, name), *binding.image, name);
    sizes[binding.binding] = fmt::format("[{}]", fmt::join(texture.size(), ","));
  }
  for (const auto& [name, text] : defaults) {
    assignments.push_back(name + "=" + (text.empty() ? fmt::format("[{}]", fmt::join(sizes, ",")) : text));
  }
}

}  // namespace spry::cli
