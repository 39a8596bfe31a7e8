#include "frontend/external.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "spirv/binary.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::frontend {
namespace {

namespace fs = std::filesystem;

/// One run of a compiler, in a folder that is removed afterwards. It reads a copy of the text, which is plain UTF-8
/// whatever the file was, and may not have come from a file at all.
class Compilation {
 public:
  Compilation(const std::string& text, std::string name, std::string_view extension) : name_(std::move(name)) {
    std::string pattern = (fs::temp_directory_path() / "spry-XXXXXX").string();
    if (::mkdtemp(pattern.data()) == nullptr) {
      bad_request("cannot make the folder {}: {}", pattern, std::generic_category().message(errno));
    }
    folder_.path = pattern;
    input_ = (folder_.path / fmt::format("{}{}", fs::path(name_).stem().string(), extension)).string();
    PendingFile(input_, text, false).commit();
  }

  [[nodiscard]] const std::string& input() const { return input_; }
  [[nodiscard]] std::string output() const { return (folder_.path / "output.spv").string(); }

  /// Nothing if the program is not on the path.
  [[nodiscard]] std::optional<spirv::Module> run(std::vector<std::string> command) const {
    const fs::path log = folder_.path / "log.txt";
    const std::optional<int> status = spawn(command, log);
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
  struct Folder {
    fs::path path;

    ~Folder() {
      std::error_code ignored;
      fs::remove_all(path, ignored);
    }
  };

  static std::optional<int> spawn(std::vector<std::string>& command, const fs::path& log) {
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    const int error = ::posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    // EACCES also stands for a folder on the path that may not be searched.
    if (error == ENOENT || error == EACCES || error == ENOTDIR) return std::nullopt;
    if (error != 0) bad_request("cannot start {}: {}", command[0], std::generic_category().message(error));
    int status = 0;
    while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
  }

  std::string name_;
  Folder folder_;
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
