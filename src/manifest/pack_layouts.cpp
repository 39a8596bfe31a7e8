#include "manifest/pack_layouts.hpp"

#include <algorithm>
#include <cctype>

#include "spry/detail/host_types.hpp"
#include "support/error.hpp"
#include "support/small_float.hpp"

namespace spry {
namespace {

constexpr std::string_view host_struct_name = "C++ struct";

}  // namespace

std::shared_ptr<const Layout> scalar_layout(ScalarType type) {
  if (type.encoding != FloatEncoding::ieee &&
      (type.kind != ScalarKind::floating || type.bits != small_float(type.encoding).bits)) {
    bad_request("{} is a float of {} bits", manifest::type_name({ScalarKind::floating, 0, type.encoding}),
                small_float(type.encoding).bits);
  }
  return std::make_shared<Layout>(Layout{.type = manifest::type_name(type), .scalar = type, .size = type.bits / 8});
}

std::shared_ptr<const Layout> array_layout(std::shared_ptr<const Layout> element, std::uint64_t length,
                                           std::uint64_t stride) {
  if (!element) bad_request("an array's layout needs that of its elements");
  if (length > manifest::largest_value / std::max<std::uint64_t>({stride, element->size, 1})) {
    bad_request("an array of {} {} is larger than any memory", length, element->type);
  }
  std::string type = element->type;
  type.insert(std::min(type.find('['), type.size()), fmt::format("[{}]", length));
  return std::make_shared<Layout>(Layout{.kind = Layout::Kind::array,
                                         .type = std::move(type),
                                         .size = length == 0 ? 0 : (length - 1) * stride + element->size,
                                         .stride = stride,
                                         .length = length,
                                         .element = std::move(element)});
}

std::shared_ptr<const Layout> struct_layout(std::vector<Member> members) {
  Layout layout{.kind = Layout::Kind::structure, .type = std::string(host_struct_name), .members = std::move(members)};
  for (const Member& member : layout.members) {
    if (!member.layout) bad_request("a struct's layout needs that of each member");
    layout.size = std::max(layout.size, member.offset + member.layout->size);
  }
  return std::make_shared<Layout>(std::move(layout));
}

namespace manifest {

bool is_host_struct(const Layout& layout) { return is_struct(layout) && layout.type == host_struct_name; }

bool is_signless(const Layout& layout) {
  return layout.scalar.kind == ScalarKind::unsigned_integer && layout.type.starts_with('i') &&
         layout.type == signless_name(layout.scalar.bits);
}

std::string signless_name(std::uint32_t bits) { return fmt::format("i{}", bits); }

bool is_unsized(const Layout& layout) {
  if (is_struct(layout)) return !layout.members.empty() && is_unsized(*layout.members.back().layout);
  return layout.kind == Layout::Kind::array && layout.length == 0;
}

bool same_shape(const Layout& left, const Layout& right) {
  if (left.kind != right.kind || left.size != right.size) return false;
  if (is_number(left)) return left.scalar == right.scalar;
  if (is_sequence(left)) {
    return left.length == right.length && left.stride == right.stride && same_shape(*left.element, *right.element);
  }
  return std::ranges::equal(left.members, right.members, [](const Member& one, const Member& other) {
    return one.offset == other.offset && same_shape(*one.layout, *other.layout);
  });
}

ScalarType number_type(const Layout& layout) {
  return layout.kind == Layout::Kind::pointer ? ScalarType{ScalarKind::unsigned_integer, 64} : layout.scalar;
}

std::string type_name(ScalarType type) {
  if (type.kind == ScalarKind::boolean) return "bool";
  if (type.encoding != FloatEncoding::ieee) return std::string(small_float(type.encoding).name);
  if (type == ScalarType{ScalarKind::floating, 64}) return "double";
  const char* stem = type.kind == ScalarKind::floating         ? "float"
                     : type.kind == ScalarKind::signed_integer ? "int"
                                                               : "uint";
  return type.bits == 32 ? stem : fmt::format("{}{}_t", stem, type.bits);
}

std::uint64_t number_count(const Layout& layout) {
  if (is_number(layout)) return 1;
  if (is_sequence(layout)) return layout.length * number_count(*layout.element);
  std::uint64_t count = 0;
  for (const Member& member : layout.members) count += number_count(*member.layout);
  return count;
}

std::uint64_t part_count(const Layout& layout) { return is_struct(layout) ? layout.members.size() : layout.length; }

std::uint64_t part_offset(const Layout& layout, std::uint64_t index) {
  return is_struct(layout) ? layout.members[index].offset : index * layout.stride;
}

const LayoutPtr& part_layout(const Layout& layout, std::uint64_t index) {
  return is_struct(layout) ? layout.members[index].layout : layout.element;
}

Path Path::part(const Layout& layout, std::uint64_t index) const {
  if (is_unnamed_wrapper(layout)) return *this;
  return is_struct(layout) ? Path(this, layout.members[index].name, index, true) : element(index);
}

Path Path::element(std::uint64_t index) const { return {this, {}, index, false}; }

std::string Path::text() const {
  if (parent_ == nullptr) return std::string(name_);
  const std::string parent = parent_->text();
  if (!member_) return fmt::format("{}[{}]", parent, index_);
  return parent + (parent.empty() ? "" : ".") + (name_.empty() ? std::to_string(index_) : std::string(name_));
}

std::string describe_data(const Layout& layout) {
  if (is_number(layout)) return "a single number";
  if (is_struct(layout)) {
    return fmt::format("a struct of {} field{}", layout.members.size(), layout.members.size() == 1 ? "" : "s");
  }
  std::string shape = std::to_string(layout.length);
  const Layout* element = layout.element.get();
  for (; is_sequence(*element); element = element->element.get()) shape += fmt::format(" by {}", element->length);
  return fmt::format("{} {}{}", shape, is_struct(*element) ? "struct" : "number", shape == "1" ? "" : "s");
}

std::string with_article(std::string_view noun) {
  const bool vowel = noun.find_first_of("aeioAEIO") == 0;
  return fmt::format("{} {}", vowel ? "an" : "a", noun);
}

void refuse(const Path& path, const Layout& layout, std::string_view given, std::string_view advice) {
  std::string members = is_struct(layout) ? fmt::format(" of {} members", layout.members.size()) : "";
  if (is_struct(layout) && given.ends_with("numbers") && !is_unsized(layout)) {
    members = fmt::format(" of {} numbers", number_count(layout));
  }
  const bool plural = given.ends_with('s') && !given.starts_with("a ") && !given.starts_with("an ");
  bad_request("{} is {}{}, but {} {} given{}{}", path.text(), with_article(layout.type), members, given,
              plural ? "were" : "was", advice.empty() ? "" : "; ", advice);
}

}  // namespace manifest
}  // namespace spry
