#include "cli/tools/run_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "cli/data/inputs.hpp"
#include "cli/run/named_grid.hpp"
#include "support/text.hpp"

namespace spry::cli {
namespace {

bool takes_a_count(const Layout& layout) {
  if (layout.kind == Layout::Kind::array) return layout.length == 0;
  return !layout.members.empty() && takes_a_count(*layout.members.back().layout);
}

std::string label_of(const Binding& binding) {
  if (!binding.name.empty()) return binding.name;
  if (binding.kind == BindingKind::push_constant) return "@push";
  return binding.argument ? fmt::format("@{}", binding.binding) : fmt::format("@{}.{}", binding.set, binding.binding);
}

std::string shell_word(std::string_view word) {
  const bool plain = std::ranges::all_of(word, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_@%+=:,./-").find(static_cast<char>(letter)) != std::string::npos;
  });
  if (plain && !word.empty()) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::string some_size(const ImageType& image) {
  const bool is_line = image.dimension == ImageDimension::one || image.dimension == ImageDimension::buffer;
  const std::string face = is_line ? "64" : "64x64";
  if (image.dimension == ImageDimension::cube) return face + "x6";
  return image.arrayed || image.dimension == ImageDimension::three ? face + "x4" : face;
}

class RunLine {
 public:
  RunLine(const Module& module, const Entry& entry)
      : module_(module),
        manifest_(module.manifest()),
        entry_(entry),
        group_(entry.workgroup_size.value_or(std::array{64U, 1U, 1U})) {
    for (const std::uint32_t size : group_) invocations_ *= size;
    for (const auto* bindings : {&manifest_.bindings, &manifest_.push_constants}) {
      for (const Binding& binding : *bindings) {
        ++uses_[binding.name];
        if (binding.layout) count_names(*binding.layout);
      }
    }
  }

  std::string text(std::string_view file, std::span<const std::string> options) {
    words_ = {"spry", "run", shell_word(file)};
    for (const std::string& option : options) words_.push_back(shell_word(option));
    if (manifest_.entries.size() > 1) words_.insert(words_.end(), {"--entry", shell_word(entry_.name)});
    for (const BindingUse& use : entry_.bindings) add(manifest_.bindings[use.index]);
    if (entry_.push_constant) add(manifest_.push_constants[entry_.push_constant->index]);
    // Zeros leave some references null, or too short, and only the CPU device checks them.
    if (!manifest_.pointees.empty()) words_.insert(words_.end(), {"--device", "cpu"});
    return printable(fmt::format("{} --threads {}", fmt::join(words_, " "), threads()));
  }

 private:
  /// A written image's name, so that the line still covers it at another size; or else one group.
  [[nodiscard]] std::string threads() const {
    for (const auto& [index, access] : entry_.bindings) {
      const Binding& binding = manifest_.bindings[index];
      const bool writes = access == Access::write || access == Access::read_write;
      if (writes && binding.kind == BindingKind::storage_image && !binding.count && can_run_over(*binding.image))
        return shell_word(label_of(binding));
    }
    std::vector<std::uint32_t> sizes(group_.begin(), group_.end());
    while (sizes.size() > 1 && sizes.back() == 1) sizes.pop_back();
    return fmt::to_string(fmt::join(sizes, ","));
  }

  [[nodiscard]] bool can_run_over(const ImageType& image) const {
    try {
      grid_over({"", Generator::parse("zeros:" + some_size(image))->shape, true}, grid_axes(module_, entry_.name),
                entry_.workgroup_size.value_or(std::array{1U, 1U, 1U}));
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void count_names(const Layout& layout) {
    for (const Member& member : layout.members) {
      ++uses_[member.name];
      count_names(*member.layout);
    }
  }

  void add(const Binding& binding) {
    const std::string label = label_of(binding);
    if (binding.image) words_.push_back(shell_word(label + "=zeros:" + some_size(*binding.image)));
    if (binding.layout) add(label, *binding.layout, !binding.name.empty() && !binding.count && !binding.argument);
  }

  /// Goes down to the members where they have names, and gives each by its own name where that is unique.
  void add(const std::string& path, const Layout& layout, bool by_member, const std::string& ending = {}) {
    const std::vector<Member>& members = layout.members;
    if (members.size() == 1 && members[0].name.empty()) return add(path, *members[0].layout, by_member, ending);
    if (by_member && !members.empty() && std::ranges::none_of(members, &std::string::empty, &Member::name)) {
      for (const Member& member : members) add(path + "." + member.name, *member.layout, true, member.name);
      return;
    }
    const Layout& given = layout.pointee ? *manifest_.pointees[*layout.pointee] : layout;
    std::string value = takes_a_count(given) ? fmt::format("zeros:{}", invocations_) : "zeros";
    if (layout.kind == Layout::Kind::scalar) value = layout.scalar.kind == ScalarKind::boolean ? "false" : "0";
    words_.push_back(shell_word((!ending.empty() && uses_[ending] == 1 ? ending : path) + "=" + value));
  }

  const Module& module_;
  const Manifest& manifest_;
  const Entry& entry_;
  std::array<std::uint32_t, 3> group_;
  std::uint64_t invocations_ = 1;
  std::unordered_map<std::string, std::size_t> uses_;
  std::vector<std::string> words_;
};

}  // namespace

std::string run_line(const Module& module, const Entry& entry, std::string_view file,
                     std::span<const std::string> options) {
  return RunLine(module, entry).text(file, options);
}

}  // namespace spry::cli
