// The text of one WGSL function's body.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace spry::device::webgpu::wgsl {

/// A SPIR-V value is visible wherever its block dominates, but a `let` only inside its braces. So a name that turns out
/// to be used outside them becomes a `var` at the top of the function.
class Code {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add(fmt::format(format, std::forward<Args>(args)...));
  }
  /// Writes a line and an opening brace.
  template <class... Args>
  void open(fmt::format_string<Args...> format, Args&&... args) {
    add(fmt::format(format, std::forward<Args>(args)...) + " {");
    enter();
  }
  void otherwise();
  void close();
  /// Treats the names of the innermost braces as out of reach from here on.
  void forget_scope();

  /// `name` is `v` or `w`, and a number.
  void define(const std::string& name, const std::string& type, const std::string& expression);
  /// These two give a new name, for use within the current braces.
  std::string temporary(const std::string& expression);
  std::string variable(const std::string& type);
  /// A statement for the top of the function, which is written once however often it is given.
  void declare(const std::string& statement);

  [[nodiscard]] std::size_t depth() const { return scopes_.size(); }
  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  [[nodiscard]] std::string text() const;

 private:
  struct Line {
    std::size_t depth = 0;
    std::string defined;  // Empty for a plain statement.
    std::string text;
  };
  struct Name {
    std::string type;
    std::size_t scope = 0;
  };

  void add(std::string text);
  void enter() { scopes_.push_back(++scopes_made_); }

  std::vector<Line> lines_;
  std::vector<std::size_t> scopes_{0};
  std::size_t scopes_made_ = 0;
  std::size_t temporaries_ = 0;
  std::unordered_map<std::string, Name> names_;
  std::map<std::string, std::string> hoisted_;  // With their types.
  std::set<std::string> declarations_;
};

}  // namespace spry::device::webgpu::wgsl
