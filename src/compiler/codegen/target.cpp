#include "compiler/codegen/target.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "support/error.hpp"

namespace spry::compiler {
namespace {

struct Named {
  std::string_view name;
  std::string_view triple;
  std::string_view cpu;
  std::string_view features;
};

constexpr Named named_targets[] = {
    {"sse4", "x86_64-unknown-linux-gnu", "x86-64-v2", "+sse4.2"},
    {"avx2", "x86_64-unknown-linux-gnu", "x86-64-v3", "+fma,+avx2"},
    {"avx512", "x86_64-unknown-linux-gnu", "x86-64-v4", "+fma,+avx2,+avx512vl"},
    {"neon", "aarch64-unknown-linux-gnu", "generic", "+neon"},
};

bool has_feature(const std::string& features, std::string_view feature) {
  return ("," + features + ",").find(fmt::format(",{},", feature)) != std::string::npos;
}

Target describe(std::string_view triple, std::string_view cpu, std::string_view features) {
  Target target{std::string(triple), std::string(cpu), std::string(features)};
  target.has_gather = target.has_masked_store = has_feature(target.features, "+avx2");
  target.has_mask_registers = has_feature(target.features, "+avx512vl");
  target.has_fma = has_feature(target.features, "+fma") || triple.starts_with("aarch64");
  target.has_quick_gather = target.has_gather && !cpu.starts_with("znver");
  target.vector_bits = target.has_mask_registers ? 512 : target.has_gather ? 256 : 128;
  // Where LLVM thinks gathers slow, it replaces a masked one by a branch for each lane, which is slower still.
  if (target.has_gather) target.features += ",+fast-gather";
  return target;
}

Target detect() {
  std::vector<std::string> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features.push_back((feature.getValue() ? "+" : "-") + feature.getKey().str());
  }
  // Absent features go last, so that no present one turns them on again.
  std::ranges::sort(features);
  std::string list;
  for (const std::string& feature : features) list += (list.empty() ? "" : ",") + feature;
  return describe(llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName(), list);
}

}  // namespace

Target named_target(std::string_view name) {
  const auto* found = std::ranges::find(named_targets, name, &Named::name);
  if (found == std::end(named_targets))
    bad_request("\"{}\" is not an instruction set; try sse4, avx2, avx512 or neon", name);
  return describe(found->triple, found->cpu, found->features);
}

Target host_target() {
  static const Target host = detect();
  const char* name = std::getenv("SPRY_CPU_TARGET");
  if (name == nullptr || *name == '\0') return host;
  Target target = named_target(name);
  const std::string_view listed = std::ranges::find(named_targets, name, &Named::name)->features;
  if (!has_feature(host.features, listed.substr(listed.rfind('+')))) {
    unsupported("SPRY_CPU_TARGET asks for {}, which this processor lacks", name);
  }
  return target;
}

}  // namespace spry::compiler
