// The places in a program that findings speak of. Their table is a constant of the checked code, so it is cached with
// it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace spry::compiler::check {

/// One index on the way to an element.
struct Step {
  std::uint64_t stride = 0;  // Zero where the offset does not tell the index.
  std::uint64_t length = 0;  // Zero where only the object's size limits it.
  std::string members;       // What follows it: `.velocity.x`.
};

/// The way from a variable to one of its parts.
struct Path {
  static constexpr std::size_t most_reported_steps = 8;

  std::string variable;  // All before the first index.
  std::vector<Step> steps;
  std::uint64_t start = 0;  // The offset where every index is zero.

  /// `particles[3].velocity`, with a question mark for an index that is not given.
  [[nodiscard]] std::string element(std::span<const std::optional<std::int64_t>> indices) const;
  [[nodiscard]] std::string element_at(std::int64_t offset) const;
  /// How many low bits are the same in all elements' offsets.
  [[nodiscard]] unsigned aligned_bits() const;
  std::string& tail() { return steps.empty() ? variable : steps.back().members; }
};

enum class Space : std::uint8_t { unknown, buffer, shared, invocation, constant, image };
enum class Action : std::uint8_t { other, read, write, update, divide, shift, convert, bit_field };

struct Site {
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t instruction = 0;
  Action action = Action::other;
  Space space = Space::unknown;
  Path path;
};

struct Sites {
  std::vector<Site> all;
  std::array<std::uint32_t, 3> workgroup_size{};
  std::uint32_t has_square_quads = 0;  // Each four lanes are a 2x2 square of the workgroup.
  std::uint32_t element_bits = 0;      // Of an `Origin`. All ones stand for an element beyond them.

  /// Holds no zero byte, and ends with one.
  [[nodiscard]] std::string serialise() const;
  static Sites deserialise(const char* text);
};

}  // namespace spry::compiler::check
