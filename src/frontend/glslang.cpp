#include "frontend/glslang.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <charconv>
#include <list>

#include "frontend/binding_numbers.hpp"
#include "frontend/constant_defaults.hpp"
#include "frontend/deep_stack.hpp"
#include "frontend/detect.hpp"
#include "frontend/glslang_log.hpp"
#include "frontend/includes.hpp"
#include "frontend/shadertoy.hpp"
#include "frontend/source_limits.hpp"
#include "spirv/binary.hpp"
#include "spirv/recent.hpp"
#include "support/disk_cache.hpp"
#include "support/error.hpp"

namespace spry::frontend {
namespace {

using spirv::Environment;

constexpr std::size_t npos = std::string::npos;

constexpr std::pair<Stage, EShLanguage> glslang_stages[] = {
    {Stage::vertex, EShLangVertex},
    {Stage::tessellation_control, EShLangTessControl},
    {Stage::tessellation_evaluation, EShLangTessEvaluation},
    {Stage::geometry, EShLangGeometry},
    {Stage::fragment, EShLangFragment},
    {Stage::compute, EShLangCompute},
    {Stage::task, EShLangTask},
    {Stage::mesh, EShLangMesh},
    {Stage::ray_generation, EShLangRayGen},
    {Stage::intersection, EShLangIntersect},
    {Stage::any_hit, EShLangAnyHit},
    {Stage::closest_hit, EShLangClosestHit},
    {Stage::miss, EShLangMiss},
    {Stage::callable, EShLangCallable},
};

/// Everything but the included files that a compilation depends on.
struct Job {
  std::string text;
  const std::string& name;
  const Environment& target;
  EShLanguage stage = EShLangCompute;
  std::string preamble;
  bool is_shadertoy = false;
  bool may_wrap_uniforms = false;  // OpenGL's loose uniforms go into a block, unless Vulkan's rules were asked for.
  bool wraps_uniforms = false;
  ConstantDefaults defaults{};
};

/// glslang is built without exceptions, so none may pass through it.
class Includer : public glslang::TShader::Includer {
 public:
  Includer(Includes& includes, const ConstantDefaults& defaults) : includes_(includes), defaults_(defaults) {
    includes.restart();
  }

  IncludeResult* includeSystem(const char* name, const char* includer, std::size_t depth) override {
    if (failure_) return nullptr;
    try {
      require_within_limits(includer, depth);
      std::optional<Includes::File> file = includes_.find(name, includer);
      if (!file) return nullptr;
      bytes_ += file->text.size();
      file->text = with_literal_defaults(file->text, defaults_);
      const Includes::File& kept = files_.emplace_back(std::move(*file));
      return &results_.emplace_back(kept.path, kept.text.data(), kept.text.size(), nullptr);
    } catch (...) {
      failure_ = std::current_exception();
      return nullptr;
    }
  }

  void releaseInclude(IncludeResult* /*result*/) override {}

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  [[nodiscard]] const std::list<Includes::File>& files() const { return files_; }

 private:
  void require_within_limits(const char* includer, std::size_t depth) const {
    constexpr std::size_t most_files = 10'000;
    constexpr std::size_t most_bytes = std::size_t{256} << 20;
    if (depth > deepest_includes) {
      bad_program("{}: includes are nested deeper than {}; does it include itself?", includer, deepest_includes);
    }
    if (files_.size() == most_files) bad_request("{}: more than {} files are included", includer, most_files);
    if (bytes_ > most_bytes) bad_request("{}: more than {} MiB of text are included", includer, most_bytes >> 20);
  }

  Includes& includes_;
  const ConstantDefaults& defaults_;
  std::size_t bytes_ = 0;
  std::list<Includes::File> files_;
  std::list<IncludeResult> results_;
  std::exception_ptr failure_;
};

void set_target(glslang::TShader& shader, const Job& job) {
  constexpr int dialect_version = 100;
  const bool opengl = job.target.api == Environment::Api::opengl;
  const glslang::EShClient client = opengl ? glslang::EShClientOpenGL : glslang::EShClientVulkan;
  // For SPIR-V alone, the oldest Vulkan that takes it.
  constexpr std::uint32_t vulkan_minor_by_spirv_minor[] = {0, 1, 1, 1, 2, 2, 3};
  const std::uint32_t minor = job.target.api == Environment::Api::vulkan
                                  ? job.target.api_version % 10
                                  : vulkan_minor_by_spirv_minor[job.target.spirv_version >> 8 & 0xFF];
  const auto vulkan = static_cast<glslang::EShTargetClientVersion>(glslang::EShTargetVulkan_1_0 | minor << 12);
  shader.setEnvInput(glslang::EShSourceGlsl, job.stage, client, dialect_version);
  shader.setEnvClient(client, opengl ? glslang::EShTargetOpenGL_450 : vulkan);
  shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(job.target.spirv_version));
}

std::vector<std::uint32_t> link_and_translate(glslang::TShader& shader, EShMessages messages, const Job& job,
                                              const Includer& includer) {
  glslang::TProgram program;
  program.addShader(&shader);
  const bool linked = program.link(messages) && program.mapIO();
  if (!linked) refuse_with_log(program.getInfoLog(), job.name, job.text, includer.files());
  glslang::SpvOptions options;
  options.generateDebugInfo = true;
  options.disableOptimizer = true;
  spv::SpvBuildLogger logger;
  std::vector<std::uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(job.stage), words, &logger, &options);
  if (const std::string log = logger.getAllMessages();
      log.find("error: ") != npos || log.find("Missing func") != npos) {
    unsupported("{}: glslang cannot translate this: {}", job.name, log.substr(0, log.find('\n')));
  }
  return words;
}

/// Nothing if the source leaves out binding numbers and `number_bindings` is false.
std::optional<std::vector<std::uint32_t>> run_glslang(const Job& job, Includes& includes, bool number_bindings) {
  constexpr int default_version = 450;
  [[maybe_unused]] static const bool initialised = glslang::InitializeProcess();
  unsigned flags = EShMsgSpvRules | EShMsgDebugInfo;
  if (job.target.api != Environment::Api::opengl) flags |= EShMsgVulkanRules;
  const auto messages = static_cast<EShMessages>(flags);

  glslang::TShader shader(job.stage);
  const char* text = job.text.c_str();
  const char* name = job.name.c_str();
  shader.setStringsWithLengthsAndNames(&text, nullptr, &name, 1);
  shader.setPreamble(job.preamble.c_str());
  shader.setAutoMapBindings(number_bindings);
  shader.setAutoMapLocations(true);
  set_target(shader, job);
  if (job.wraps_uniforms) shader.setEnvInputVulkanRulesRelaxed();
  Includer includer(includes, job.defaults);
  const bool parsed = shader.parse(GetDefaultResources(), default_version, false, messages, includer);
  includer.rethrow();
  if (!parsed) {
    const std::string_view log = shader.getInfoLog();
    const bool has_loose_uniforms = job.may_wrap_uniforms && log.find("uniforms outside a block") != npos;
    if (!number_bindings && (has_loose_uniforms || log.find("layout(binding=X)") != npos)) return std::nullopt;
    if (!has_loose_uniforms || job.wraps_uniforms) refuse_with_log(log, job.name, job.text, includer.files());
    Job wrapping = job;
    wrapping.wraps_uniforms = true;
    return run_glslang(wrapping, includes, true);
  }

  return link_and_translate(shader, messages, job, includer);
}

void require_small_source(const Job& job, const Includes& includes) {
  Expansion source(includes);
  source.add({job.name + " (defines)", job.preamble});
  source.add({job.name, job.text});
  require_quick_to_compile(source);
}

spirv::Module compile(const Job& job, Includes& includes) {
  require_small_source(job, includes);
  // Numbers are handed out only where some are missing, so that the author's own are never moved.
  if (auto words = run_glslang(job, includes, false)) return spirv::read_words(std::move(*words), job.name);
  return separate_bindings(spirv::read_words(*run_glslang(job, includes, true), job.name), false);
}

/// Compiles again where the result shows one of glslang's faults.
spirv::Module compile_around_faults(Job job, Includes& includes) {
  spirv::Module module = compile(job, includes);
  // Cooperative matrices need Vulkan's memory model, which glslang chooses only where a variable holds one.
  const bool lacks_model = module.declares(spirv::recent::capability_cooperative_matrix) &&
                           !module.declares(spv::CapabilityVulkanMemoryModel);
  job.defaults = borrowed_defaults(module);
  if (!lacks_model && job.defaults.empty()) return module;
  if (lacks_model) job.preamble += "#pragma use_vulkan_memory_model\n";
  job.text = with_literal_defaults(job.text, job.defaults);
  module = compile(job, includes);
  if (const ConstantDefaults left = borrowed_defaults(module); !left.empty()) {
    unsupported(
        "{}: the default of the constant \"{}\", or of one declared from it, is another specialisation constant, "
        "which cannot be mended inside a macro; give it a number",
        job.name, left.begin()->first);
  }
  return module;
}

Job plan(const std::string& text, const std::string& name, const Environment& target, const LoadOptions& options) {
  if (target.api == Environment::Api::opencl) {
    bad_request("{} is a shader, which cannot be compiled for {}", name, target.name);
  }
  Job job{text, name, target};
  const Stage stage = options.stage ? *options.stage : detect_glsl_stage(text, name);
  const auto* found = std::ranges::find(glslang_stages, stage, &std::pair<Stage, EShLanguage>::first);
  if (found == std::end(glslang_stages)) bad_request("{}: GLSL has no such stage", name);
  job.stage = found->second;
  job.may_wrap_uniforms = options.target.empty() && options.environment.empty();
  job.preamble = "#extension GL_GOOGLE_include_directive : enable\n";
  for (const auto& [macro, value] : options.defines) job.preamble += fmt::format("#define {} {}\n", macro, value);
  if (is_shadertoy(text)) {
    job.is_shadertoy = true;
    job.stage = EShLangFragment;
    job.preamble += shadertoy_preamble(text);
    job.text += shadertoy_ending;
  }
  return job;
}

std::string cache_key(const Job& job, const LoadOptions& options) {
  std::string key =
      fmt::format("glslang {} {} {}", job.may_wrap_uniforms, job.target.name, static_cast<int>(job.stage));
  for (const std::string* field : {&job.name, &job.preamble, &job.text}) key.append(1, '\0').append(*field);
  for (const auto& folder : options.include_folders) key.append(1, '\0').append(folder.string());
  return key;
}

}  // namespace

spirv::Module compile_with_glslang(const std::string& text, const std::string& name, const Environment& target,
                                   const LoadOptions& options) {
  const Job job = plan(text, name, target, options);
  const DiskCache cache;
  const std::string key = cache_key(job, options);
  // An entry is the length of the record of includes, a space, that record, and the module.
  if (const std::optional<std::string> entry = cache.find(key)) {
    std::size_t length = 0;
    std::from_chars(entry->data(), entry->data() + entry->size(), length);
    const std::string_view rest = std::string_view(*entry).substr(entry->find(' ') + 1);
    if (Includes::unchanged(rest.substr(0, length))) return spirv::read_binary(rest.substr(length), name);
  }
  Includes includes(options.include_folders);
  std::optional<spirv::Module> module;
  on_deep_stack([&] { module = compile_around_faults(job, includes); });
  if (job.is_shadertoy) module = with_variables_zeroed(*module);
  const std::string record = includes.record();
  const std::string_view bytes(reinterpret_cast<const char*>(module->words().data()),
                               module->words().size() * sizeof(std::uint32_t));
  cache.store(key, fmt::format("{} {}{}", record.size(), record, bytes));
  return std::move(*module);
}

}  // namespace spry::frontend
