// clang, and our own headers and library, as `spry cc` uses them. All results are files in a temporary folder.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/cc/cc_options.hpp"
#include "cli/cc/source_repairs.hpp"
#include "support/process.hpp"

namespace spry::cli::cc {

class Toolchain {
 public:
  explicit Toolchain(const Options& options);

  /// Each of these gives the path of what it made. `final_output` names the target of a dependency file.
  std::filesystem::path compile_cuda(const std::string& source, const std::filesystem::path& final_output);
  std::filesystem::path compile_device_code(const std::string& source);
  std::filesystem::path compile_host_code(const std::string& source, bool is_c,
                                          const std::filesystem::path& final_output);
  std::filesystem::path compile_nothing();
  std::filesystem::path link(const Words& inputs, bool is_shared);

 private:
  struct Outcome {
    std::filesystem::path output;
    std::string messages;
    bool succeeded = false;
    bool crashed = false;
  };

  struct DeviceCode {
    std::string module;
    std::string notes;
    std::string unoptimised;
  };

  Outcome run(Words words);
  /// Shows its warnings, or throws its errors.
  std::filesystem::path finish(const Outcome& outcome, const std::string& subject) const;
  std::filesystem::path write(std::string_view bytes, std::string_view extension = {});

  Words cuda_options(const Repairs& repairs);
  [[nodiscard]] Words common_options() const;
  [[nodiscard]] Words host_options(bool is_c, const std::filesystem::path& final_output) const;
  /// Tries again while there are errors that nvcc would let pass. Gives the options that both passes need.
  Outcome run_device_pass(const std::string& source, const std::string& standard, Words& settled);
  std::string device_listing(const std::string& source, Words& settled);
  /// Empty where the code can run only once it is optimised.
  std::string unoptimised_code(const std::string& source, const std::filesystem::path& prepared);
  DeviceCode device_code(const std::string& source, Words& settled);

  const Options& options_;
  std::string clang_;
  std::filesystem::path headers_;
  std::filesystem::path libraries_;
  TemporaryFolder folder_;
  int files_ = 0;
};

}  // namespace spry::cli::cc
