#include "workload.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "spry/module.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::bench {
namespace {

using Json = nlohmann::json;

constexpr double relative_tolerance = 2e-3;
constexpr double tolerance_of_largest = 1e-4;

Array array_of(const std::string& kind, std::size_t count) {
  if (kind == "f32x4") return {.floating = true, .words = 4 * count};
  if (kind != "f32" && kind != "u32" && kind != "i32") bad_request("\"{}\" is not f32, f32x4, u32 or i32", kind);
  return {.floating = kind == "f32", .words = count};
}

Workload workload_of(const Json& entry, const std::filesystem::path& folder) {
  Workload workload{.name = entry.at("name"),
                    .groups = entry.at("groups"),
                    .result = array_of(entry.at("result").at(0), entry.at("result").at(1)),
                    .may_differ = entry.value("may_differ", 0.0)};
  workload.shader = folder / (workload.name + ".comp");
  for (const Json& input : entry.at("inputs")) workload.inputs.push_back(array_of(input.at(1), input.at(2)));
  for (const Json& parameter : entry.at("params")) {
    const Json& value = parameter.at(2);
    workload.push_constants.push_back(array_of(parameter.at(1), 1).floating
                                          ? std::bit_cast<std::uint32_t>(value.get<float>())
                                          : static_cast<std::uint32_t>(value.get<std::int64_t>()));
  }
  return workload;
}

double float_of(std::uint32_t word) { return std::bit_cast<float>(word); }

}  // namespace

Words random_words(const Array& array, std::uint32_t seed) {
  std::mt19937 random(seed);
  Words words(array.words);
  for (std::uint32_t& word : words) {
    word = random();
    if (array.floating) word = std::bit_cast<std::uint32_t>(static_cast<float>(word >> 8) * 0x1p-24F);
  }
  return words;
}

Job Workload::job() const {
  Job job{.spirv = Module::load(shader, {.target = "vulkan1.1"}).words(),
          .push_constants = push_constants,
          .groups = groups};
  for (const Array& input : inputs) job.buffers.push_back(random_words(input, job.buffers.size()));
  job.buffers.emplace_back(result.words);
  return job;
}

void Workload::check(const Words& got, const Words& expected) const {
  if (got.size() != expected.size()) bad_program("the result has {} words, not {}", got.size(), expected.size());
  double largest = 0;
  if (result.floating) {
    for (const std::uint32_t word : expected) largest = std::max(largest, std::abs(float_of(word)));
  }
  // Written so that a NaN agrees with nothing.
  const auto agree = [&](std::uint32_t ours, std::uint32_t theirs) {
    if (!result.floating) return ours == theirs;
    const double allowed = relative_tolerance * std::abs(float_of(theirs)) + tolerance_of_largest * largest;
    return std::abs(float_of(ours) - float_of(theirs)) <= allowed && std::isfinite(allowed);
  };
  std::size_t wrong = 0;
  std::size_t first = 0;
  for (std::size_t index = 0; index < got.size(); ++index) {
    if (!agree(got[index], expected[index]) && wrong++ == 0) first = index;
  }
  if (static_cast<double>(wrong) <= may_differ * static_cast<double>(got.size())) return;
  const auto text = [&](std::uint32_t word) {
    return result.floating ? fmt::format("{:g}", float_of(word)) : std::to_string(word);
  };
  bad_program("{} of {} numbers differ from lavapipe's; number {} is {}, not {}", wrong, got.size(), first,
              text(got[first]), text(expected[first]));
}

std::vector<Workload> load_workloads(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "workloads.json";
  std::vector<Workload> workloads;
  try {
    for (const Json& entry : Json::parse(read_file(path))) workloads.push_back(workload_of(entry, folder));
  } catch (const Json::exception& error) {
    bad_request("{}: {}", path.string(), error.what());
  }
  return workloads;
}

}  // namespace spry::bench
