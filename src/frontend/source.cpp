#include "frontend/source.hpp"

#include "frontend/clang.hpp"
#include "frontend/detect.hpp"
#include "frontend/glslang.hpp"
#include "frontend/hlsl/compile.hpp"
#include "frontend/slang.hpp"
#include "spirv/binary.hpp"
#include "spirv/environment.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace spry::frontend {
namespace {

using spirv::Environment;

const Environment& target_of(const LoadOptions& options) {
  if (!options.target.empty()) return spirv::environment_named(options.target);
  const bool told = !options.environment.empty() && options.environment != "universal";
  return spirv::environment_named(told ? options.environment : "vulkan1.2");
}

ReadModule assemble(std::string_view text, const std::string& name, const LoadOptions& options) {
  const std::uint32_t version = target_of(options).spirv_version;
  const bool by_environment = !options.environment.empty() && version < spirv::version_word(1, 4);
  auto [module, listing] =
      spirv::assemble(text, name, options.target.empty() ? 0 : version, by_environment ? version : 0);
  return {std::move(module), std::move(listing)};
}

void require_plain_defines(const LoadOptions& options) {
  for (const auto& [name, value] : options.defines) {
    if (name.empty() || name.find_first_of("\r\n") != std::string::npos ||
        value.find_first_of("\r\n") != std::string::npos) {
      bad_request("a define needs a name, and must fit on one line: \"{}\"", name);
    }
  }
}

}  // namespace

ReadModule read_wgsl(WgslSource source) {
  WgslSource::Compiled compiled = source.compile();
  ReadModule read{.module = std::move(compiled.module), .incomplete = std::move(compiled.incomplete)};
  if (source.has_overrides()) read.wgsl = std::make_shared<const WgslSource>(std::move(source));
  return read;
}

ReadModule read_module(std::string_view bytes, const std::string& name, const LoadOptions& options) {
  const Environment& target = target_of(options);
  if (spirv::is_binary(bytes)) return {spirv::read_binary(bytes, name)};
  const std::string text = decode_text(bytes, name);
  if (text.find_first_not_of(" \t\n") == std::string::npos) bad_program("{} is empty", name);
  if (text.find('\0') != std::string::npos) {
    bad_program("{} is neither a SPIR-V module, which starts with the magic number, nor text", name);
  }
  require_plain_defines(options);
  if (!options.language && extension_of(name) == ".ll") return {compile_llvm(text, name)};
  switch (options.language ? *options.language : detect_language(text, name)) {
    case Language::assembly: return assemble(text, name, options);
    case Language::opencl: return {compile_opencl(text, name, target, options)};
    case Language::slang: return {compile_slang(text, name, target.spirv_version, options)};
    case Language::wgsl: return read_wgsl({text, name, options.entry, target.spirv_version});
    case Language::msl: unsupported("{} is MSL, which spry writes but cannot read", name);
    case Language::hlsl: return {hlsl::compile(text, name, target, options)};
    default: return {compile_with_glslang(text, name, target, options)};
  }
}

}  // namespace spry::frontend
