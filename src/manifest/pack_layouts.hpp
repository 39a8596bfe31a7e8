// Questions about layouts that packing asks, and the words for its messages.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "spry/manifest.hpp"

namespace spry::manifest {

using LayoutPtr = std::shared_ptr<const Layout>;

/// No packed value is larger, so sums of offsets cannot overflow.
constexpr std::uint64_t largest_value = std::uint64_t{1} << 47;

inline bool is_number(const Layout& layout) {
  return layout.kind == Layout::Kind::scalar || layout.kind == Layout::Kind::pointer;
}
inline bool is_struct(const Layout& layout) { return layout.kind == Layout::Kind::structure; }
/// A vector, matrix or array.
inline bool is_sequence(const Layout& layout) { return !is_number(layout) && !is_struct(layout); }
/// A struct of one member, which stands for that member.
inline bool is_wrapper(const Layout& layout) { return is_struct(layout) && layout.members.size() == 1; }
/// One that a compiler made, and that no name or message mentions.
inline bool is_unnamed_wrapper(const Layout& layout) { return is_wrapper(layout) && layout.members[0].name.empty(); }
/// One that `struct_layout` made. Its fields must match their partners in count and kind.
bool is_host_struct(const Layout& layout);
/// A kernel's integer whose source is unknown, such as `i32`. It shows as unsigned, and takes numbers of either sign.
bool is_signless(const Layout& layout);
std::string signless_name(std::uint32_t bits);
/// Whether it is an unsized array, or ends in one.
bool is_unsized(const Layout& layout);
/// Whether the same numbers lie in the same places, whatever their names.
bool same_shape(const Layout& left, const Layout& right);

ScalarType number_type(const Layout& layout);
/// As GLSL spells it.
std::string type_name(ScalarType type);
/// How many numbers it holds.
std::uint64_t number_count(const Layout& layout);

/// Members or elements.
std::uint64_t part_count(const Layout& layout);
std::uint64_t part_offset(const Layout& layout, std::uint64_t index);
const LayoutPtr& part_layout(const Layout& layout, std::uint64_t index);

/// A place inside a value, kept on the stack and spelt out only for a message.
class Path {
 public:
  explicit Path(std::string_view root) : name_(root) {}

  /// The result refers to this path and to `layout`.
  [[nodiscard]] Path part(const Layout& layout, std::uint64_t index) const;
  [[nodiscard]] Path element(std::uint64_t index) const;
  [[nodiscard]] std::string text() const;

 private:
  Path(const Path* parent, std::string_view name, std::uint64_t index, bool member)
      : parent_(parent), name_(name), index_(index), member_(member) {}

  const Path* parent_ = nullptr;
  std::string_view name_;
  std::uint64_t index_ = 0;
  bool member_ = false;
};

/// `3 numbers`, `a struct of 2 fields`.
std::string describe_data(const Layout& layout);
/// `a vec3`, `an int`.
std::string with_article(std::string_view noun);

/// Says that the place has this type, but that something else was given.
[[noreturn]] void refuse(const Path& path, const Layout& layout, std::string_view given, std::string_view advice = {});

}  // namespace spry::manifest
