#include "spirv/assembly.hpp"

#include <algorithm>
#include <cctype>

#include "spirv/binary.hpp"
#include "spirv/interfaces.hpp"
#include "spirv/names.hpp"
#include "spirv/normalise.hpp"
#include "spirv/tools.hpp"
#include "spirv/tools_age.hpp"
#include "spirv/validate.hpp"
#include "support/error.hpp"

namespace spry::spirv {
namespace {

struct Token {
  std::string_view text;
  std::uint32_t line = 0;
};

bool is_space(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }

/// Splits as the assembler does: at spaces and comments, but not within quotes or after a backslash.
std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  std::uint32_t line = 1;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    if (text[at] == ';') {
      at = std::min(text.find('\n', at), text.size());
    } else if (is_space(text[at])) {
      ++at;
    } else {
      for (bool quoted = false; at < text.size() && (quoted || (!is_space(text[at]) && text[at] != ';')); ++at) {
        if (text[at] == '"') quoted = !quoted;
        if (text[at] == '\\' && at + 1 < text.size()) ++at;
      }
      tokens.push_back({text.substr(start, at - start), line});
    }
    line += std::count(text.begin() + start, text.begin() + at, '\n');
  }
  return tokens;
}

Listing listing_of(const std::vector<Token>& tokens) {
  constexpr std::size_t longest_shown = 160;
  Listing listing;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view word = tokens[i].text;
    const bool is_result = word.starts_with('%') && i + 1 < tokens.size() && tokens[i + 1].text == "=";
    const bool is_opcode = word.size() > 2 && word.starts_with("Op") && word[2] >= 'A' && word[2] <= 'Z';
    if (listing.empty() || is_result || (is_opcode && tokens[i - 1].text != "=")) {
      listing.push_back({tokens[i].line, std::string(word)});
    } else if (std::string& text = listing.back().text; text.size() < longest_shown) {
      text += fmt::format(" {}", word.substr(0, std::min(word.find('\n'), longest_shown)));
    }
  }
  return listing;
}

/// The assembler refuses the name of a language that is newer than itself, which means nothing to the program.
std::string with_known_languages(std::string_view text, const std::vector<Token>& tokens) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const std::string_view word = tokens[i].text;
    if (tokens[i - 1].text != "OpSource" || std::isalpha(static_cast<unsigned char>(word[0])) == 0) continue;
    if (is_known_source_language(word)) continue;
    const std::size_t start = word.data() - text.data();
    result.append(text.substr(copied, start - copied)).append("Unknown");
    copied = start + word.size();
  }
  return result.append(text.substr(copied));
}

/// Numbers that name ids are kept as the ids, unless they would raise the bound far.
bool has_only_small_numbers(const std::vector<Token>& tokens) {
  constexpr std::size_t most_digits = 6;
  return std::ranges::none_of(tokens, [](const Token& token) {
    const std::string_view word = token.text;
    const bool numeric = word.size() > 1 && word[0] == '%' && word[1] >= '0' && word[1] <= '9';
    return numeric && (word[1] == '0' || word.size() > 1 + most_digits);
  });
}

std::uint32_t stated_version(std::string_view text) {
  constexpr std::string_view mark = "; Version: 1.";
  const std::size_t at = text.substr(0, text.find("OpCapability")).find(mark);
  if (at == std::string_view::npos || at + mark.size() == text.size()) return 0;
  const char minor = text[at + mark.size()];
  return minor >= '0' && minor <= '6' ? version_word(1, minor - '0') : 0;
}

/// Version 1.4 dropped BufferBlock and made entries list every variable, so no one version takes all typed modules.
std::uint32_t evident_version(const Module& module) {
  constexpr spv::Capability core_since_1_6[] = {spv::CapabilityDemoteToHelperInvocation, spv::CapabilityDotProduct,
                                                spv::CapabilityUniformDecoration};
  bool has_entry = false;
  bool has_extension = false;
  bool has_resource = false;
  bool lists_resource = false;
  bool uses_1_6 = std::ranges::any_of(core_since_1_6, [&](spv::Capability each) { return module.declares(each); });
  for (const Instruction& instruction : module.instructions()) {
    has_extension |= instruction.opcode == spv::OpExtension;
    uses_1_6 |= instruction.opcode == spv::OpTerminateInvocation;
    has_resource |= is_global_variable(instruction) && !is_stage_variable(instruction);
    if (instruction.opcode != spv::OpEntryPoint) continue;
    has_entry = true;
    for (const Id id : interface_of(instruction)) {
      lists_resource |= module.find(id) != nullptr && !is_stage_variable(*module.find(id));
    }
  }
  if (uses_buffer_block(module) || (has_entry && has_resource && !lists_resource)) return version_word(1, 3);
  return uses_1_6 && !has_extension ? version_word(1, 6) : version_word(1, 5);
}

[[noreturn]] void refuse_text(std::string_view text, const std::string& name, const ToolError& error) {
  constexpr std::size_t longest_shown = 200;
  // The assembler's own line count misses the line ends within strings.
  const std::string_view before = text.substr(0, error.position.index);
  const std::size_t line = 1 + std::ranges::count(before, '\n');
  const std::string_view rest = text.substr(before.rfind('\n') + 1);
  bad_program("{}:{}: {}\n{:5} | {}{}", name, line, error.message.substr(0, 2 * longest_shown), line,
              rest.substr(0, std::min(rest.find('\n'), longest_shown)), note_on_outdated_tools());
}

}  // namespace

Assembled assemble(std::string_view text, const std::string& name, std::uint32_t version,
                   std::uint32_t fallback_version) {
  const std::vector<Token> tokens = tokens_of(text);
  if (tokens.empty()) bad_program("{} has no instructions", name);
  const std::string source = with_known_languages(text, tokens);

  ToolError error;
  spvtools::SpirvTools tools(any_version);
  tools.SetMessageConsumer(error.consumer());
  std::vector<std::uint32_t> words;
  const auto options =
      has_only_small_numbers(tokens) ? SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS : SPV_TEXT_TO_BINARY_OPTION_NONE;
  if (!tools.Assemble(source, &words, options)) refuse_text(source, name, error);

  if (version == 0) version = stated_version(text);
  if (version == 0) version = fallback_version;
  if (version == 0) version = evident_version(Module(words, name));
  words[1] = version;
  Assembled result{read_words(std::move(words), name), listing_of(tokens)};
  // Raw words, written as `!42`, can hide where instructions start.
  if (result.listing.size() != result.module.instructions().size()) result.listing.clear();
  return result;
}

std::string disassemble(const Module& module, bool friendly_names, bool colour) {
  std::uint32_t options = SPV_BINARY_TO_TEXT_OPTION_INDENT;
  if (friendly_names && quick_to_name(module)) options |= SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  if (colour) options |= SPV_BINARY_TO_TEXT_OPTION_COLOR;
  ToolError error;
  spvtools::SpirvTools tools(any_version);
  tools.SetMessageConsumer(error.consumer());
  std::string text;
  if (tools.Disassemble(words_with_known_languages(module), &text, options)) return text;
  // Debug information that is newer than the disassembler need not hide the program.
  if (tools.Disassemble(normalise(module).module.words(), &text, options)) {
    return "; Debug information that the disassembler could not read is left out.\n" + text;
  }
  refuse_if_too_new(module, error.message);
  bad_program("{}: {}", module.name(), error.message);
}

}  // namespace spry::spirv
