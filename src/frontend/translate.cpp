#include "frontend/translate.hpp"

#include <fmt/format.h>
#include <spirv_cross_c.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <unordered_set>

#include "frontend/deep_stack.hpp"
#include "frontend/remainders.hpp"
#include "spirv/freeze.hpp"
#include "spirv/inlining.hpp"
#include "spirv/names.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"

namespace spry::frontend {
namespace {

struct Setting {
  spvc_compiler_option option;
  unsigned value;
};

struct Dialect {
  Language language;
  std::string_view name;
  spvc_backend backend;
  std::vector<Setting> settings;
};

Dialect dialect_of(Language language) {
  switch (language) {
    case Language::glsl:
      return {language,
              "GLSL",
              SPVC_BACKEND_GLSL,
              {{SPVC_COMPILER_OPTION_GLSL_VERSION, 460},
               {SPVC_COMPILER_OPTION_GLSL_ES, 0},
               {SPVC_COMPILER_OPTION_GLSL_VULKAN_SEMANTICS, 1}}};
    case Language::essl:
      return {language,
              "GLSL ES",
              SPVC_BACKEND_GLSL,
              {{SPVC_COMPILER_OPTION_GLSL_VERSION, 310},
               {SPVC_COMPILER_OPTION_GLSL_ES, 1},
               {SPVC_COMPILER_OPTION_GLSL_ES_DEFAULT_FLOAT_PRECISION_HIGHP, 1},
               {SPVC_COMPILER_OPTION_GLSL_EMIT_PUSH_CONSTANT_AS_UNIFORM_BUFFER, 1}}};
    case Language::hlsl:
      return {language,
              "HLSL",
              SPVC_BACKEND_HLSL,
              {{SPVC_COMPILER_OPTION_HLSL_SHADER_MODEL, 60},
               {SPVC_COMPILER_OPTION_HLSL_POINT_SIZE_COMPAT, 1},
               {SPVC_COMPILER_OPTION_HLSL_POINT_COORD_COMPAT, 1}}};
    case Language::msl:
      return {language, "MSL", SPVC_BACKEND_MSL, {{SPVC_COMPILER_OPTION_MSL_VERSION, SPVC_MAKE_MSL_VERSION(2, 4, 0)}}};
    default: bad_request("a module can be translated only to GLSL, GLSL ES, HLSL or MSL");
  }
}

/// SPIRV-Cross compares structs that share a name, and never returns if they lead to a recursive buffer reference.
spirv::Module without_twin_names(const spirv::Module& module) {
  std::unordered_set<spirv::Id> referring;
  std::unordered_set<spirv::Id> twins;
  std::unordered_set<std::string_view> names;
  for (const spirv::Instruction& type : module.instructions()) {
    if (type.opcode == spv::OpTypeForwardPointer) referring.insert(type.operand(0));
    if (type.opcode < spv::OpTypeArray || type.opcode > spv::OpTypePointer) continue;
    const auto parts = type.operands_from(type.opcode == spv::OpTypePointer ? 1 : 0);
    if (std::ranges::none_of(parts, [&](spirv::Id part) { return referring.contains(part); })) continue;
    referring.insert(type.result);
    if (!names.insert(module.name_of(type.result)).second) twins.insert(type.result);
  }
  spirv::Writer writer(module);
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (instruction.opcode != spv::OpName || !twins.contains(instruction.operand(0))) writer.copy(instruction);
  }
  return writer.finish();
}

class Translator {
 public:
  Translator(const spirv::Module& module, Language language) : module_(module), dialect_(dialect_of(language)) {
    spvc_context context = nullptr;
    if (spvc_context_create(&context) != SPVC_SUCCESS) throw std::bad_alloc();
    context_.reset(context);
    spvc_parsed_ir parsed = nullptr;
    check(spvc_context_parse_spirv(context, module.words().data(), module.words().size(), &parsed));
    check(
        spvc_context_create_compiler(context, dialect_.backend, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler_));
  }

  std::string run(const std::string& entry) {
    choose_entry(entry);
    spvc_compiler_options options = nullptr;
    check(spvc_compiler_create_compiler_options(compiler_, &options));
    for (const Setting& each : dialect_.settings)
      check(spvc_compiler_options_set_uint(options, each.option, each.value));
    check(spvc_compiler_install_compiler_options(compiler_, options));
    if (dialect_.language == Language::essl) fit_bindings_to_opengl();
    if (dialect_.language == Language::glsl && module_.declares(spv::CapabilityInt64Atomics)) {
      check(spvc_compiler_require_extension(compiler_, "GL_EXT_shader_atomic_int64"));
    }
    // HLSL has no such built-in, so it becomes a constant buffer.
    if (dialect_.language == Language::hlsl) spvc_compiler_hlsl_remap_num_workgroups_builtin(compiler_);
    const char* source = nullptr;
    check(spvc_compiler_compile(compiler_, &source));
    require_nothing_left_out(source);
    return source;
  }

 private:
  void check(spvc_result result) const {
    if (result == SPVC_SUCCESS) return;
    refuse(spvc_context_get_last_error_string(context_.get()));
  }

  /// SPIRV-Cross can be older than the module, and then fails in words that name nothing in it.
  [[noreturn]] void refuse(std::string_view reason) const {
    std::vector<std::string_view> extensions;
    for (const spirv::Instruction& instruction : module_.instructions()) {
      if (instruction.opcode == spv::OpExtension) extensions.push_back(instruction.string(0));
    }
    unsupported("{} cannot be translated to {}: {}{}", module_.name(), dialect_.name, reason,
                extensions.empty() ? "" : fmt::format(" (it uses {})", fmt::join(extensions, ", ")));
  }

  /// SPIRV-Cross leaves a comment in place of an instruction that it does not know.
  void require_nothing_left_out(std::string_view source) const {
    constexpr std::string_view comment = "// unimplemented op ";
    const std::size_t at = source.find(comment);
    if (at == std::string_view::npos) return;
    std::uint32_t opcode = 0;
    std::from_chars(source.data() + at + comment.size(), source.data() + source.size(), opcode);
    refuse(fmt::format("SPIRV-Cross does not know {}", spirv::name_of(static_cast<spv::Op>(opcode))));
  }

  void choose_entry(const std::string& wanted) {
    const spvc_entry_point* first = nullptr;
    std::size_t count = 0;
    check(spvc_compiler_get_entry_points(compiler_, &first, &count));
    std::vector<std::string_view> names;
    for (const spvc_entry_point& entry : std::span(first, count)) {
      names.emplace_back(entry.name);
      if (wanted.empty() ? count != 1 : wanted != entry.name) continue;
      if (entry.execution_model == SpvExecutionModelKernel) {
        unsupported("{} is an OpenCL-style kernel; only shaders can be translated", module_.name());
      }
      return check(spvc_compiler_set_entry_point(compiler_, entry.name, entry.execution_model));
    }
    std::ranges::sort(names);
    bad_request("{} has {}; choose one with --entry: {}", module_.name(),
                wanted.empty() ? "several entries" : fmt::format("no entry \"{}\"", wanted), fmt::join(names, ", "));
  }

  /// OpenGL has neither separate samplers nor descriptor sets.
  void fit_bindings_to_opengl() {
    std::vector<spirv::Id> resources;
    bool has_sets = false;
    for (const spirv::Instruction& instruction : module_.instructions()) {
      if (!module_.decoration(instruction.result, spv::DecorationBinding)) continue;
      resources.push_back(instruction.result);
      has_sets |= module_.literal(instruction.result, spv::DecorationDescriptorSet).value_or(0) != 0;
    }
    std::ranges::sort(resources, {}, [&](spirv::Id id) {
      return std::tuple(module_.literal(id, spv::DecorationDescriptorSet), module_.literal(id, spv::DecorationBinding),
                        id);
    });
    for (unsigned i = 0; has_sets && i < resources.size(); ++i) {
      spvc_compiler_set_decoration(compiler_, resources[i], SpvDecorationBinding, i);
    }

    spvc_variable_id dummy_sampler = 0;
    check(spvc_compiler_build_dummy_sampler_for_combined_images(compiler_, &dummy_sampler));
    check(spvc_compiler_build_combined_image_samplers(compiler_));
    const spvc_combined_image_sampler* first = nullptr;
    std::size_t count = 0;
    check(spvc_compiler_get_combined_image_samplers(compiler_, &first, &count));
    for (const spvc_combined_image_sampler& pair : std::span(first, count)) {
      const std::string name = fmt::format("{}_{}", module_.name_of(pair.image_id), module_.name_of(pair.sampler_id));
      if (name != "_") spvc_compiler_set_name(compiler_, pair.combined_id, name.c_str());
    }
  }

  const spirv::Module& module_;
  Dialect dialect_;
  std::unique_ptr<spvc_context_s, decltype(&spvc_context_destroy)> context_{nullptr, spvc_context_destroy};
  spvc_compiler compiler_ = nullptr;
};

}  // namespace

std::string translate(const spirv::Module& module, Language language, const std::string& entry) {
  if (language == Language::essl && module.declares(spv::CapabilityInt64)) {
    unsupported("{} cannot be translated to GLSL ES, which has no 64-bit integers", module.name());
  }
  // SPIRV-Cross would take a bfloat16 for a half.
  for (const spirv::Instruction& type : module.instructions()) {
    if (type.opcode != spv::OpTypeFloat || type.operands.size() == 1) continue;
    unsupported("{} cannot be translated, since it has bfloat16, float8 or microscaling floats", module.name());
  }
  spirv::require_inlinable(module, "translate");
  spirv::Module prepared = with_remainders_spelt_out(without_twin_names(module), language == Language::glsl);
  // For these two, SPIRV-Cross would use a macro for the size and never define it.
  const bool has_macros = language == Language::essl || language == Language::hlsl;
  if (has_macros && std::ranges::any_of(module.instructions(), spirv::is_local_size_id))
    prepared = spirv::freeze(prepared);
  std::string source;
  on_deep_stack([&] { source = Translator(prepared, language).run(entry); });
  return source;
}

}  // namespace spry::frontend
