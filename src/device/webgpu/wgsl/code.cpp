#include "device/webgpu/wgsl/code.hpp"

#include <algorithm>

namespace spry::device::webgpu::wgsl {

void Code::add(std::string text) {
  for (std::size_t at = text.find_first_of("vw"); at != std::string::npos; at = text.find_first_of("vw", at + 1)) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789", at + 1), text.size());
    if (end == at + 1) continue;
    const auto name = names_.find(text.substr(at, end - at));
    if (name != names_.end() && !std::ranges::binary_search(scopes_, name->second.scope)) {
      hoisted_.emplace(name->first, name->second.type);
    }
  }
  lines_.push_back({depth(), "", std::move(text)});
}

void Code::otherwise() {
  scopes_.pop_back();
  open("}} else");
}

void Code::close() {
  scopes_.pop_back();
  add("}");
}

void Code::forget_scope() { scopes_.back() = ++scopes_made_; }

void Code::define(const std::string& name, const std::string& type, const std::string& expression) {
  add(expression);
  lines_.back().defined = name;
  names_[name] = {type, scopes_.back()};
}

std::string Code::temporary(const std::string& expression) {
  std::string name = fmt::format("t{}", temporaries_++);
  line("let {} = {};", name, expression);
  return name;
}

std::string Code::variable(const std::string& type) {
  std::string name = fmt::format("t{}", temporaries_++);
  line("var {}: {};", name, type);
  return name;
}

void Code::declare(const std::string& statement) { declarations_.insert(statement); }

std::string Code::text() const {
  std::string text;
  for (const std::string& statement : declarations_) text += "  " + statement + '\n';
  for (const auto& [name, type] : hoisted_) text += fmt::format("  var {}: {};\n", name, type);
  for (const Line& line : lines_) {
    text.append(2 * line.depth, ' ');
    if (line.defined.empty()) {
      text += line.text + '\n';
    } else {
      text += fmt::format("{}{} = {};\n", hoisted_.contains(line.defined) ? "" : "let ", line.defined, line.text);
    }
  }
  return text;
}

}  // namespace spry::device::webgpu::wgsl
