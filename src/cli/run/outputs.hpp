// What is done with results: --print, --save and --expect.
#pragma once

#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/run/result_picture.hpp"
#include "cli/run/workspace.hpp"

namespace spry::cli {

struct OutputOptions {
  std::vector<std::string> prints;
  std::vector<std::string> saves;
  std::vector<std::string> expectations;
  std::string tolerance = "0";
  bool shows_written = true;  // Where nothing is to be printed or saved.

  void add_to(Command& command);
};

class Outputs {
 public:
  /// Refuses all that can be refused before anything runs.
  Outputs(const OutputOptions& options, const Workspace& workspace);

  /// Replaces all the files, or none.
  void save() const;
  /// One report for each expectation that is not met.
  [[nodiscard]] std::vector<std::string> differences() const;

  /// For people. Where nothing was to be printed or saved, a short view of each written binding.
  [[nodiscard]] std::string text() const;
  /// An object of the printed values.
  [[nodiscard]] std::string json() const;

 private:
  struct Save {
    std::string name;
    SaveRequest request;
  };
  struct Expectation {
    std::string name;
    Result value;
  };

  const Workspace& workspace_;
  std::vector<std::string> prints_;
  std::vector<Save> saves_;
  std::vector<Expectation> expectations_;
  double tolerance_;
  bool shows_written_;
};

}  // namespace spry::cli
