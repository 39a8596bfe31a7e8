#include "manifest/pack_value.hpp"

#include <algorithm>

#include "manifest/pack.hpp"
#include "manifest/pack_plan.hpp"
#include "support/error.hpp"

namespace spry {
namespace {

using Data = ValueNode::Data;
using List = ValueNode::List;
using Record = ValueNode::Record;
using Zeros = ValueNode::Zeros;

/// What messages call a value that is being read.
constexpr std::string_view result_name = "the result";

Value copy_of(manifest::LayoutPtr layout, std::span<const std::byte> bytes) {
  return ValueNode::own(std::move(layout), {bytes.begin(), bytes.end()});
}

}  // namespace

Value ValueNode::own(manifest::LayoutPtr layout, std::vector<std::byte> bytes) {
  const auto owner = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
  return make(Data{std::move(layout), *owner, owner});
}

std::string ValueNode::describe(const Value& value) {
  if (const auto* data = get<Data>(value)) {
    return data->layout ? manifest::describe_data(*data->layout) : fmt::format("{} raw bytes", data->bytes.size());
  }
  if (const auto* list = get<List>(value)) {
    const std::size_t count = list->items.size();
    const char* plural = count == 1 ? "" : "s";
    if (list->kind != List::Kind::items) return fmt::format("a struct of {} field{}", count, plural);
    if (std::ranges::all_of(list->items, manifest::is_one_number)) return fmt::format("{} number{}", count, plural);
    return fmt::format("a list of {}", count);
  }
  if (const auto* zeros = get<Zeros>(value)) return zeros->count ? fmt::format("{} zeros", *zeros->count) : "\"zeros\"";
  if (const auto* handle = get<Handle>(value)) return std::string((*handle)->description());
  return value.has_value() ? "an object" : "no value";
}

Value::Value(std::initializer_list<Value> items) : Value(list(items)) {}

Value Value::list(std::vector<Value> items) { return ValueNode::make(List{std::move(items)}); }

Value Value::from_fields(std::vector<Value> fields) {
  return ValueNode::make(List{std::move(fields), List::Kind::host_fields});
}

Value Value::record(std::vector<NamedValue> members) { return ValueNode::make(Record{std::move(members)}); }

Value Value::from_layout(std::shared_ptr<const Layout> layout, std::span<const std::byte> bytes,
                         std::shared_ptr<const void> owner) {
  if (!layout) bad_request("a value needs a layout; raw_bytes takes bytes without one");
  if (bytes.size() < layout->size) {
    bad_request("{} takes {} bytes, but {} were given", manifest::with_article(layout->type), layout->size,
                bytes.size());
  }
  return owner ? ValueNode::make(Data{std::move(layout), bytes, std::move(owner)}) : copy_of(std::move(layout), bytes);
}

Value zeros() { return ValueNode::make(Zeros{}); }

Value zeros(std::uint64_t count) { return ValueNode::make(Zeros{count}); }

Value raw_bytes(std::span<const std::byte> bytes) { return copy_of(nullptr, bytes); }

Value Value::packed(const std::shared_ptr<const Layout>& layout, std::string_view name) const {
  if (!layout) bad_request("{} cannot be packed without a layout", name);
  const manifest::Path path(name);
  const manifest::Sized sized = manifest::measure(*this, layout, path);
  const Data* data = ValueNode::get<Data>(*this);
  if (data != nullptr && data->layout && data->bytes.size() >= sized.bytes &&
      manifest::CopyPlan(*data->layout, *sized.layout, path).changes_nothing()) {
    return ValueNode::make(Data{sized.layout, data->bytes.first(sized.bytes), data->owner});
  }
  return ValueNode::own(sized.layout, manifest::pack(*this, sized, path));
}

std::shared_ptr<const Layout> Value::layout() const {
  const Data* data = ValueNode::get<Data>(*this);
  return data != nullptr ? data->layout : nullptr;
}

std::span<const std::byte> Value::bytes() const {
  if (const Data* data = ValueNode::get<Data>(*this)) return data->bytes;
  bad_request("{} has no bytes until it is packed", ValueNode::describe(*this));
}

std::size_t Value::size() const {
  if (const auto* list = ValueNode::get<List>(*this)) return list->items.size();
  if (const auto* record = ValueNode::get<Record>(*this)) return record->members.size();
  const Data* data = ValueNode::get<Data>(*this);
  return data != nullptr && data->layout ? manifest::part_count(*data->layout) : 0;
}

Value Value::operator[](std::size_t index) const {
  if (index >= size()) bad_request("there is no part {} in {}", index, ValueNode::describe(*this));
  if (const auto* list = ValueNode::get<List>(*this)) return list->items[index];
  if (const auto* record = ValueNode::get<Record>(*this)) return record->members[index].value;
  const Data& data = *ValueNode::get<Data>(*this);
  const manifest::LayoutPtr& part = manifest::part_layout(*data.layout, index);
  // An array keeps the padding of its last element.
  const std::uint64_t padded = part->kind == Layout::Kind::array ? part->length * part->stride : 0;
  const auto rest = data.bytes.subspan(std::min(manifest::part_offset(*data.layout, index), data.bytes.size()));
  return ValueNode::make(Data{part, rest.first(std::min(std::max(part->size, padded), rest.size())), data.owner});
}

Value Value::as_parts(std::size_t count) const {
  const manifest::LayoutPtr own = layout();
  if (count == 1 && own && !manifest::is_wrapper(*own) && size() != 1) return list({*this});
  if (count != 1 && own && manifest::is_wrapper(*own)) return (*this)[0].as_parts(count);
  if (size() != count) bad_request("{} cannot be read as {} parts", ValueNode::describe(*this), count);
  return *this;
}

Value Value::as_list() const {
  const manifest::LayoutPtr own = layout();
  if (own && manifest::is_wrapper(*own)) return (*this)[0].as_list();
  if (own ? manifest::is_number(*own) : ValueNode::get<List>(*this) == nullptr) {
    bad_request("{} cannot be read as a list", ValueNode::describe(*this));
  }
  return *this;
}

std::size_t Value::count_as(const std::shared_ptr<const Layout>& element, std::size_t stride) const {
  return manifest::measure(*this, array_layout(element, 0, stride), manifest::Path(result_name)).layout->length;
}

void Value::unpack(const std::shared_ptr<const Layout>& layout, std::span<std::byte> bytes) const {
  std::ranges::fill(bytes.first(manifest::is_all_zero(*this) ? bytes.size() : 0), std::byte{});
  manifest::pack_into(*this, *layout, bytes.data(), manifest::Path(result_name));
}

}  // namespace spry
