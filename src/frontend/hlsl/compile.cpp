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

/// Legalising removes variables, so a trace does without it where it can.
spirv::Module finished(const Unit& u, spirv::Module module, bool is_traced) {
  const std::optional<Location>& risk = u.first_interpolation ? u.first_interpolation : u.first_copied_object;
  if (!is_traced || risk) module = legalise(module);
  module = with_depth_textures(module);
  if (!risk) return module;
  const std::string fault = spirv::fault_after_change(module);
  if (fault.find("Interpolant") != std::string::npos) {
    refuse_at(ErrorKind::unsupported, *risk, "EvaluateAttribute takes a whole input of the pixel shader, unchanged");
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
  Preprocessed source = preprocess({job.name, job.text}, job.options.defines, includes);
  Unit u;
  u.stage = job.stage;
  // From 1.4 on an entry must list every variable, which nothing here gains by.
  u.version = std::min(job.target.spirv_version, spirv::version_word(1, 3));
  u.at = {&source.files.front(), 1};
  note_words(u, source.tokens);
  const SyntaxTree tree = parse(std::move(source.tokens));
  std::set<std::string_view> embedded{source.files[1].name};
  for (const SourceFile& file : source.files) {
    if (!file.text.empty() && embedded.insert(file.name).second) u.code.add_source(file.name, file.text);
  }
  return finished(u, spirv::read_words(compile_entry(u, tree, job.entry), job.name), job.options.trace.has_value());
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
