#include "cli/cc/shared_exchange.hpp"

#include <algorithm>
#include <set>

#include "cli/cc/cuda_globals.hpp"

namespace spry::cli::cc {
namespace {

using NameSet = std::set<std::string_view>;

/// The local values and labels that follow each `prefix`, which ends in their sigil.
std::vector<std::string_view> names_after(std::string_view text, std::string_view prefix) {
  std::vector<std::string_view> names;
  for (std::size_t at = 0; (at = text.find(prefix, at)) != std::string_view::npos; at += prefix.size())
    names.push_back(name_at(text, at + prefix.size() - 1));
  return names;
}

/// The text of a load's or store's pointer.
std::string_view pointer_operand(std::string_view line) {
  line = line.substr(0, line.rfind(", align "));
  return line.substr(std::min(line.find(", ptr "), line.size()));
}

class ExchangeSearch {
 public:
  ExchangeSearch(const Listing& listing, const Global& function) : listing_(listing), lines_(function.body) {
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const std::string_view line = lines_[i];
      if (!line.starts_with(' ') && contains(line, ":")) blocks_[line.substr(0, line.find(':'))] = i;
    }
    while (trace_pointers()) continue;
  }

  [[nodiscard]] bool run() const {
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      if (lines_[i].starts_with("  store ") && is_read_before_barrier(i)) return true;
    }
    return false;
  }

 private:
  /// The shared variables that the pointers in some text may point into. All that are `extern` are one.
  [[nodiscard]] NameSet variables_in(std::string_view text) const {
    NameSet variables;
    for (const std::string_view name : globals_in(text)) {
      const Global* global = listing_.find(name);
      if (global != nullptr && is_shared(*global)) variables.insert(global->is_defined() ? name : "extern");
    }
    for (const std::string_view name : names_after(text, "%")) {
      if (const auto known = pointees_.find(name); known != pointees_.end())
        variables.insert(known->second.begin(), known->second.end());
    }
    return variables;
  }

  /// Gives whether it learnt anything, as it can through a loop's phi.
  bool trace_pointers() {
    bool has_learnt = false;
    for (const std::string_view line : lines_) {
      const auto is = [&](std::string_view opcode) { return contains(line, opcode); };
      if (!is(" = getelementptr ") && !is(" = addrspacecast ") && !is(" = phi ptr") && !is(" = select ")) continue;
      for (const std::string_view variable : variables_in(line.substr(line.find(" = "))))
        has_learnt |= pointees_[name_at(line, line.find('%'))].insert(variable).second;
    }
    return has_learnt;
  }

  [[nodiscard]] bool is_read_before_barrier(std::size_t store) const {
    const std::string_view pointer = pointer_operand(lines_[store]);
    const NameSet written = variables_in(pointer);
    if (written.empty()) return false;
    const auto is_written = [&](std::string_view variable) { return written.contains(variable); };
    std::vector<std::size_t> waiting{store};
    NameSet reached;
    while (!waiting.empty()) {
      std::size_t i = waiting.back() + 1;
      waiting.pop_back();
      for (; i < lines_.size() && lines_[i].starts_with(' ') && !contains(lines_[i], "__spirv_ControlBarrier"); ++i) {
        if (contains(lines_[i], " = load ") && pointer_operand(lines_[i]) != pointer &&
            std::ranges::any_of(variables_in(pointer_operand(lines_[i])), is_written))
          return true;
        for (const std::string_view label : names_after(lines_[i], "label %")) {
          if (blocks_.contains(label) && reached.insert(label).second) waiting.push_back(blocks_.at(label));
        }
      }
    }
    return false;
  }

  const Listing& listing_;
  const std::vector<std::string>& lines_;
  std::map<std::string_view, std::size_t> blocks_;  // The line of each label.
  std::map<std::string_view, NameSet> pointees_;    // By local value.
};

}  // namespace

bool exchanges_without_barrier(const Listing& listing, const Global& function) {
  return ExchangeSearch(listing, function).run();
}

}  // namespace spry::cli::cc
