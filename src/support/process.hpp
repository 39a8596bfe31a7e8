// Other programs, started without a shell.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/interrupts.hpp"

namespace spry {

/// A new folder that is removed with all that it holds. Interrupts wait until then.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  DeferredInterrupts deferred_;
  std::filesystem::path path_;
};

bool is_on_path(const std::string& program);

/// Runs a program from the path to its end, and gives its status as `waitpid` does; nothing if there is no such
/// program. What it prints replaces the file `log`, or goes to our own streams where that is empty. The log's
/// folder, which should be a temporary one, also gets the program's own temporary files. An interrupt ends the program,
/// and is a `stopped` error.
std::optional<int> run_program(std::vector<std::string> command, const std::filesystem::path& log = {});

/// The program that `SPRY_CLANG` names, else each clang on the path, the most promising first.
std::vector<std::string> find_clangs();

}  // namespace spry
