// The kernels that are timed, their data, and when two results agree.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace spry::bench {

using Words = std::vector<std::uint32_t>;

/// All that one dispatch needs, in a form that both spry and plain Vulkan take.
struct Job {
  Words spirv;
  Words push_constants;
  std::vector<Words> buffers;  ///< In the order of their bindings. The last is the result, and starts as zeros.
  std::array<std::uint32_t, 3> groups{1, 1, 1};
};

struct Array {
  bool floating = false;
  std::size_t words = 0;
};

/// One entry of workloads.json.
struct Workload {
  std::string name;
  std::filesystem::path shader;
  std::array<std::uint32_t, 3> groups{};
  std::vector<Array> inputs;
  Array result;
  Words push_constants;
  double may_differ = 0;  ///< The share of the result that rounding may send another way.

  /// Compiles the shader, and draws the inputs: any integers, and floats from 0 to 1.
  [[nodiscard]] Job job() const;
  /// Throws unless `got` agrees with lavapipe's result: integers exactly, floats to 0.2% plus 0.01% of the largest.
  void check(const Words& got, const Words& expected) const;
};

std::vector<Workload> load_workloads(const std::filesystem::path& folder);

Words random_words(const Array& array, std::uint32_t seed);

}  // namespace spry::bench
