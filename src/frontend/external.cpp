#include "frontend/external.hpp"

#include "spirv/binary.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace spry::frontend {
namespace {

namespace fs = std::filesystem;

/// One run of a compiler, in a folder that is removed afterwards. It reads a copy of the text, which is plain UTF-8
/// whatever the file was, and may not have come from a file at all.
class Compilation {
 public:
  Compilation(const std::string& text, std::string name, std::string_view extension) : name_(std::move(name)) {
    input_ = (folder_.path() / fmt::format("{}{}", fs::path(name_).stem().string(), extension)).string();
    PendingFile(input_, text, false).commit();
  }

  [[nodiscard]] const std::string& input() const { return input_; }
  [[nodiscard]] std::string output() const { return (folder_.path() / "output.spv").string(); }

  /// Nothing if the program is not on the path.
  [[nodiscard]] std::optional<spirv::Module> run(const std::vector<std::string>& command) const {
    const fs::path log = folder_.path() / "log.txt";
    const std::optional<int> status = run_program(command, log);
    if (!status) return std::nullopt;
    if (*status == 0 && fs::exists(output())) return spirv::read_binary(read_file(output()), name_);
    std::string report = read_file(log);
    for (std::size_t at = report.find(input_); at != std::string::npos; at = report.find(input_, at + name_.size())) {
      report.replace(at, input_.size(), name_);
    }
    report.erase(report.find_last_not_of(" \n") + 1);
    bad_program("{}: {} could not compile it:\n{}", name_, command[0], report);
  }

 private:
  std::string name_;
  TemporaryFolder folder_;
  std::string input_;
};

}  // namespace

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
