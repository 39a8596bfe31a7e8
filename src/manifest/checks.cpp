#include "manifest/checks.hpp"

#include <algorithm>
#include <unordered_set>

#include "manifest/reflect.hpp"
#include "spry/module.hpp"
#include "support/error.hpp"

namespace spry::manifest {
namespace {

/// Vulkan lets a shader take a combined descriptor's image and sampler as two variables.
bool may_share(BindingKind a, BindingKind b) {
  const auto is_part_of_combined = [](BindingKind kind) {
    return kind == BindingKind::sampled_image || kind == BindingKind::sampler ||
           kind == BindingKind::combined_image_sampler;
  };
  return a == b || (is_part_of_combined(a) && is_part_of_combined(b));
}

std::string overlap_in(const Layout& layout, const std::string& path, std::unordered_set<const Layout*>& seen) {
  if (!seen.insert(&layout).second) return {};
  if (layout.kind == Layout::Kind::array) {
    if (layout.length != 1 && layout.element->size > layout.stride) {
      return fmt::format("each element of {} overlaps the next", path);
    }
    return overlap_in(*layout.element, path + "[]", seen);
  }
  std::vector<Member> members = layout.members;
  std::ranges::sort(members, {}, [](const Member& member) { return std::pair(member.offset, member.layout->size); });
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Member& member = members[i];
    if (i + 1 < members.size() && member.offset + member.layout->size > members[i + 1].offset) {
      return fmt::format("{0}.{1} ({2}) overlaps {0}.{3}, which stays at offset {4}", path, member.name,
                         member.layout->type, members[i + 1].name, members[i + 1].offset);
    }
    if (std::string found = overlap_in(*member.layout, path + "." + member.name, seen); !found.empty()) return found;
  }
  return {};
}

}  // namespace

void require_distinct_bindings(const Manifest& manifest, const std::string& module_name) {
  for (const Entry& entry : manifest.entries) {
    const Binding* first = nullptr;
    for (const BindingUse& use : entry.bindings) {
      const Binding& binding = manifest.bindings[use.index];
      if (binding.kind == BindingKind::other) continue;
      if (first == nullptr || first->set != binding.set || first->binding != binding.binding) first = &binding;
      if (may_share(first->kind, binding.kind)) continue;
      bad_program("{}: the entry \"{}\" uses both \"{}\" ({}) and \"{}\" ({}) at set {}, binding {}; give each its own",
                  module_name, entry.name, label_of(*first), to_string(first->kind), label_of(binding),
                  to_string(binding.kind), binding.set, binding.binding);
    }
  }
}

std::string find_overlap(const Manifest& manifest) {
  std::unordered_set<const Layout*> seen;
  std::string found;
  const auto look_in = [&](const Binding& binding) {
    if (found.empty() && binding.layout) found = overlap_in(*binding.layout, label_of(binding), seen);
  };
  for (const Entry& entry : manifest.entries) {
    for (const BindingUse& use : entry.bindings) look_in(manifest.bindings[use.index]);
    if (entry.push_constant) look_in(manifest.push_constants[entry.push_constant->index]);
  }
  return found;
}

}  // namespace spry::manifest
