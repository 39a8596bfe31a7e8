#pragma once

#include <fmt/core.h>

#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "spry/spry.hpp"
#include "workload.hpp"

namespace spry::bench {

inline Words words_of(std::span<const std::byte> bytes) {
  Words words(bytes.size() / sizeof(std::uint32_t));
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), std::span(words).size_bytes());
  return words;
}

/// A job on one of spry's devices, through the public API: the buffers are residents, and the bindings are kept.
class SpryDispatch {
 public:
  SpryDispatch(Runtime runtime, const Job& job) : runtime_(std::move(runtime)), job_(job) {
    for (std::size_t binding = 0; binding < job.buffers.size(); ++binding) {
      result_ = AnyResident(raw(job.buffers[binding]));
      bindings_.set(fmt::format("@0.{}", binding), result_);
    }
    if (!job.push_constants.empty()) bindings_.set("@push", raw(job.push_constants));
  }

  SpryDispatch& compile(const LoadOptions& options = {}) {
    pipeline_ = runtime_.load_words(job_.spirv, "module", options).compute();
    return *this;
  }
  /// A resident is uploaded by its first use, which this makes a dispatch of no groups.
  void upload() const { pipeline_->run(bindings_, groups(0)).wait(); }
  void operator()() const { pipeline_->run(bindings_, groups(job_.groups[0], job_.groups[1], job_.groups[2])).wait(); }
  [[nodiscard]] Words result() const { return words_of(result_.read_bytes()); }

 private:
  static Value raw(const Words& words) { return raw_bytes(std::as_bytes(std::span(words))); }

  Runtime runtime_;
  const Job& job_;
  Bindings bindings_;
  AnyResident result_;
  std::optional<ComputePipeline> pipeline_;
};

}  // namespace spry::bench
