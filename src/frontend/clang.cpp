// Clang runs three times: from source to LLVM IR, through the optimiser, and from there to SPIR-V. llvm_text.hpp says
// what happens before the last.
#include "frontend/clang.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <tuple>

#include "frontend/faulty_built_ins.hpp"
#include "frontend/llvm_text.hpp"
#include "spirv/binary.hpp"
#include "spirv/validate.hpp"
#include "support/disk_cache.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/split.hpp"

namespace spry::frontend {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Older ones hand their IR to the program llvm-spirv.
constexpr int first_with_back_end = 20;

constexpr std::string_view spirv_extensions =
    "--spirv-ext=+SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max,"
    "+SPV_EXT_relaxed_printf_string_address_space,+SPV_KHR_bit_instructions,+SPV_KHR_subgroup_rotate,"
    "+SPV_KHR_integer_dot_product,+SPV_KHR_shader_clock";

/// Clang claims every extension that it knows, and sources choose their code by those claims.
constexpr std::string_view opencl_extensions =
    "-cl-ext=-cl_khr_mipmap_image_writes,-cl_khr_gl_msaa_sharing,-cl_amd_media_ops,"
    "-cl_amd_media_ops2,-cl_intel_subgroups,-cl_intel_subgroups_short,-cl_intel_device_side_avc_motion_estimation";

/// On a device without doubles, `2.0` is a float. Sources from such devices count on that, as in `pow(x, 2.0)`.
constexpr std::string_view floats_only = "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64,-cl_khr_fp16";

/// Else passing an unset variable, as all but one invocation may to a broadcast, counts as unreachable.
constexpr std::string_view allow_unset_arguments = "-no-enable-noundef-analysis";

struct OpenClDialect {
  int version = 0;  ///< 120 stands for 1.2.
  bool has_doubles = true;
};

/// Thrown by a clang that cannot make SPIR-V, so that the next is tried.
struct Unfit {
  std::string reason;
};

std::string c_string(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char letter : text) {
    const bool plain = letter >= ' ' && letter != '"' && letter != '\\' && letter != '?';
    quoted += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  return quoted + '"';
}

/// The optimiser rounds a product of two constants inside `llvm.fmuladd`, and the back end fuses all others, so a
/// checked run would differ. LLVM puts the new name's suffix right, and merges it with any `llvm.fma` that is there.
std::string always_fused(std::string llvm) {
  constexpr std::string_view optional = "@llvm.fmuladd.";
  for (std::size_t at = llvm.find(optional); at != std::string::npos; at = llvm.find(optional, at))
    llvm.replace(at, optional.size(), "@llvm.fma.all.");
  return llvm;
}

/// One clang at work on one source.
class Clang {
 public:
  Clang(std::string program, std::string name) : program_(std::move(program)), name_(std::move(name)) {}

  /// As the first of the dialects of OpenCL C that takes it.
  spirv::Module compile(const std::string& text, std::span<const OpenClDialect> dialects, const LoadOptions& options) {
    // It reads a copy, which is plain UTF-8 whatever the file was.
    input_ = write("spry-input.cl", fmt::format("#line 1 {}\n{}\n", c_string(name_), text));
    // The optimiser would delete or hide the faults that a checked run looks for.
    const bool optimise = !options.check && !options.trace && !options.find_nan;
    std::string errors;
    for (const OpenClDialect& dialect : dialects) {
      std::optional<MarkedLlvm> llvm = to_llvm(dialect, options, optimise);
      if (!llvm && dialect.has_doubles) errors = report_;
      if (!llvm) continue;
      std::optional<spirv::Module> module = optimise && llvm->has_odd_integers ? std::nullopt : to_valid_spirv(*llvm);
      // The back end cannot take all that the optimiser makes.
      if (!module && optimise) llvm = to_llvm(dialect, options, false);
      if (!module && optimise && llvm) module = to_valid_spirv(*llvm);
      if (!module) refuse_translation();
      return std::move(*module);
    }
    if (crashed_) refuse_translation();
    bad_program("{} does not compile:\n{}", name_, errors);
  }

  spirv::Module translate(const std::string& llvm) {
    std::optional<spirv::Module> module = to_spirv(mark_llvm(hide_faulty_built_ins(llvm)));
    if (!module) refuse_translation();
    return std::move(*module);
  }

 private:
  std::optional<MarkedLlvm> to_llvm(const OpenClDialect& dialect, const LoadOptions& options, bool optimise) {
    Words words = source_options(dialect.version, options);
    if (!dialect.has_doubles) words.insert(words.end(), {"-Xclang", std::string(floats_only)});
    words.insert(words.end(), {optimise ? "-O2" : "-O0", "-Xclang", "-disable-llvm-passes", input_});
    std::optional<std::string> text = run(std::move(words));
    if (text) text = always_fused(std::move(*text));
    if (text && optimise) text = optimised(*text);
    return text ? std::optional(mark_llvm(hide_faulty_built_ins(*text))) : std::nullopt;
  }

  /// This step and the next are cached, because the IR is all that they read.
  std::optional<std::string> optimised(const std::string& llvm) {
    const DiskCache cache;
    const std::string key = fmt::format("{} -O2\n{}", program_, llvm);
    std::optional<std::string> text = cache.find(key);
    if (text) return text;
    // Else it makes integers of 33 bits for the value that a loop ends with, and vectors of one element.
    text = run({"-S", "-emit-llvm", "-O2", "-fno-discard-value-names", "-fno-slp-vectorize", "-mllvm",
                "-replexitval=never", "-mllvm", "-disable-vector-combine", write("spry-input.ll", llvm)});
    if (text) cache.store(key, *text);
    return text;
  }

  std::optional<spirv::Module> to_spirv(const MarkedLlvm& marked) {
    if (marked.text.find(" @__enqueue_kernel_") != std::string::npos) {
      unsupported("{}: device-side enqueue is not supported", name_);
    }
    const DiskCache cache;
    const std::string key = fmt::format("{}\n{}", program_, marked.text);
    std::optional<std::string> binary = cache.find(key);
    if (!binary) {
      Words words{"-c", "-O2", "-Xclang", "-disable-llvm-passes", write("spry-input.ll", marked.text)};
      if (marked.clang_version == 0 || marked.clang_version >= first_with_back_end) {
        // Strength reduction would give each lane 64-bit counters. CodeGenPrepare would turn arithmetic on an address
        // into steps of a pointer, which cannot reach another object.
        words.insert(words.end(), {"-fintegrated-objemitter", "-mllvm", std::string(spirv_extensions), "-mllvm",
                                   "-disable-lsr", "-mllvm", "-disable-cgp"});
        binary = run(std::move(words));
      } else {
        words.emplace_back("-emit-llvm");
        const std::optional<std::string> bitcode = run(std::move(words));
        if (bitcode) binary = run_translator(write("spry-input.bc", *bitcode), marked.clang_version);
      }
      if (!binary) return std::nullopt;
      cache.store(key, *binary);
    }
    return with_source_facts(reveal_faulty_built_ins(spirv::read_binary(*binary, name_)), marked);
  }

  std::optional<spirv::Module> to_valid_spirv(const MarkedLlvm& marked) {
    try {
      std::optional<spirv::Module> module = to_spirv(marked);
      if (module) std::ignore = spirv::validate(*module, spirv::environment_named("universal"));
      return module;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::program) throw;
      report_ = fmt::format("its result is invalid: {}", error.what());
      return std::nullopt;
    }
  }

  [[nodiscard]] Words source_options(int version, const LoadOptions& options) const {
    Words words{"-S", "-emit-llvm", "-g", "-fdebug-compilation-dir=.", "-fno-discard-value-names",
                // Else an `inline` function that is not inlined has no body.
                "-fgnu89-inline", "-Xclang", std::string(opencl_extensions),
                fmt::format("-cl-std=CL{}.{}", version / 100, version / 10 % 10),
                fmt::format("-D__OPENCL_VERSION__={}", version)};
    words.insert(words.end(), {"-Xclang", std::string(allow_unset_arguments)});
    // Drivers take these with a warning.
    words.insert(words.end(), {"-Wno-incompatible-pointer-types", "-Wno-int-conversion", "-Wno-implicit-int"});
    words.push_back(fmt::format("-fdebug-prefix-map={}=.", folder_.path().string()));
    if (options.fast_math) words.emplace_back("-cl-fast-relaxed-math");
    const fs::path own_folder = fs::path(name_).parent_path();
    words.push_back("-I" + (own_folder.empty() ? "." : own_folder.string()));
    for (const fs::path& folder : options.include_folders) words.insert(words.end(), {"-I", (folder / "").string()});
    for (const auto& [macro, value] : options.defines) words.push_back(fmt::format("-D{}={}", macro, value));
    return words;
  }

  [[nodiscard]] std::string write(std::string_view file, std::string_view text) const {
    const fs::path path = folder_.path() / file;
    PendingFile(path, text, false).commit();
    return path.string();
  }

  /// Clang would look for it without a version, under which Debian does not install it.
  std::optional<std::string> run_translator(const std::string& bitcode, int version) {
    const fs::path output = folder_.path() / "output.spv";
    const fs::path log = folder_.path() / "log.txt";
    for (const std::string& translator : {fmt::format("llvm-spirv-{}", version), std::string("llvm-spirv")}) {
      const std::optional<int> status = run_program({translator, bitcode, "-o", output.string()}, log);
      if (!status) continue;
      report_ = read_file(log);
      return *status == 0 ? std::optional(read_file(output)) : std::nullopt;
    }
    throw Unfit{fmt::format("it has no SPIR-V target without llvm-spirv-{}", version)};
  }

  /// Gives what it made.
  std::optional<std::string> run(Words words) {
    const fs::path output = folder_.path() / "output";
    const fs::path log = folder_.path() / "log.txt";
    fs::remove(output);
    words.insert(words.begin(), {program_, "--target=spirv64", "-w", "-fno-crash-diagnostics", "-o", output.string()});
    const std::optional<int> status = run_program(std::move(words), log);
    if (!status) throw Unfit{"there is no such program"};
    if (*status == 0 && fs::exists(output)) return read_file(output);
    report_ = read_file(log);
    report_.erase(report_.find_last_not_of(" \n") + 1);
    for (const std::string_view sign : {"unknown target triple", "unable to create target"}) {
      if (report_.find(sign) != std::string::npos) throw Unfit{"it has no SPIR-V target"};
    }
    if (report_.find(fmt::format("unknown argument: '{}'", allow_unset_arguments)) != std::string::npos)
      throw Unfit{"it is older than clang 15"};
    crashed_ = !WIFEXITED(*status) || WEXITSTATUS(*status) != 1 || report_.find("error: ") == std::string::npos;
    return std::nullopt;
  }

  [[noreturn]] void refuse_translation() const {
    constexpr std::size_t longest = 400;
    if (report_.find("indirect call") != std::string::npos)
      unsupported("{}: function pointers are not supported", name_);
    std::string_view reason = report_;
    if (reason.starts_with("warning: ignoring debug")) take_until(reason, '\n');
    reason = reason.substr(0, std::min(reason.find("PLEASE submit"), longest));
    unsupported("{}: {} fails to translate it to SPIR-V{}{}", name_, program_, reason.empty() ? "" : ": ",
                reason.substr(0, reason.find_last_not_of('\n') + 1));
  }

  std::string program_;
  std::string name_;
  TemporaryFolder folder_;
  std::string input_;
  std::string report_;
  bool crashed_ = false;
};

template <class Compile>
spirv::Module with_any_clang(const std::string& name, Compile compile) {
  Words reasons;
  for (const std::string& program : find_clangs()) {
    try {
      Clang clang(program, name);
      return compile(clang);
    } catch (const Unfit& unfit) {
      reasons.push_back(fmt::format("{}: {}", program, unfit.reason));
    }
  }
  if (reasons.empty()) reasons.emplace_back("there is none on the path");
  unsupported("{} needs a clang that makes SPIR-V ({}); install clang 22, or name one in SPRY_CLANG", name,
              fmt::join(reasons, "; "));
}

}  // namespace

spirv::Module compile_opencl(const std::string& text, const std::string& name, const spirv::Environment& target,
                             const LoadOptions& options) {
  // 1.2 comes first because later versions reserve more words, and make pointers generic.
  std::vector<OpenClDialect> dialects{{120}, {300}};
  if (target.api == spirv::Environment::Api::opencl) dialects = {{target.api_version < 20 ? 120 : 200}};
  dialects.push_back({.version = dialects.front().version, .has_doubles = false});
  return with_any_clang(name, [&](Clang& clang) { return clang.compile(text, dialects, options); });
}

spirv::Module compile_llvm(const std::string& text, const std::string& name) {
  return with_any_clang(name, [&](Clang& clang) { return clang.translate(text); });
}

}  // namespace spry::frontend
