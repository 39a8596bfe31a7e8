#include "frontend/hlsl/stage_notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "support/split.hpp"

namespace spry::frontend::hlsl {
namespace {

std::string semantic_prefix(Stage stage, std::string_view entry) {
  return fmt::format("HLSL {} {} at ", entry, stage == Stage::vertex ? "output" : "input");
}

std::uint32_t take_number(std::string_view& rest) {
  const std::string_view digits = take_until(rest, ' ');
  std::uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

constexpr std::string_view wave_fact = "has waves of ";

}  // namespace

std::pair<std::string_view, std::uint32_t> split_semantic(std::string_view semantic) {
  const std::size_t digits = semantic.find_last_not_of("0123456789") + 1;
  std::uint32_t index = 0;
  std::from_chars(semantic.data() + digits, semantic.data() + semantic.size(), index);
  return {semantic.substr(0, digits), index};
}

std::string semantic_note(Stage stage, std::string_view entry, std::uint32_t location, std::string_view semantic,
                          std::uint32_t index) {
  std::string upper(semantic);
  for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return fmt::format("{}{} {}{}", semantic_prefix(stage, entry), location, upper, index);
}

std::map<std::uint32_t, std::string> noted_semantics(const spirv::Module& module, Stage stage, std::string_view entry) {
  const std::string prefix = semantic_prefix(stage, entry);
  std::map<std::uint32_t, std::string> semantics;
  for (const spirv::Instruction& note : module.instructions()) {
    if (note.opcode != spv::OpSourceExtension || !note.string(0).starts_with(prefix)) continue;
    std::string_view rest = note.string(0).substr(prefix.size());
    const std::uint32_t location = take_number(rest);
    semantics[location] = rest;
  }
  return semantics;
}

std::string wave_note(std::string_view entry, const WaveSizes& sizes) {
  return fmt::format("{}{} {} {}", entry_note(entry, wave_fact), sizes.least, sizes.most, sizes.preferred);
}

std::optional<WaveSizes> noted_wave_sizes(const spirv::Module& module, std::string_view entry) {
  const std::string prefix = entry_note(entry, wave_fact);
  for (const spirv::Instruction& note : module.instructions()) {
    if (note.opcode != spv::OpSourceExtension || !note.string(0).starts_with(prefix)) continue;
    std::string_view rest = note.string(0).substr(prefix.size());
    return WaveSizes{take_number(rest), take_number(rest), take_number(rest)};
  }
  return std::nullopt;
}

std::string entry_note(std::string_view entry, std::string_view fact) { return fmt::format("HLSL {} {}", entry, fact); }

bool has_note(const spirv::Module& module, std::string_view entry, std::string_view fact) {
  const std::string wanted = entry_note(entry, fact);
  return std::ranges::any_of(module.instructions(), [&](const spirv::Instruction& note) {
    return note.opcode == spv::OpSourceExtension && note.string(0) == wanted;
  });
}

}  // namespace spry::frontend::hlsl
