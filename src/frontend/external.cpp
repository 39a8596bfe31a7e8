#include "frontend/external.hpp"

#include "frontend/compilation.hpp"
#include "support/error.hpp"

namespace spry::frontend {

namespace fs = std::filesystem;

spirv::Module compile_slang(const std::string& text, const std::string& name, const LoadOptions& options) {
  const Compilation compilation(text, name, ".slang");
  std::vector<std::string> command{"slangc", compilation.input(), "-target", "spirv", "-fvk-use-entrypoint-name"};
  if (!options.entry.empty()) command.insert(command.end(), {"-entry", options.entry});
  command.insert(command.end(), {"-o", compilation.output(), "-I", fs::absolute(name).parent_path().string()});
  for (const fs::path& folder : options.include_folders) command.insert(command.end(), {"-I", folder.string()});
  for (const auto& [macro, value] : options.defines) command.push_back(fmt::format("-D{}={}", macro, value));
  if (std::optional<spirv::Module> module = compilation.run(command)) return std::move(*module);
  unsupported("{} is Slang, which needs slangc on the path; install it from https://shader-slang.org or the Vulkan SDK",
              name);
}

spirv::Module compile_wgsl(const std::string& text, const std::string& name) {
  const Compilation compilation(text, name, ".wgsl");
  // Without -g, naga leaves the names out.
  std::optional<spirv::Module> module = compilation.run({"naga", compilation.input(), compilation.output(), "-g"});
  if (!module) module = compilation.run({"tint", compilation.input(), "--format", "spirv", "-o", compilation.output()});
  if (module) return std::move(*module);
  unsupported("{} is WGSL, which needs naga or tint on the path; install one, as with `cargo install naga-cli`", name);
}

}  // namespace spry::frontend
