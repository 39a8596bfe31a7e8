// Runs AmberScript and VkScript files. `parse/` reads either syntax into one model (script.hpp), and `run/` carries it
// out through the public API.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "spry/error.hpp"
#include "spry/runtime.hpp"

namespace spry::amber {

struct Pixels {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::vector<std::byte> rgba;  // Eight bits a channel, from the top row down.
};

using PictureReader = std::function<Pixels(const std::filesystem::path&)>;

struct Options {
  /// What a shader without a `TARGET_ENV` is compiled for. By default, the oldest SPIR-V that it compiles to.
  std::string target;
  /// For the whole script. By default a minute, or the script's fence timeout where that is longer.
  std::optional<std::chrono::duration<double>> time_limit;
  PictureReader read_picture;
  /// As `LoadOptions::check`. The findings stay in the runtime.
  bool check = false;
};

enum class Status { pass, fail, skip };

struct Result {
  Status status = Status::pass;
  std::string message;  // Starts with the file and line. Empty for a pass.
  /// What ended the script early, where that was not a failed expectation. After `stopped` or `internal`, the runtime
  /// may still be busy or broken.
  std::optional<ErrorKind> error;
  std::size_t failed_expectations = 0;
};

/// Refuses a name that is not a target.
void require_target(const std::string& target);

/// Whatever is wrong with the script or its shaders is in the result.
Result run_script(const std::filesystem::path& path, const Runtime& runtime, const Options& options = {});

}  // namespace spry::amber
