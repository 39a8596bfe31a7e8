#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spirv/module.hpp"
#include "support/process.hpp"

namespace spry::frontend {

/// One run of a compiler from the path, in a folder that is removed afterwards. It reads a copy of the text, which is
/// plain UTF-8 whatever the file was, and may not have come from a file at all. Messages and the module's lines name
/// the user's file, not the copy.
class Compilation {
 public:
  Compilation(const std::string& text, std::string name, std::string_view extension);

  [[nodiscard]] const std::string& input() const { return input_; }
  [[nodiscard]] std::string output() const { return (folder_.path() / "output.spv").string(); }

  /// Nothing if the program is not on the path.
  [[nodiscard]] std::optional<spirv::Module> run(const std::vector<std::string>& command) const;

 private:
  [[nodiscard]] spirv::Module with_users_file(const spirv::Module& module) const;

  std::string name_;
  TemporaryFolder folder_;
  std::string input_;
};

}  // namespace spry::frontend
