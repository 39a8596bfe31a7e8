#include "frontend/hlsl/compile.hpp"

#include "frontend/deep_stack.hpp"
#include "frontend/detect.hpp"
#include "frontend/hlsl/dxc.hpp"
#include "frontend/hlsl/entry.hpp"
#include "frontend/hlsl/legalise.hpp"
#include "frontend/hlsl/parser.hpp"
#include "frontend/hlsl/preprocessor.hpp"
#include "frontend/source_limits.hpp"
#include "spirv/binary.hpp"
#include "spirv/validate.hpp"
#include "support/error.hpp"

namespace spry::frontend::hlsl {
namespace {

void note_words(Unit& u, const std::vector<Token>& tokens) {
  for (const Token& token : tokens) {
    u.has_16_bit_types |= is_16_bit_type(token.text);
    u.is_precise |= token.text == "precise";
    u.has_counters |= token.text == "IncrementCounter" || token.text == "DecrementCounter";
  }
}

/// Those by which a source asks dxc what it is compiled for.
std::map<std::string, std::string> with_target_macros(const Job& job) {
  constexpr std::pair<Stage, std::string_view> stages[] = {{Stage::fragment, "PIXEL"},
                                                           {Stage::vertex, "VERTEX"},
                                                           {Stage::geometry, "GEOMETRY"},
                                                           {Stage::tessellation_control, "HULL"},
                                                           {Stage::tessellation_evaluation, "DOMAIN"},
                                                           {Stage::compute, "COMPUTE"}};
  std::map<std::string, std::string> macros = job.options.defines;
  macros.insert({{"__SHADER_TARGET_MAJOR", "6"},
                 {"__SHADER_TARGET_MINOR", "0"},
                 {"__SHADER_STAGE_LIBRARY", "6"},
                 {"__SHADER_STAGE_MESH", "13"},
                 {"__SHADER_STAGE_AMPLIFICATION", "14"}});
  for (std::size_t i = 0; i < std::size(stages); ++i) {
    macros.emplace(fmt::format("__SHADER_STAGE_{}", stages[i].second), std::to_string(i));
    if (stages[i].first == job.stage) macros.emplace("__SHADER_TARGET_STAGE", std::to_string(i));
  }
  return macros;
}

/// Legalising removes the variables that findings and traces name, so those do without it where they can.
spirv::Module finished(const Unit& u, spirv::Module module, const LoadOptions& options) {
  const bool needs_legalising = u.first_interpolation || u.first_copied_object || u.first_varying_offset;
  if (needs_legalising || !(options.check || options.trace || options.find_nan)) module = legalise(module);
  if (!u.is_precise) module = with_contraction_allowed(module);
  module = with_depth_textures(module);
  if (!needs_legalising) return module;
  const std::string fault = spirv::fault_after_change(module);
  if (u.first_interpolation && fault.find("Interpolant") != std::string::npos) {
    refuse_at(ErrorKind::unsupported, *u.first_interpolation,
              "EvaluateAttribute takes a whole input of the pixel shader, unchanged");
  }
  if (u.first_varying_offset && fault.find("Offset can only") != std::string::npos) {
    fail(*u.first_varying_offset, "a sample's offset must be a constant; put [unroll] on a loop that gives it");
  }
  if (u.first_copied_object && (!fault.empty() || chooses_resources(module))) {
    refuse_at(ErrorKind::unsupported, *u.first_copied_object,
              "from here on a resource is held in a variable, and which one it is can only be told while running; use "
              "each resource in a branch of its own, or index an array of them");
  }
  return module;
}

spirv::Module compile_here(const Job& job) {
  if (job.stage > Stage::compute) unsupported("{}: mesh and ray tracing stages need dxc on the path", job.name);
  Includes includes(job.options.include_folders);
  const Preprocessed source = preprocess({job.name, job.text}, with_target_macros(job), includes);
  const SyntaxTree tree = parse(source.tokens);
  // As with dxc, a source means what HLSL 2021 says unless that refuses it.
  for (bool skips_effects = true;; skips_effects = false) {
    Unit u;
    u.skips_effects = skips_effects;
    u.stage = job.stage;
    // From 1.4 on an entry must list every variable, which nothing here gains by.
    u.version = std::min(job.target.spirv_version, spirv::version_word(1, 3));
    u.at = {&source.files.front(), 1};
    note_words(u, source.tokens);
    std::set<std::string_view> embedded{source.files[1].name};
    for (const SourceFile& file : source.files) {
      if (!file.text.empty() && embedded.insert(file.name).second) u.code.add_source(file.name, file.text);
    }
    std::vector<std::uint32_t> words = compile_entry(u, tree, job.entry);
    if (!u.needs_2018 || !u.has_skipped_effects)
      return finished(u, spirv::read_words(std::move(words), job.name), job.options);
  }
}

}  // namespace

spirv::Module compile(const std::string& text, const std::string& name, const spirv::Environment& target,
                      const LoadOptions& options) {
  if (target.api == spirv::Environment::Api::opencl) {
    bad_request("{} is a shader, which cannot be compiled for {}", name, target.name);
  }
  const std::string entry = options.entry.empty() ? detect_hlsl_entry(text, name) : options.entry;
  const Stage stage = options.stage ? *options.stage : detect_hlsl_stage(text, name, entry);
  if (stage == Stage::kernel) bad_request("{}: HLSL has no such stage", name);
  std::optional<spirv::Module> module;
  on_deep_stack([&] {
    Expansion measured{Includes(options.include_folders)};
    for (const auto& [macro, value] : options.defines) {
      measured.add({name + " (defines)", fmt::format("#define {} {}\n", macro, value)});
    }
    measured.add({name, text});
    require_quick_to_compile(measured);
    const Job job{text, name, entry, stage, target, options, measured.words()};
    module = compile_with_dxc(job);
    if (!module) module = compile_here(job);
  });
  return std::move(*module);
}

}  // namespace spry::frontend::hlsl
