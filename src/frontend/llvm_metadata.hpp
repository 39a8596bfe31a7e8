// The debug metadata in LLVM IR that clang has printed. It is read as text, because that clang may be of any version.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace spry::frontend {

/// The word after `key`, such as `!12` after `!dbg `; empty where the key is missing.
std::string_view word_after(std::string_view line, std::string_view key);

/// Nodes go by their references, such as `!12`. What is missing reads as empty or zero.
class LlvmMetadata {
 public:
  explicit LlvmMetadata(const std::vector<std::string_view>& lines);

  [[nodiscard]] std::string_view field(std::string_view node, std::string_view name) const;
  [[nodiscard]] std::uint64_t number(std::string_view node, std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view node, std::string_view name) const;
  [[nodiscard]] std::vector<std::string_view> items(std::string_view node) const;

  /// A C type, in the form that manifest/source_types.hpp reads.
  [[nodiscard]] std::string describe_type(std::string_view node) const;

 private:
  class Describer;

  [[nodiscard]] std::string_view body(std::string_view node) const;

  std::unordered_map<std::string_view, std::string_view> nodes_;
};

}  // namespace spry::frontend
