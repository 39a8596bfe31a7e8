#include "frontend/detect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <span>
#include <vector>

#include "frontend/words.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::frontend {
namespace {

using SourceWords = std::span<const std::string_view>;

constexpr std::pair<std::string_view, Language> language_extensions[] = {
    {".spvasm", Language::assembly}, {".spvas", Language::assembly}, {".glsl", Language::glsl},
    {".essl", Language::glsl},       {".hlsl", Language::hlsl},      {".fx", Language::hlsl},
    {".slang", Language::slang},     {".wgsl", Language::wgsl},      {".metal", Language::msl},
    {".msl", Language::msl},         {".cl", Language::opencl},      {".ocl", Language::opencl}};

/// As extensions, `#pragma shader_stage` and HLSL's `[shader]` spell them.
constexpr std::pair<std::string_view, Stage> stage_words[] = {
    {"comp", Stage::compute},
    {"cs", Stage::compute},
    {"compute", Stage::compute},
    {"vert", Stage::vertex},
    {"vs", Stage::vertex},
    {"vertex", Stage::vertex},
    {"frag", Stage::fragment},
    {"fs", Stage::fragment},
    {"ps", Stage::fragment},
    {"fragment", Stage::fragment},
    {"pixel", Stage::fragment},
    {"geom", Stage::geometry},
    {"gs", Stage::geometry},
    {"geometry", Stage::geometry},
    {"tesc", Stage::tessellation_control},
    {"tesscontrol", Stage::tessellation_control},
    {"hull", Stage::tessellation_control},
    {"tese", Stage::tessellation_evaluation},
    {"tesseval", Stage::tessellation_evaluation},
    {"domain", Stage::tessellation_evaluation},
    {"task", Stage::task},
    {"amplification", Stage::task},
    {"mesh", Stage::mesh},
    {"rgen", Stage::ray_generation},
    {"rint", Stage::intersection},
    {"rahit", Stage::any_hit},
    {"rchit", Stage::closest_hit},
    {"rmiss", Stage::miss},
    {"rcall", Stage::callable},
};

template <class Value, std::size_t Count>
std::optional<Value> look_up(const std::pair<std::string_view, Value> (&table)[Count], std::string_view key) {
  const auto found = std::ranges::find(table, key, &std::pair<std::string_view, Value>::first);
  return found == std::end(table) ? std::nullopt : std::optional(found->second);
}

/// HLSL's semantics and attributes are the same in any case.
bool has_word_starting(SourceWords words, std::string_view start) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::any_of(words, [&](std::string_view word) {
    return std::ranges::equal(word.substr(0, start.size()), start, {}, lower, lower);
  });
}

/// The words after the first place where a sequence occurs, or none.
SourceWords after(SourceWords words, std::initializer_list<std::string_view> sequence) {
  return {std::ranges::search(words, sequence).end(), words.end()};
}

SourceWords until(SourceWords words, std::string_view end) { return {words.begin(), std::ranges::find(words, end)}; }

/// From `blur.comp`, or `blur.comp.hlsl`.
std::optional<Stage> stage_by_name(const std::filesystem::path& name) {
  for (const std::string& extension : {extension_of(name), extension_of(name.stem())}) {
    if (extension.empty()) continue;
    if (const std::optional<Stage> stage = look_up(stage_words, std::string_view(extension).substr(1))) return stage;
  }
  return std::nullopt;
}

/// A function at the top level of an HLSL source.
struct Function {
  std::string_view name;
  std::string_view returns;
  SourceWords head;  // From its attributes up to its body.
};

std::vector<Function> functions_of(SourceWords words) {
  std::vector<Function> functions;
  std::size_t start = 0;
  std::size_t name = 0;
  int depth = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (depth == 0 && word == "(" && i >= start + 2 && words[i - 2] != ":") name = i - 1;
    if (depth == 0 && word == "{" && name > start) {
      functions.push_back({words[name], words[name - 1], words.subspan(start, i - start)});
    }
    if (word == "(" || word == "[" || word == "{") ++depth;
    if (word == ")" || word == "]" || word == "}") --depth;
    if (depth == 0 && (word == ";" || word == "}")) start = i + 1;
  }
  return functions;
}

}  // namespace

Language detect_language(std::string_view text, const std::string& name) {
  const std::string extension = extension_of(name);
  if (extension == ".cu") unsupported("{0} is a CUDA program; build it with `spry cc {0} -o PROGRAM`", name);
  if (const std::optional<Language> language = look_up(language_extensions, extension)) return *language;
  const std::vector<std::string_view> words = words_of(text);
  if (words.empty()) return Language::glsl;
  if (words[0] == ";" || words[0] == "%" || words[0] == "OpCapability") return Language::assembly;
  if (extension == ".spv") bad_program("{} is not a SPIR-V module: it does not start with the magic number", name);
  if (!after(words, {"#", "version"}).empty()) return Language::glsl;
  if (std::ranges::count(words, "__kernel") != 0 || !after(words, {"kernel", "void"}).empty()) return Language::opencl;
  if (has_word_starting(words, "numthreads") || has_word_starting(words, "SV_")) return Language::hlsl;
  return std::ranges::count(words, "@") != 0 && std::ranges::count(words, "fn") != 0 ? Language::wgsl : Language::glsl;
}

bool is_shadertoy(std::string_view text) {
  if (text.find("mainImage") == std::string_view::npos) return false;
  const std::vector<std::string_view> words = words_of(text);
  return !after(words, {"mainImage", "("}).empty() && after(words, {"void", "main", "("}).empty();
}

Stage detect_glsl_stage(std::string_view text, const std::string& name) {
  if (const std::optional<Stage> stage = stage_by_name(name)) return *stage;
  const std::vector<std::string_view> words = words_of(text);
  if (const SourceWords rest = after(words, {"pragma", "shader_stage", "("}); !rest.empty()) {
    if (const std::optional<Stage> stage = look_up(stage_words, rest[0])) return *stage;
  }
  constexpr std::pair<std::string_view, Stage> signs[] = {{"SetMeshOutputsEXT", Stage::mesh},
                                                          {"EmitMeshTasksEXT", Stage::task},
                                                          {"local_size_", Stage::compute},
                                                          {"EmitVertex", Stage::geometry},
                                                          {"gl_TessCoord", Stage::tessellation_evaluation},
                                                          {"gl_InvocationID", Stage::tessellation_control},
                                                          {"gl_Position", Stage::vertex},
                                                          {"gl_Frag", Stage::fragment}};
  for (const auto& [sign, stage] : signs) {
    if (has_word_starting(words, sign)) return stage;
  }
  const bool has_stage_variables = !after(words, {"(", "location", "="}).empty() || !after(words, {";", "out"}).empty();
  return has_stage_variables ? Stage::fragment : Stage::compute;
}

std::string detect_hlsl_entry(std::string_view text, const std::string& name) {
  const std::vector<std::string_view> words = words_of(text);
  std::vector<std::string_view> marked;
  for (const Function& function : functions_of(words)) {
    if (function.name == "main") return "main";
    if (has_word_starting(function.head, "numthreads") || has_word_starting(function.head, "SV_") ||
        !after(function.head, {"[", "shader"}).empty()) {
      marked.push_back(function.name);
    }
  }
  if (marked.size() > 1) {
    bad_request("{} has several entries; choose one with --entry: {}", name, fmt::join(marked, ", "));
  }
  return std::string(marked.empty() ? "main" : marked[0]);
}

Stage detect_hlsl_stage(std::string_view text, const std::string& name, const std::string& entry) {
  if (const std::optional<Stage> stage = stage_by_name(name)) return *stage;
  const std::vector<std::string_view> words = words_of(text);
  const std::vector<Function> functions = functions_of(words);
  const auto function = std::ranges::find(functions, entry, &Function::name);
  if (function == functions.end()) return Stage::compute;
  if (const SourceWords rest = after(function->head, {"shader", "(", "\""}); !rest.empty()) {
    if (const std::optional<Stage> stage = look_up(stage_words, rest[0])) return *stage;
  }
  if (has_word_starting(function->head, "numthreads")) {
    return has_word_starting(function->head, "outputtopology") ? Stage::mesh : Stage::compute;
  }
  if (has_word_starting(function->head, "maxvertexcount")) return Stage::geometry;
  if (has_word_starting(function->head, "outputcontrolpoints")) return Stage::tessellation_control;
  if (!after(function->head, {"[", "domain"}).empty()) return Stage::tessellation_evaluation;
  const SourceWords returned = until(after(words, {"struct", function->returns}), "}");
  for (const SourceWords place : {function->head, returned}) {
    if (has_word_starting(place, "SV_Target") || has_word_starting(place, "SV_Depth")) return Stage::fragment;
  }
  const bool places = has_word_starting(function->head, "SV_Position") || has_word_starting(returned, "SV_Position");
  return places ? Stage::vertex : Stage::compute;
}

}  // namespace spry::frontend
