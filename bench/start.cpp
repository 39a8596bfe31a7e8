// The time from SPIR-V words to the first result. Compilers set themselves up on first use, so every start gets a
// fresh process, which finds its job in a folder and leaves its time and result there.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "spry_dispatch.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "tables.hpp"

namespace spry::bench {
namespace {

namespace fs = std::filesystem;

constexpr const char* cold_side = "cold";
constexpr const char* cached_side = "cached";
constexpr const char* lavapipe_side = "lavapipe";
constexpr int large_shader_stages = 30;

void save(const fs::path& path, const Words& words) {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), std::span(words).size_bytes());
  PendingFile(path, bytes, /*flush_to_disk=*/false).commit();
}

Words load(const fs::path& path) {
  const std::string bytes = read_file(path);
  return words_of(std::as_bytes(std::span(bytes)));
}

fs::path buffer_path(const fs::path& folder, std::size_t binding) { return folder / fmt::format("buffer{}", binding); }

/// A job in a temporary folder, for other processes to start.
class SavedJob {
 public:
  explicit SavedJob(const Job& job) {
    save(folder_.path / "spirv", job.spirv);
    save(folder_.path / "push_constants", job.push_constants);
    for (std::size_t binding = 0; binding < job.buffers.size(); ++binding) {
      save(buffer_path(folder_.path, binding), job.buffers[binding]);
    }
  }

  /// Gives the milliseconds that the new process measured.
  double start(std::string side) const {
    std::string program = "/proc/self/exe";
    std::string flag(one_start_flag);
    std::string folder = folder_.path;
    const std::array<char*, 5> arguments{program.data(), flag.data(), side.data(), folder.data(), nullptr};
    pid_t child = 0;
    const int error = ::posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ);
    if (error != 0) bad_request("cannot start this program again: {}", std::generic_category().message(error));
    int status = 0;
    if (::waitpid(child, &status, 0) != child || status != 0) bad_program("the {} start failed", side);
    return std::stod(read_file(folder_.path / "milliseconds"));
  }

  /// Of the side's last start.
  [[nodiscard]] Words result(std::string_view side) const { return load(folder_.path / side); }

 private:
  struct Folder {
    Folder() {
      std::string pattern = fs::temp_directory_path() / "spry-bench-XXXXXX";
      if (::mkdtemp(pattern.data()) == nullptr) bad_request("cannot make the folder {}", pattern);
      path = pattern;
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() {
      std::error_code ignored;
      fs::remove_all(path, ignored);
    }

    fs::path path;
  };

  Folder folder_;
};

/// One function of many stages, each with loads, library maths, a divergent branch and a loop. The stages differ, and
/// each feeds the next, so that none can be merged or dropped.
Job large_shader(int stages) {
  std::string source = R"(#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Data { float data[]; };
layout(binding = 1) writeonly buffer Result { vec4 result[]; };
void main() {
  uint i = gl_GlobalInvocationID.x, key = i;
  vec4 v = vec4(data[i]);
)";
  for (int stage = 0; stage < stages; ++stage) {
    source += fmt::format(R"(
  key = (key ^ (key >> {0})) * {1}u + floatBitsToUint(v.w);
  v = v.yzwx * {2} + data[i + {3}];
  if (v.x > v.y) v.z += sqrt(abs(v.x * v.w) + {2}); else v.xy = fract(v.yx * data[key & 1023]);
  for (uint k = 0; k < (key & 3); ++k) v.w = mix(v.w, dot(v.xy, v.zx), {2});
  v = clamp(v, -{1}.0, 4.0);
)",
                          5 + stage % 13, 3 + 2 * stage, 0.25 + stage / 4096.0, stage % 512);
  }
  source += "  result[i] = v;\n}\n";
  return {.spirv = Module::from_source(source, "large.comp", {.target = "vulkan1.1"}).words(),
          .buffers = {random_words({.floating = true, .words = 1024}, 0), Words(4 * 64)}};
}

void growth_table(Bench& bench) {
  Table table("Milliseconds of a cold start of spry, for a generated shader as it grows.",
              {"size", "KiB of SPIR-V", "cold", "over the first", "per KiB"});
  double first = 0;
  for (const int scale : {1, 3, 10}) {
    const Job job = large_shader(scale * large_shader_stages);
    const SavedJob saved(job);
    std::vector<double> times(bench.rounds(3));
    for (double& time : times) time = saved.start(cold_side);
    const double time = median(times);
    if (first == 0) first = time;
    const double kibibytes = static_cast<double>(std::span(job.spirv).size_bytes()) / 1024;
    table.add(fmt::format("{}×", scale), {kibibytes, time, time / first, time / kibibytes});
  }
}

std::pair<double, Words> start_on_spry(const Job& job) {
  const Runtime cpu = create_runtime({.devices = {"cpu"}});
  SpryDispatch dispatch(cpu, job);
  const double compiling = milliseconds([&] { dispatch.compile(); });
  // Lavapipe's buffers are filled outside the clock too.
  dispatch.upload();
  const std::uint64_t uploads = cpu.counters().uploads;
  const double running = milliseconds(std::cref(dispatch));
  if (cpu.counters().uploads != uploads) internal_error("an upload was timed as part of a start");
  return {compiling + running, dispatch.result()};
}

std::pair<double, Words> start_on_lavapipe(const Job& job) {
  const Lavapipe lavapipe;
  PlainDispatch dispatch(lavapipe, job);
  const double time = milliseconds([&] { dispatch.compile()(); });
  return {time, dispatch.result()};
}

}  // namespace

void time_one_start(std::string_view side, const fs::path& folder) {
  ::setenv("SPRY_CACHE", side == cached_side ? (folder / "cache").c_str() : "off", 1);
  ::setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  Job job{.spirv = load(folder / "spirv"), .push_constants = load(folder / "push_constants")};
  while (fs::exists(buffer_path(folder, job.buffers.size()))) {
    job.buffers.push_back(load(buffer_path(folder, job.buffers.size())));
  }
  const auto [time, result] = side == lavapipe_side ? start_on_lavapipe(job) : start_on_spry(job);
  save(folder / side, result);
  PendingFile(folder / "milliseconds", std::to_string(time), /*flush_to_disk=*/false).commit();
}

void start_table(Bench& bench) {
  Table table(
      "Milliseconds from SPIR-V words to the result of one group, in a fresh process whose device and buffers are\n"
      "ready. Only the cached start has a disk cache.",
      {"kernel", "spry, cold", "spry, cached", "lavapipe", "cold over lavapipe", "cached over lavapipe"});
  bench.kernel_rows([&](const Workload& workload) {
    const SavedJob saved(workload.job());
    saved.start(cached_side);  // Fills the cache.
    std::vector<double> cold_times;
    std::vector<double> cached_times;
    std::vector<double> lavapipe_times;
    for (int round = 0; round < bench.rounds(5); ++round) {
      cold_times.push_back(saved.start(cold_side));
      cached_times.push_back(saved.start(cached_side));
      lavapipe_times.push_back(saved.start(lavapipe_side));
    }
    for (const char* side : {cold_side, cached_side}) workload.check(saved.result(side), saved.result(lavapipe_side));
    const double cold = median(cold_times);
    const double cached = median(cached_times);
    const double theirs = median(lavapipe_times);
    table.add(workload.name, {cold, cached, theirs, cold / theirs, cached / theirs});
  });
  table.add_mean();
  bench.row("generated", [&] { growth_table(bench); });
}

}  // namespace spry::bench
