#include "frontend/hlsl/preprocessor.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <unordered_map>

#include "frontend/hlsl/condition.hpp"
#include "frontend/words.hpp"

namespace spry::frontend::hlsl {
namespace {

using Tokens = std::vector<Token>;
using TokenRun = std::span<const Token>;

struct Macro {
  bool takes_arguments = false;
  bool is_variadic = false;
  std::vector<std::string_view> parameters;
  Tokens body;
  bool is_being_expanded = false;
};

/// An `#if` that has not ended.
struct Conditional {
  Location at;
  bool is_active = false;
  bool is_decided = false;  // No later branch can be taken.
};

std::string spelling_of(TokenRun run) {
  std::string text;
  for (const Token& token : run) text.append(token.follows_space && !text.empty() ? " " : "").append(token.text);
  return text;
}

class Preprocessor {
 public:
  Preprocessor(Preprocessed& result, Includes& includes) : result_(result), includes_(includes) {}

  void read(const SourceFile& file, std::size_t depth) {
    Tokens tokens = tokens_of(file.text, &file);
    std::vector<Conditional> open;
    for (std::span<Token> rest = tokens; !rest.empty();) {
      const bool is_directive = rest[0].starts_line && rest[0].text == "#";
      const auto end = std::find_if(rest.begin() + 1, rest.end(), [&](const Token& token) {
        return token.starts_line && (is_directive || token.text == "#");
      });
      const TokenRun run(rest.begin(), end);
      rest = rest.subspan(run.size());
      spend(run.size(), run[0].at);
      const bool is_active = open.empty() || open.back().is_active;
      if (!is_directive) {
        if (is_active) append(expanded(run, 0));
      } else if (run.size() > 1 && !follow_conditional(run[1], run.subspan(2), open) && is_active) {
        if (run[1].text == "include") {
          include(run[1].at, run.subspan(2), file, depth + 1);
        } else if (run[1].text == "line") {
          renumber(run, rest);
        } else {
          follow(run[1], run.subspan(2));
        }
      }
    }
    if (!open.empty()) fail(open.back().at, "this #if has no #endif");
  }

 private:
  void append(const Tokens& tokens) {
    for (Token token : tokens) {
      if (result_.tokens.size() == most_source_words) refuse_length(token.at);
      token.at.order = static_cast<std::uint32_t>(result_.tokens.size());
      token.pack_matrix = pack_matrix_;
      result_.tokens.push_back(token);
    }
  }

  bool follow_conditional(const Token& directive, TokenRun rest, std::vector<Conditional>& open) {
    const std::string_view kind = directive.text;
    if (kind == "if" || kind == "ifdef" || kind == "ifndef") {
      open.push_back({.at = directive.at, .is_decided = !open.empty() && !open.back().is_active});
    } else if (kind != "elif" && kind != "else" && kind != "endif") {
      return false;
    }
    if (open.empty()) fail(directive.at, "#{} has no #if", kind);
    if (kind == "endif") {
      open.pop_back();
      return true;
    }
    Conditional& conditional = open.back();
    conditional.is_active = !conditional.is_decided && (kind == "else" || holds(directive, rest));
    conditional.is_decided |= conditional.is_active;
    return true;
  }

  bool holds(const Token& directive, TokenRun rest) {
    if (rest.empty()) fail(directive.at, "#{} needs a condition", directive.text);
    if (directive.text.ends_with("def")) return macros_.contains(rest[0].text) == (directive.text == "ifdef");
    return condition_holds(expanded(rest, 0, true), directive.at);
  }

  void follow(const Token& directive, TokenRun rest) {
    const std::string_view kind = directive.text;
    if (kind == "define" || kind == "undef") {
      if (rest.empty() || rest[0].kind != Token::Kind::name) fail(directive.at, "#{} needs a name", kind);
      macros_.erase(rest[0].text);
      if (kind == "define") macros_[rest[0].text] = macro_from(rest.subspan(1));
    } else if (kind == "pragma") {
      if (rest.empty() || lower_case(rest[0].text) != "pack_matrix") return;
      const std::string order = rest.size() == 4 ? lower_case(rest[2].text) : "";
      if (order == "row_major") pack_matrix_ = MatrixOrder::row_major;
      if (order == "column_major") pack_matrix_ = MatrixOrder::column_major;
    } else if (kind != "warning") {
      fail(directive.at, "#{} {}", kind, kind == "error" ? spelling_of(rest) : "is not a directive of HLSL");
    }
  }

  static Macro macro_from(TokenRun rest) {
    Macro macro{.takes_arguments = !rest.empty() && rest[0].text == "(" && !rest[0].follows_space};
    if (macro.takes_arguments) {
      const auto close = std::ranges::find(rest, ")", &Token::text);
      if (close == rest.end()) fail(rest[0].at, "the macro's parameters have no \")\"");
      for (const Token& token : TokenRun(rest.begin() + 1, close)) {
        macro.is_variadic = token.text == "...";
        if (token.text != ",") macro.parameters.push_back(macro.is_variadic ? "__VA_ARGS__" : token.text);
      }
      rest = {close + 1, rest.end()};
    }
    macro.body.assign(rest.begin(), rest.end());
    return macro;
  }

  void include(const Location& at, TokenRun rest, const SourceFile& includer, std::size_t depth) {
    constexpr std::size_t most_files = 10'000;
    constexpr std::size_t most_bytes = std::size_t{256} << 20;
    const bool is_macro = !rest.empty() && rest[0].kind == Token::Kind::name;
    std::string name = is_macro ? spelling_of(expanded(rest, 0)) : spelling_of(rest);
    const std::size_t close = name.find(name.starts_with('<') ? '>' : '"', 1);
    if (close == std::string::npos) fail(at, "#include needs a file's name in quotes");
    name = name.substr(1, close - 1);
    std::ranges::replace(name, '\\', '/');
    if (depth > deepest_includes)
      fail(at, "includes are nested deeper than {}; does it include itself?", deepest_includes);
    if (result_.files.size() > most_files || included_bytes_ > most_bytes) {
      refuse_at(ErrorKind::request, at,
                fmt::format("more than {} files or {} MiB of text are included", most_files, most_bytes >> 20));
    }
    std::optional<Includes::File> file = includes_.find(name, includer.name);
    if (!file) fail(at, "cannot find the included file \"{}\"; name its folder with -I", name);
    included_bytes_ += file->text.size();
    read(result_.files.emplace_back(SourceFile{std::move(file->path), std::move(file->text)}), depth);
  }

  void renumber(TokenRun directive, std::span<Token> rest) {
    const Tokens given = expanded(directive.subspan(2), 0);
    const Location& at = directive.back().at;
    if (given.empty() || given[0].kind != Token::Kind::number) fail(at, "#line needs a number");
    const auto next = static_cast<std::uint32_t>(std::strtoul(std::string(given[0].text).c_str(), nullptr, 10));
    const SourceFile& file =
        result_.files.emplace_back(SourceFile{given.size() > 1 ? unquoted(given[1].text) : at.file->name});
    spend(rest.size() / 1024, at);  // Many such directives in a long file would otherwise take quadratic time.
    for (Token& token : rest) token.at = {&file, token.at.line - at.line - 1 + next};
  }

  /// `pending` is in reverse order, and a token of the kind `end` in it closes the expansion of the macro that it
  /// names.
  std::optional<Token> take(Tokens& pending) {
    for (; !pending.empty(); pending.pop_back()) {
      const Token token = pending.back();
      if (token.kind == Token::Kind::end) {
        macros_.at(token.text).is_being_expanded = false;
        continue;
      }
      pending.pop_back();
      return token;
    }
    return std::nullopt;
  }

  Tokens expanded(TokenRun run, std::size_t depth, bool is_condition = false) {
    constexpr std::size_t deepest_arguments = 1024;
    if (depth > deepest_arguments) fail(run[0].at, "macros are nested deeper than the limit of {}", deepest_arguments);
    Tokens output;
    Tokens pending(run.rbegin(), run.rend());
    while (std::optional<Token> token = take(pending)) {
      if (token->kind != Token::Kind::name || token->is_final) {
        output.push_back(*token);
      } else if (is_condition && token->text == "defined") {
        std::optional<Token> name = take(pending);
        if (name && name->text == "(") {
          name = take(pending);
          take(pending);
        }
        output.push_back(spell(name && macros_.contains(name->text) ? "1" : "0", *token));
      } else if (token->text == "__LINE__") {
        output.push_back(spell(std::to_string(token->at.line), *token));
      } else if (token->text == "__FILE__") {
        output.push_back(spell(quoted(token->at.file->name), *token));
      } else if (!expand_use(*token, pending, depth)) {
        output.push_back(*token);
      }
    }
    return output;
  }

  bool expand_use(Token& name, Tokens& pending, std::size_t depth) {
    const auto found = macros_.find(name.text);
    if (found == macros_.end()) return false;
    Macro& macro = found->second;
    name.is_final = macro.is_being_expanded;
    if (name.is_final) return false;
    std::vector<Tokens> arguments;
    if (macro.takes_arguments) {
      const std::optional<Token> next = take(pending);
      if (next && next->text != "(") pending.push_back(*next);
      if (!next || next->text != "(") return false;
      arguments = take_arguments(macro, name, pending);
    }
    Tokens body = filled_in(macro, arguments, name, depth);
    spend(body.size() + 1, name.at);
    for (Token& token : body) token.at = name.at;
    if (!body.empty()) body[0].follows_space = name.follows_space;
    macro.is_being_expanded = true;
    pending.push_back({.kind = Token::Kind::end, .text = name.text});
    pending.insert(pending.end(), body.rbegin(), body.rend());
    return true;
  }

  std::vector<Tokens> take_arguments(const Macro& macro, const Token& name, Tokens& pending) {
    std::vector<Tokens> arguments(1);
    for (int depth = 0;;) {
      const std::optional<Token> token = take(pending);
      if (!token) fail(name.at, "the arguments of the macro {} never end", name.text);
      if (token->text == "(") ++depth;
      if (token->text == ")" && depth-- == 0) break;
      if (token->text == "," && depth == 0 && !(macro.is_variadic && arguments.size() == macro.parameters.size())) {
        arguments.emplace_back();
      } else {
        spend(1, name.at);
        arguments.back().push_back(*token);
      }
    }
    if (macro.parameters.empty() && arguments.size() == 1 && arguments[0].empty()) arguments.clear();
    if (macro.is_variadic && arguments.size() + 1 == macro.parameters.size()) arguments.emplace_back();
    if (arguments.size() != macro.parameters.size()) {
      fail(name.at, "the macro {} takes {} arguments, not {}", name.text, macro.parameters.size(), arguments.size());
    }
    return arguments;
  }

  Tokens filled_in(const Macro& macro, const std::vector<Tokens>& arguments, const Token& use, std::size_t depth) {
    const auto argument_at = [&](std::size_t at) -> const Tokens* {
      if (at >= macro.body.size()) return nullptr;
      const auto found = std::ranges::find(macro.parameters, macro.body[at].text);
      return found == macro.parameters.end() ? nullptr : &arguments[found - macro.parameters.begin()];
    };
    Tokens output;
    bool has_left_side = false;
    for (std::size_t at = 0; at < macro.body.size(); ++at) {
      const Token& token = macro.body[at];
      if (token.text == "##") continue;
      const bool joins_left = at > 0 && macro.body[at - 1].text == "##";
      const bool joins_right = at + 1 < macro.body.size() && macro.body[at + 1].text == "##";
      Tokens piece{token};
      if (token.text == "#" && argument_at(at + 1) != nullptr) {
        piece = {spell(quoted(spelling_of(*argument_at(++at))), use)};
      } else if (const Tokens* argument = argument_at(at)) {
        piece = joins_left || joins_right || argument->empty() ? *argument : expanded(*argument, depth + 1);
      }
      spend(piece.size(), use.at);
      if (joins_left && has_left_side && !piece.empty()) {
        Tokens joined = tokens_of(keep(fmt::format("{}{}", output.back().text, piece[0].text), use.at), use.at.file);
        output.pop_back();
        joined.insert(joined.end(), piece.begin() + 1, piece.end());
        piece = std::move(joined);
        has_left_side = false;
      }
      has_left_side = !piece.empty() || (joins_left && has_left_side);
      if (!piece.empty()) piece[0].follows_space = token.follows_space;
      output.insert(output.end(), piece.begin(), piece.end());
    }
    return output;
  }

  static std::string quoted(std::string_view text) {
    std::string result = "\"";
    for (const char letter : text) result.append(letter == '"' || letter == '\\' ? "\\" : "").append(1, letter);
    return result + '"';
  }

  std::string_view keep(std::string text, const Location& at) {
    spend(text.size() / 8, at);
    return result_.spelled.emplace_back(std::move(text));
  }

  /// A number or a string.
  Token spell(std::string text, Token token) {
    token.kind = text[0] == '"' ? Token::Kind::string : Token::Kind::number;
    token.text = keep(std::move(text), token.at);
    return token;
  }

  void spend(std::size_t steps, const Location& at) {
    spent_ += steps;
    if (spent_ > 4 * most_source_words) refuse_length(at);
  }

  [[noreturn]] static void refuse_length(const Location& at) {
    refuse_at(ErrorKind::request, at,
              fmt::format("the source expands to more than the limit of {} tokens", most_source_words));
  }

  Preprocessed& result_;
  Includes& includes_;
  std::unordered_map<std::string_view, Macro> macros_;
  MatrixOrder pack_matrix_ = MatrixOrder::unspecified;
  std::size_t spent_ = 0;
  std::size_t included_bytes_ = 0;
};

}  // namespace

Preprocessed preprocess(SourceFile source, const std::map<std::string, std::string>& defines, Includes& includes) {
  Preprocessed result;
  const SourceFile& main = result.files.emplace_back(std::move(source));
  SourceFile& preamble = result.files.emplace_back(SourceFile{main.name + " (defines)"});
  preamble.text = "#define __HLSL_VERSION 2018\n#define __spirv__ 1\n";
  for (const auto& [macro, value] : defines) preamble.text += fmt::format("#define {} {}\n", macro, value);
  Preprocessor preprocessor(result, includes);
  preprocessor.read(preamble, 0);
  preprocessor.read(main, 0);
  Location end = result.tokens.empty() ? Location{&main, 1} : result.tokens.back().at;
  ++end.order;
  result.tokens.push_back({.at = end});
  return result;
}

}  // namespace spry::frontend::hlsl
