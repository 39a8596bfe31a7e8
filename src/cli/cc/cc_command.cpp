#include "cli/cc/cc_command.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "cli/cc/cc_options.hpp"
#include "cli/cc/toolchain.hpp"
#include "cli/console.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::cli::cc {
namespace {

namespace fs = std::filesystem;

enum class InputKind { cuda, cpp, c, for_linker };

InputKind kind_of(const Options& options, const std::string& input) {
  const std::string extension = extension_of(input);
  const bool is_binary = extension == ".o" || extension == ".obj" || extension == ".a" || extension == ".so" ||
                         fs::path(input).filename().string().find(".so.") != std::string::npos;
  if (input.starts_with('-') || is_binary) return InputKind::for_linker;
  const std::string language = options.language.empty() ? extension : "." + options.language;
  if (language == ".cu") return InputKind::cuda;
  if (language == ".c" && !input.ends_with(".C")) return InputKind::c;
  for (const std::string_view each : {".cpp", ".cc", ".cxx", ".c++", ".c"}) {
    if (language == each) return InputKind::cpp;
  }
  bad_request("{} is not named as a source, an object or a library; to compile it as CUDA, add -x cu", input);
}

/// Before anything is made, so that a slip costs neither time nor a source.
void check_files(const Options& options, const Words& files) {
  if (files.empty()) bad_request("spry cc needs a file\nSee spry cc --help.");
  std::error_code error;
  for (const std::string& file : files) {
    kind_of(options, file);
    if (fs::is_directory(file, error)) bad_request("{} is a folder", file);
    if (!fs::exists(file, error)) bad_request("cannot read {}: there is no such file", file);
    if (fs::equivalent(file, options.output, error)) bad_request("-o would replace the input {}", file);
  }
  const std::string extension = extension_of(options.output);
  for (const std::string_view source : {".cu", ".cuh", ".cpp", ".cc", ".c", ".h", ".hpp"}) {
    if (extension == source) bad_request("-o names the source {}", options.output.string());
  }
}

fs::path compile(Toolchain& toolchain, const Options& options, const std::string& source, const fs::path& output) {
  const InputKind kind = kind_of(options, source);
  // clang would read a list of arguments from `@name`.
  const std::string path = source.starts_with('@') ? "./" + source : source;
  if (options.product == Product::spirv) {
    if (kind != InputKind::cuda) bad_request("{} is not CUDA, so it has no device code", source);
    return toolchain.compile_device_code(path);
  }
  if (kind == InputKind::for_linker) bad_request("{} is not a source, so -c has nothing to do with it", source);
  return kind == InputKind::cuda ? toolchain.compile_cuda(path, output)
                                 : toolchain.compile_host_code(path, kind == InputKind::c, output);
}

void compile_each(const Options& options, const Words& sources) {
  if (sources.size() > 1 && !options.output.empty()) {
    bad_request("-o names one output, but each of {} sources makes its own", sources.size());
  }
  Toolchain toolchain(options);
  std::vector<PendingFile> outputs;
  for (const std::string& source : sources) {
    const char* extension = options.product == Product::spirv ? ".spv" : ".o";
    const fs::path output =
        options.output.empty() ? fs::path(source).filename().replace_extension(extension) : options.output;
    outputs.emplace_back(output, read_file(compile(toolchain, options, source, output)), false);
  }
  for (PendingFile& output : outputs) output.commit();
}

void make_executable(const fs::path& path) {
  struct stat status{};
  // Whoever may read it may run it.
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  ::chmod(path.c_str(), status.st_mode | (status.st_mode & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2);
}

void link(const Options& options) {
  const fs::path output = options.output.empty() ? "a.out" : options.output;
  Toolchain toolchain(options);
  Words inputs = options.inputs;
  for (std::string& input : inputs) {
    if (kind_of(options, input) != InputKind::for_linker) input = compile(toolchain, options, input, output).string();
    if (input.starts_with('@')) input.insert(0, "./");
  }
  PendingFile(output, read_file(toolchain.link(inputs, options.product == Product::shared_library)), false).commit();
  make_executable(output);
}

ExitStatus run(const Words& arguments) {
  const Options options = read_options(arguments);
  if (options.wants_help || options.wants_version) {
    print_result(options.wants_help ? help() : "spry cc " SPRY_VERSION ", for CUDA release 10.2\n");
    return ExitStatus::success;
  }
  Words files = options.inputs;
  std::erase_if(files, [](const std::string& input) { return input.starts_with('-'); });
  check_files(options, files);
  if (options.product == Product::object || options.product == Product::spirv) {
    compile_each(options, files);
  } else if (options.product == Product::device_link) {
    // Device code is linked as the program starts, so this step of a Makefile has nothing to add.
    write_file(options.output.empty() ? "a_dlink.o" : options.output, read_file(Toolchain(options).compile_nothing()));
  } else {
    link(options);
  }
  return ExitStatus::success;
}

}  // namespace
}  // namespace spry::cli::cc

namespace spry::cli {

void add_cc(CommandLine& command_line) { command_line.add_raw("cc", "Build a CUDA program", cc::run); }

}  // namespace spry::cli
