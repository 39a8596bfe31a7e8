#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <ranges>
#include <system_error>

#include "support/error.hpp"

namespace spry {
namespace {

namespace fs = std::filesystem;

bool is_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  for (const auto part : std::views::split(std::string_view(path != nullptr ? path : "/bin:/usr/bin"), ':')) {
    if (::access((fs::path(std::string(part.begin(), part.end())) / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string pattern = ((error ? fs::path("/tmp") : parent) / "spry-XXXXXX").string();
  if (::mkdtemp(pattern.data()) == nullptr) {
    bad_request("cannot make the folder {}: {}", pattern, std::generic_category().message(errno));
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::optional<int> run_program(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!log.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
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

std::vector<std::string> find_clangs() {
  constexpr int tested = 22;
  constexpr int newest = 30;
  constexpr int oldest = 14;
  if (const char* chosen = std::getenv("SPRY_CLANG"); chosen != nullptr && *chosen != '\0') return {chosen};
  std::vector<std::string> names;
  for (int version = tested; version <= newest; ++version) names.push_back(fmt::format("clang-{}", version));
  names.emplace_back("clang");
  for (int version = tested - 1; version >= oldest; --version) names.push_back(fmt::format("clang-{}", version));
  std::erase_if(names, [](const std::string& name) { return !is_on_path(name); });
  return names;
}

}  // namespace spry
