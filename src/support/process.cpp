#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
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

/// As `posix_spawn` takes them.
std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// A compiler that is interrupted does not remove its intermediate files, so they go beside its log.
std::vector<std::string> environment_for(const fs::path& log) {
  std::vector<std::string> variables;
  if (!log.empty()) variables.push_back("TMPDIR=" + fs::absolute(log).parent_path().string());
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (log.empty() || !std::string_view(*variable).starts_with("TMPDIR=")) variables.emplace_back(*variable);
  }
  return variables;
}

int wait_for_child(pid_t child) {
  constexpr int milliseconds_between_looks = 20;
  pollfd end{.fd = static_cast<int>(::syscall(SYS_pidfd_open, child, 0)), .events = POLLIN};
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    if (DeferredInterrupts::any_pending()) ::kill(child, SIGKILL);
    ::poll(&end, 1, milliseconds_between_looks);
  }
  if (end.fd >= 0) ::close(end.fd);
  return status;
}

}  // namespace

bool is_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  for (const auto part : std::views::split(std::string_view(path != nullptr ? path : "/bin:/usr/bin"), ':')) {
    if (::access((fs::path(std::string(part.begin(), part.end())) / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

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
  std::vector<std::string> environment = environment_for(log);
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> variables = pointers_to(environment);
  const sigset_t mask = DeferredInterrupts::usual_mask();
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!log.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  // EACCES also stands for a folder on the path that may not be searched.
  if (error == ENOENT || error == EACCES || error == ENOTDIR) return std::nullopt;
  if (error != 0) bad_request("cannot start {}: {}", command[0], std::generic_category().message(error));
  const int status = wait_for_child(child);
  if (DeferredInterrupts::any_pending()) throw Error(ErrorKind::stopped, command[0] + " was interrupted");
  return status;
}

std::vector<std::string> find_clangs() {
  constexpr int tested = 22;
  constexpr int newest = 30;
  constexpr int oldest = 15;
  if (const char* chosen = std::getenv("SPRY_CLANG"); chosen != nullptr && *chosen != '\0') return {chosen};
  std::vector<std::string> names;
  for (int version = tested; version <= newest; ++version) names.push_back(fmt::format("clang-{}", version));
  names.emplace_back("clang");
  for (int version = tested - 1; version >= oldest; --version) names.push_back(fmt::format("clang-{}", version));
  std::erase_if(names, [](const std::string& name) { return !is_on_path(name); });
  return names;
}

}  // namespace spry
