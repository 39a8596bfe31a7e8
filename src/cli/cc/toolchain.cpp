// A CUDA source takes four runs of clang: its device code to LLVM IR, the optimiser, that to SPIR-V, and its host code
// with the module embedded. device_code.hpp says what happens in between. A short fifth keeps a copy for the checker.
#include "cli/cc/toolchain.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <charconv>
#include <span>

#include "cli/cc/clang_messages.hpp"
#include "cli/cc/cuda_globals.hpp"
#include "cli/cc/device_code.hpp"
#include "cli/cc/device_survey.hpp"
#include "cli/cc/odd_integers.hpp"
#include "cli/console.hpp"
#include "cuda/image.hpp"
#include "spry/module.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::cli::cc {
namespace {

namespace fs = std::filesystem;

constexpr int oldest_clang = 22;
constexpr int default_architecture = 610;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// What nvcc and g++ let pass and clang does not.
const Words& leniencies() {
  static const Words words{"-fno-strict-aliasing",         "-fno-strict-return",
                           "-Wno-c++11-narrowing",         "-Wno-register",
                           "-Wno-writable-strings",        "-Wno-reserved-user-defined-literal",
                           "-Wno-dynamic-exception-spec",  "-Wno-vla-cxx-extension",
                           "-Wno-unknown-warning-option",  "-Wno-unused-command-line-argument",
                           "-Wno-invalid-source-encoding", "-Wno-error=return-type",
                           "-Wno-error=return-mismatch",   "-Wno-error=address-of-temporary",
                           "-Wno-error=non-pod-varargs",   "-Wno-error=missing-template-arg-list-after-template-kw"};
  return words;
}

std::string find_clang(const fs::path& log) {
  Words reasons;
  for (const std::string& program : find_clangs()) {
    if (program == fmt::format("clang-{}", oldest_clang)) return program;
    const bool ran = run_program({program, "-dumpversion"}, log) == 0;
    const std::string text = ran ? read_file(log) : "";
    int version = 0;
    std::from_chars(text.data(), text.data() + text.size(), version);
    if (version >= oldest_clang) return program;
    reasons.push_back(version != 0 ? fmt::format("{} is version {}", program, version) : program + " does not run");
  }
  if (reasons.empty()) reasons.emplace_back("there is none on the path");
  unsupported("spry cc needs clang {0} or later ({1}); install clang-{0}, or name one in SPRY_CLANG", oldest_clang,
              fmt::join(reasons, "; "));
}

/// The folder that has `file`, given from the command's own as it is in a build and in an installed tree.
fs::path find_beside_command(const char* as_built, const char* as_installed, const char* file) {
  std::error_code error;
  const fs::path own = fs::canonical("/proc/self/exe", error).parent_path();
  for (const char* folder : {as_installed, as_built}) {
    if (fs::exists(own / folder / file, error)) return (own / folder).lexically_normal();
  }
  bad_request("spry cc cannot find {}, so this installation is incomplete",
              (own / as_installed / file).lexically_normal().string());
}

/// The bytes of a valid module.
std::string to_spirv(const std::string& llvm, const std::string& source) {
  try {
    const Module module = Module::from_source(widen_odd_integers(llvm, source), source + ".ll");
    module.validate();
    const auto bytes = std::as_bytes(std::span(module.words()));
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::program) throw;
    unsupported("{}: clang translates its device code to SPIR-V that is invalid: {}", source, error.what());
  }
}

std::string trimmed(std::string text) { return text.erase(text.find_last_not_of(" \n") + 1); }

}  // namespace

Toolchain::Toolchain(const Options& options)
    : options_(options),
      headers_(find_beside_command("../include/spry/cuda", SPRY_INSTALLED_HEADERS "/spry/cuda", "cuda_runtime.h")),
      libraries_(find_beside_command("../lib", SPRY_INSTALLED_LIBRARIES, "libspry_cuda.so")) {
  clang_ = find_clang(folder_.path() / "version");
}

Toolchain::Outcome Toolchain::run(Words words) {
  const fs::path output = folder_.path() / fmt::format("{}.o", ++files_);
  const fs::path log = folder_.path() / "log";
  words = Words{clang_} + words + Words{"-fno-crash-diagnostics", "-o", output.string()};
  if (options_.verbose) print_message(fmt::format("{}\n", fmt::join(words, " ")));
  const std::optional<int> status = run_program(std::move(words), log);
  if (!status) unsupported("spry cc cannot start {}", clang_);
  const std::string messages = read_file(log);
  const bool crashed = !WIFEXITED(*status) || tells_of_crash(messages);
  return {output, messages, *status == 0 && fs::exists(output), crashed};
}

fs::path Toolchain::finish(const Outcome& outcome, const std::string& subject) const {
  if (outcome.succeeded) {
    print_message(outcome.messages);
    return outcome.output;
  }
  if (outcome.crashed) {
    unsupported("{}: {} cannot translate it: {}", subject, clang_, place_of_crash(outcome.messages));
  }
  if (const std::string part = uncovered_part(outcome.messages); !part.empty()) {
    unsupported("{} uses {}, which spry's CUDA layer does not cover:\n{}", subject, part, trimmed(outcome.messages));
  }
  bad_program("{} does not compile:\n{}", subject, trimmed(outcome.messages));
}

fs::path Toolchain::write(std::string_view bytes, std::string_view extension) {
  fs::path path = folder_.path() / fmt::format("{}{}", ++files_, extension);
  PendingFile(path, bytes, false).commit();
  return path;
}

Words Toolchain::common_options() const {
  return Words{"-isystem", headers_.string()} + leniencies() + options_.source_options;
}

Words Toolchain::cuda_options(const Repairs& repairs) {
  // With an SDK in sight, clang would launch kernels through other calls.
  Words words{"-x",           "cuda",      "--cuda-path=/nonexistent",
              "-nogpuinc",    "-nogpulib", "--offload=spirv64",
              "-D__CUDACC__", "-include",  "cuda_runtime.h"};
  for (const auto& [path, text] : repairs) {
    words = words + Words{"-Xclang", "-remap-file", "-Xclang", path.string() + ";" + write(text).string()};
  }
  return words + common_options();
}

Words Toolchain::host_options(bool is_c, const fs::path& final_output) const {
  Words words{"-c", "-fPIC"};
  for (const std::string& word : options_.host_options) {
    if (is_c || !word.starts_with("-std=") || contains(word, "++")) words.push_back(word);
  }
  if (!options_.writes_dependencies) return words;
  const std::string beside = fs::path(final_output).replace_extension(".d").string();
  return words + Words{"-MMD", "-MF", options_.dependency_file.empty() ? beside : options_.dependency_file, "-MQ",
                       options_.dependency_target.empty() ? final_output.string() : options_.dependency_target};
}

Toolchain::Outcome Toolchain::run_device_pass(const std::string& source, const std::string& standard, Words& settled) {
  const int architecture = options_.architecture != 0 ? options_.architecture : default_architecture;
  // With errno, the standard library's maths calls our functions rather than LLVM's intrinsics.
  Words words{"--cuda-device-only", "-S", "-emit-llvm", "-O2", "-Xclang", "-disable-llvm-passes", "-w",
              "-gline-tables-only", "-fdebug-compilation-dir=.", "-fno-discard-value-names", "-fmath-errno",
              "-fcomplex-arithmetic=improved", "-fno-threadsafe-statics",
              // A shuffle may be given a variable that only its source lane has set.
              "-Xclang", "-no-enable-noundef-analysis", "-U__CUDA_ARCH__",
              fmt::format("-D__CUDA_ARCH__={}", architecture),
              options_.fuses ? "-ffp-contract=on" : "-ffp-contract=off", source};
  constexpr const char* as_functions = "-DSPRY_KERNELS_AS_FUNCTIONS";
  constexpr int most_rounds = 8;
  Repairs repairs = repair_sources(source, options_.include_folders);
  for (int round = 1;; ++round) {
    settled = cuda_options(repairs) + Words{"-std=" + standard};
    Outcome outcome = run(settled + words);
    if (outcome.succeeded || round == most_rounds) return outcome;
    const bool points_to_kernel = words.back() != as_functions && may_point_to_kernel(outcome.messages);
    if (points_to_kernel) words.emplace_back(as_functions);
    if (!repair_errors(outcome.messages, repairs) && !points_to_kernel) return outcome;
  }
}

std::string Toolchain::device_listing(const std::string& source, Words& settled) {
  // C++17 gave `std` names such as `size` and `byte`, which older programs use for their own.
  std::optional<Outcome> first;
  for (const std::string& standard :
       options_.standard.empty() ? Words{"gnu++17", "gnu++14"} : Words{options_.standard}) {
    const Outcome outcome = run_device_pass(source, standard, settled);
    if (outcome.succeeded) return read_file(outcome.output);
    if (!first) first = outcome;
    if (contains(outcome.messages, "' file not found")) break;
  }
  return read_file(finish(*first, source));
}

std::string Toolchain::unoptimised_code(const std::string& source, const fs::path& prepared) {
  // This only inlines our own headers' functions.
  const Outcome outcome =
      run({"--target=spirv64", "-S", "-emit-llvm", "-O0", "-w", "-fno-discard-value-names", prepared.string()});
  if (!outcome.succeeded) return {};
  Listing listing(read_file(outcome.output));
  prepare_for_back_end(listing);
  drop_unreachable(listing);
  try {
    refuse_unsupported(listing, source, options_.relocatable);
    return widen_odd_integers(listing.text(), source);
  } catch (const Error&) {
    return {};
  }
}

Toolchain::DeviceCode Toolchain::device_code(const std::string& source, Words& settled) {
  const std::string raw = device_listing(source, settled);
  const std::string suffix =
      options_.relocatable ? fmt::format(".{:x}", std::hash<std::string>()(fs::absolute(source).string() + raw)) : "";
  Listing unoptimised(raw);
  restore_kernels(unoptimised, source);
  prepare_for_optimiser(unoptimised, suffix);
  const fs::path prepared = write(unoptimised.text(), ".ll");
  // spry's compiler unrolls and vectorises for itself. The value that a loop ends with can take integers of 33 bits.
  const Outcome outcome =
      run({"--target=spirv64", "-S", "-emit-llvm", "-O2", "-w", "-fno-discard-value-names", "-fno-vectorize",
           "-fno-slp-vectorize", "-fno-unroll-loops", "-mllvm", "-replexitval=never", "-mllvm",
           "-inline-threshold=100000", "-mllvm", "-disable-vector-combine", prepared.string()});
  if (!outcome.succeeded && !outcome.crashed) internal_error("{}: {}", source, trimmed(outcome.messages));
  Listing listing(read_file(finish(outcome, source)));
  refuse_unsupported(listing, source, options_.relocatable);
  std::string notes = write_notes(listing, source, suffix);
  prepare_for_back_end(listing);
  std::string spare = unoptimised_code(source, prepared);
  try {
    return {to_spirv(listing.text(), source), std::move(notes), spare};
  } catch (const Error& error) {
    // The back end cannot take all that the optimiser makes.
    if (spare.empty() || error.kind() != ErrorKind::unsupported) throw;
    return {to_spirv(spare, source), std::move(notes), spare};
  }
}

fs::path Toolchain::compile_device_code(const std::string& source) {
  Words words;
  return write(device_code(source, words).module);
}

fs::path Toolchain::compile_cuda(const std::string& source, const fs::path& final_output) {
  Words words;
  const DeviceCode code = device_code(source, words);
  const cuda::ImageHeader header{.words = static_cast<std::uint32_t>(code.module.size() / sizeof(std::uint32_t)),
                                 .note_bytes = static_cast<std::uint32_t>(code.notes.size()),
                                 .unoptimised_bytes = code.unoptimised.size()};
  const fs::path image = write(std::string(reinterpret_cast<const char*>(&header), sizeof header) + code.module +
                               code.notes + code.unoptimised);
  words = words + Words{"--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", image.string()};
  words = words + host_options(false, final_output) + Words{source};
  if (!contains("\n" + code.notes, fmt::format("\n{}", cuda::note::managed_variable)))
    return finish(run(words), source);
  const std::string listing = with_managed_gaps(read_file(finish(run(words + Words{"-S", "-emit-llvm"}), source)));
  return finish(run(options_.host_options + Words{"-c", "-fPIC", "-w", "-Xclang", "-disable-llvm-passes", "-x", "ir",
                                                  write(listing, ".ll").string()}),
                source);
}

fs::path Toolchain::compile_host_code(const std::string& source, bool is_c, const fs::path& final_output) {
  Words words{"-x", is_c ? "c" : "c++"};
  if (is_c) words = words + Words{"-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int"};
  if (!is_c && !options_.standard.empty()) words.push_back("-std=" + options_.standard);
  return finish(run(words + common_options() + host_options(is_c, final_output) + Words{source}), source);
}

fs::path Toolchain::compile_nothing() { return finish(run({"-c", write("", ".c").string()}), "an empty file"); }

fs::path Toolchain::link(const Words& inputs, bool is_shared) {
  Words ours{"-L", libraries_.string(), "-lspry_cuda", "-Xlinker", "-rpath", "-Xlinker", libraries_.string()};
  if (!std::string_view(SPRY_SANITIZER_OPTION).empty()) ours.emplace_back(SPRY_SANITIZER_OPTION);
  const Outcome outcome = run(Words{"--driver-mode=g++", "-pthread", "-w", is_shared ? "-shared" : "-pie"} +
                              options_.host_options + inputs + ours);
  if (!outcome.succeeded) bad_program("the program does not link:\n{}", trimmed(outcome.messages));
  return finish(outcome, "the program");
}

}  // namespace spry::cli::cc
