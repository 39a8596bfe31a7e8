#include "frontend/wgsl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "frontend/compilation.hpp"
#include "frontend/words.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"

namespace spry::frontend {
namespace {

/// WGSL's block comments nest, unlike those that `words_of` knows.
std::string without_block_comments(std::string_view text) {
  std::string plain;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (depth == 0 && pair == "//") {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (pair == "/*" || (depth > 0 && pair == "*/")) {
      depth += pair == "/*" ? 1 : -1;
      plain += ' ';
      ++at;
    } else if (depth == 0) {
      plain += text[at];
    }
  }
  return plain;
}

/// Tells which names at a module's scope are integers, as far as that is plain without compiling.
class IntegerNames {
 public:
  using Words = std::span<const std::string_view>;

  explicit IntegerNames(Words words) {
    int depth = 0;
    for (auto word = words.begin(); words.end() - word > 2; ++word) {
      depth += *word == "{" ? 1 : *word == "}" ? -1 : 0;
      if (depth == 0 && (*word == "alias" || *word == "const" || *word == "override"))
        declarations_.emplace(word[1], Words(word + 2, std::find(word + 2, words.end(), ";")));
    }
  }

  bool contains(std::string_view name, int depth = 0) {
    constexpr int deepest = 256;
    if (name == "i32" || name == "u32") return true;
    if (depth > deepest) return false;
    // Taking the declaration out ends a cycle, and visits each only once.
    if (const auto node = declarations_.extract(name); node && declares_integer(node.mapped(), depth + 1))
      integers_.insert(name);
    return integers_.contains(name);
  }

 private:
  static bool is_literal_or_operator(std::string_view word) {
    if (word.starts_with("0x") || word.starts_with("0X")) return word.find_first_of(".pP") == std::string_view::npos;
    if (std::isdigit(static_cast<unsigned char>(word[0])) == 0) return word.find_first_of("+-*/%()~^") == 0;
    return word.find_first_not_of("0123456789iu") == std::string_view::npos;
  }

  /// From `: TYPE ...` or `= EXPRESSION`.
  bool declares_integer(Words rest, int depth) {
    if (rest.size() < 2) return false;
    if (rest[0] == ":" || rest[1] == "i32" || rest[1] == "u32") return contains(rest[1], depth);
    return std::ranges::all_of(
        rest.subspan(1), [&](std::string_view word) { return is_literal_or_operator(word) || contains(word, depth); });
  }

  std::map<std::string_view, Words> declarations_;
  std::set<std::string_view> integers_;
};

/// naga declares SPIR-V 1.0 whatever it uses, and before release 27 cannot be told otherwise. Subgroups need 1.3, which
/// changed nothing that 1.0 has.
spirv::Module with_version_for_subgroups(spirv::Module module, std::uint32_t allowed) {
  const std::uint32_t version = std::min(allowed, spirv::version_word(1, 3));
  if (module.version() >= version) return module;
  spirv::Writer writer(module);
  writer.set_version(version);
  for (const spirv::Instruction& instruction : module.instructions()) writer.copy(instruction);
  return writer.finish();
}

}  // namespace

WgslSource::WgslSource(std::string text, std::string name, std::string entry, std::uint32_t spirv_version)
    : text_(std::move(text)), name_(std::move(name)), entry_(std::move(entry)), spirv_version_(spirv_version) {
  const std::string plain = without_block_comments(text_);
  const std::vector<std::string_view> words = words_of(plain);
  IntegerNames integers(words);
  std::string id;
  bool is_entry = false;
  for (std::size_t i = 0; i + 3 < words.size(); ++i) {
    const std::string_view next = words[i + 1];
    if (words[i] == "@") {
      if (next == "id") id = words[i + 3].substr(0, words[i + 3].find_first_of("iu"));
      is_entry |= next == "compute" || next == "vertex" || next == "fragment";
    } else if (words[i] == "fn" && std::exchange(is_entry, false)) {
      entries_.emplace_back(next);
    } else if (words[i] == "override") {
      const auto rest = std::span(words).subspan(i);
      const bool has_default = std::ranges::find(rest, "=") < std::ranges::find(rest, ";");
      overrides_.push_back({std::string(next), std::exchange(id, {}), integers.contains(next), has_default});
    }
  }
}

bool WgslSource::has_override(const std::string& key) const {
  return std::ranges::any_of(overrides_, [&](const Override& each) { return each.is(key); });
}

WgslSource WgslSource::with(std::span<const ConstantValue> values) const {
  WgslSource changed = *this;
  for (const ConstantValue& given : values) {
    const auto found =
        std::ranges::find_if(changed.overrides_, [&](const Override& each) { return each.is(given.name); });
    if (found == changed.overrides_.end()) {
      std::vector<std::string_view> names;
      for (const Override& each : overrides_) names.emplace_back(each.name);
      bad_request("{} has no override \"{}\"; it has {}", name_, given.name, fmt::join(names, ", "));
    }
    // The compilers would drop a fraction.
    const double number = std::visit([](auto each) { return static_cast<double>(each); }, given.value);
    if (found->is_integer && number != std::floor(number)) {
      bad_request("{}: the override \"{}\" is an integer, which cannot hold {}", name_, found->name, number);
    }
    found->value = fmt::to_string(number);
  }
  return changed;
}

WgslSource::Compiled WgslSource::compile() const {
  WgslSource completed = *this;
  std::vector<std::string_view> unset;
  for (Override& each : completed.overrides_) {
    if (each.has_default || !each.value.empty()) continue;
    each.value = "1";
    unset.emplace_back(each.name);
  }
  try {
    return {run_compiler()};  // An entry that does not use them needs no values.
  } catch (const Error& error) {
    if (unset.empty() || error.kind() != ErrorKind::program) throw;
    return {completed.run_compiler(), fmt::format("{}: an override without a default needs a value: --const {}=VALUE",
                                                  name_, fmt::join(unset, "=VALUE --const "))};
  }
}

spirv::Module WgslSource::run_compiler() const {
  const Compilation compilation(text_, name_, ".wgsl");
  std::vector<std::string> by_id;
  std::vector<std::string> by_name;
  for (const Override& each : overrides_) {
    if (each.value.empty()) continue;
    by_id.push_back(fmt::format("{}={}", each.id.empty() ? each.name : each.id, each.value));
    by_name.push_back(fmt::format("{}={}", each.name, each.value));
  }
  // Without -g, naga leaves out names and lines.
  std::vector<std::string> naga{"naga", compilation.input(), compilation.output(), "-g"};
  if (!by_id.empty()) naga.insert(naga.end(), {"--override", fmt::to_string(fmt::join(by_id, ","))});
  if (auto module = compilation.run(naga)) return with_version_for_subgroups(std::move(*module), spirv_version_);

  std::vector<std::string> tint{"tint", compilation.input(), "--format", "spirv", "-o", compilation.output()};
  // Without an entry, tint writes a file for each and names them itself.
  if (!entries_.empty()) tint.insert(tint.end(), {"--entry-point", entry_.empty() ? entries_[0] : entry_});
  if (!by_name.empty()) tint.insert(tint.end(), {"--overrides", fmt::to_string(fmt::join(by_name, ","))});
  std::optional<spirv::Module> module = compilation.run(tint);
  if (!module) {
    unsupported("{} is WGSL, which needs naga or tint on the path; install one, as with `cargo install naga-cli`",
                name_);
  }
  if (entry_.empty() && entries_.size() > 1) {
    bad_request("{} has several entries, and tint compiles one at a time; choose one with --entry: {}", name_,
                fmt::join(entries_, ", "));
  }
  return std::move(*module);
}

}  // namespace spry::frontend
