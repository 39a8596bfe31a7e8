#include "frontend/slang.hpp"

#include <algorithm>
#include <span>

#include "frontend/compilation.hpp"
#include "frontend/detect.hpp"
#include "frontend/words.hpp"
#include "support/error.hpp"

namespace spry::frontend {
namespace {

constexpr std::pair<Stage, const char*> slang_stages[] = {
    {Stage::vertex, "vertex"},
    {Stage::tessellation_control, "hull"},
    {Stage::tessellation_evaluation, "domain"},
    {Stage::geometry, "geometry"},
    {Stage::fragment, "fragment"},
    {Stage::compute, "compute"},
    {Stage::task, "amplification"},
    {Stage::mesh, "mesh"},
    {Stage::ray_generation, "raygeneration"},
    {Stage::intersection, "intersection"},
    {Stage::any_hit, "anyhit"},
    {Stage::closest_hit, "closesthit"},
    {Stage::miss, "miss"},
    {Stage::callable, "callable"},
};

/// Whether `[shader(...)]` marks the function of this name, or any function if the name is empty.
bool has_shader_attribute(std::span<const std::string_view> words, std::string_view function) {
  bool is_marked = false;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == "[" && words[i + 1] == "shader") is_marked = true;
    if (is_marked && (function.empty() || (words[i] == function && words[i + 1] == "("))) return true;
    if (words[i] == "{") is_marked = false;
  }
  return false;
}

/// slangc finds marked entries itself. For any other it must be told both the name and the stage.
std::vector<std::string> entry_options(const std::string& text, const std::string& name, const LoadOptions& options) {
  const std::vector<std::string_view> words = words_of(text);
  const bool finds_entries = has_shader_attribute(words, "") || std::ranges::count(words, "numthreads") > 1;
  if (options.entry.empty() && finds_entries) return {};
  const std::string entry = options.entry.empty() ? detect_hlsl_entry(text, name) : options.entry;
  if (options.entry.empty() && std::ranges::count(words, entry) == 0) return {};  // They may be in another file.
  if (has_shader_attribute(words, entry)) return {"-entry", entry};
  const Stage stage = options.stage ? *options.stage : detect_hlsl_stage(text, name, entry);
  const auto* found = std::ranges::find(slang_stages, stage, &std::pair<Stage, const char*>::first);
  if (found == std::end(slang_stages)) bad_request("{}: Slang has no such stage", name);
  if (!options.stage && std::ranges::count(words, entry) == 0) return {"-entry", entry};
  return {"-entry", entry, "-stage", found->second};
}

}  // namespace

spirv::Module compile_slang(const std::string& text, const std::string& name, std::uint32_t spirv_version,
                            const LoadOptions& options) {
  const Compilation compilation(text, name, ".slang");
  // Optimising would lose the variables that findings name, and needs a library that not every slangc comes with.
  std::vector<std::string> command{"slangc", compilation.input(),       "-target", "spirv", "-O0",
                                   "-g1",    "-fvk-use-entrypoint-name"};
  command.insert(command.end(), {"-profile", fmt::format("spirv_1_{}", spirv_version >> 8 & 0xFF)});
  std::ranges::copy(entry_options(text, name, options), std::back_inserter(command));
  command.insert(command.end(),
                 {"-o", compilation.output(), "-I", std::filesystem::absolute(name).parent_path().string()});
  for (const auto& folder : options.include_folders) command.insert(command.end(), {"-I", folder.string()});
  for (const auto& [macro, value] : options.defines) command.push_back(fmt::format("-D{}={}", macro, value));
  if (std::optional<spirv::Module> module = compilation.run(command)) return std::move(*module);
  unsupported("{} is Slang, which needs slangc on the path; install it from https://shader-slang.org or the Vulkan SDK",
              name);
}

}  // namespace spry::frontend
