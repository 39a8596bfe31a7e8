// The command line of `spry cc`, which follows nvcc's.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace spry::cli::cc {

using Words = std::vector<std::string>;

enum class Product { program, object, shared_library, device_link, spirv };

struct Options {
  Product product = Product::program;
  std::filesystem::path output;
  /// Files and the linker's options, whose order matters. The options start with a dash.
  Words inputs;
  std::vector<std::filesystem::path> include_folders;
  Words source_options;  ///< For the host and the device alike.
  Words host_options;    ///< For compiling and linking.
  std::string dependency_file;
  std::string dependency_target;
  bool writes_dependencies = false;
  std::string language;  ///< Empty leaves it to each file's extension.
  std::string standard;
  int architecture = 0;  ///< What `__CUDA_ARCH__` is: 610 for sm_61.
  bool relocatable = false;
  bool fuses = false;  ///< Multiplies and adds.
  bool verbose = false;
  bool wants_help = false;
  bool wants_version = false;
};

Options read_options(const Words& arguments);

std::string_view help();

}  // namespace spry::cli::cc
