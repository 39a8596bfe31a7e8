// Times spry beside lavapipe, and prints the tables of docs/performance.md.
#include <charconv>
#include <fstream>
#include <sstream>

#include "support/error.hpp"
#include "tables.hpp"

namespace spry::bench {
namespace {

struct TableChoice {
  std::string_view name;
  void (*print)(Bench&);
  std::string_view summary;
};

constexpr TableChoice tables[] = {
    {"kernels", kernels_table, "a dispatch on the CPU device and on lavapipe"},
    {"check", check_table, "a checked dispatch, against unchecked ones"},
    {"render", render_table, "a picture on the CPU device and on lavapipe"},
    {"vulkan", vulkan_table, "a dispatch through the Vulkan device and through plain calls"},
    {"start", start_table, "from SPIR-V to the first result; the row `generated` tries large shaders"},
    {"overhead", overhead_table, "a dispatch of one group"},
    {"threads", threads_table, "one thread against two"},
};

void print_usage() {
  fmt::print("usage: spry_bench [TABLE...] [--only ROW,...] [--repeat ROUNDS]\n\nThe tables, by default all:\n");
  for (const TableChoice& table : tables) fmt::print("  {:10}{}\n", table.name, table.summary);
  fmt::print("\nTimes are medians. The exit status is 1 if a result differs from lavapipe's.\n");
}

struct Request {
  std::vector<TableChoice> tables;
  Options options;
};

int parse_rounds(const std::string& text) {
  constexpr int most_rounds = 10000;
  int rounds = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, rounds).ptr != end || rounds < 1 || rounds > most_rounds) {
    bad_request("--repeat takes a number from 1 to {}, not \"{}\"", most_rounds, text);
  }
  return rounds;
}

Request parse(const std::vector<std::string>& arguments) {
  Request request;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const auto value = [&] {
      if (word + 1 == arguments.end()) bad_request("{} needs a value", *word);
      return *++word;
    };
    if (*word == "--only") {
      std::istringstream names(value());
      for (std::string name; std::getline(names, name, ',');) request.options.only.push_back(name);
    } else if (*word == "--repeat") {
      request.options.repeat = parse_rounds(value());
    } else {
      const auto* table = std::ranges::find(tables, *word, &TableChoice::name);
      if (table == std::end(tables)) bad_request("there is no table or option \"{}\"; see --help", *word);
      request.tables.push_back(*table);
    }
  }
  if (request.tables.empty()) request.tables.assign(std::begin(tables), std::end(tables));
  return request;
}

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unnamed";
}

int run(const std::vector<std::string>& arguments) {
  if (arguments.size() == 3 && arguments[0] == one_start_flag) {
    time_one_start(arguments[1], arguments[2]);
    return 0;
  }
  if (std::ranges::any_of(arguments, [](const std::string& word) { return word == "--help" || word == "-h"; })) {
    print_usage();
    return 0;
  }
  const Request request = parse(arguments);
  Bench bench(request.options);
  fmt::print("- Processor: {}\n- spry's CPU device: {}\n- lavapipe: {}\n", processor_name(), bench.cpu.device().name,
             bench.lavapipe.version());
  for (const TableChoice& table : request.tables) table.print(bench);
  std::fflush(stdout);
  for (const std::string& name : request.options.only) {
    if (!bench.has_measured(name)) bad_request("the chosen tables have no row \"{}\"", name);
  }
  if (bench.failed_rows() > 0) fmt::print(stderr, "error: {} of the rows failed\n", bench.failed_rows());
  return bench.failed_rows() > 0 ? 1 : 0;
}

}  // namespace
}  // namespace spry::bench

int main(int count, char** words) {
  try {
    return spry::bench::run({words + 1, words + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 2;
  }
}
