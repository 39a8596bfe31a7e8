#include "cli/data/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/data/arrays.hpp"
#include "cli/options.hpp"
#include "support/error.hpp"

namespace spry::cli {
namespace {

using Json = nlohmann::json;

constexpr std::size_t deepest_nesting = 100;

std::optional<Scalar> number_in(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned()) return json.get<std::uint64_t>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number_float()) return json.get<double>();
  const auto named = json.is_string() ? parse_number(json.get_ref<const std::string&>()) : std::nullopt;
  return named && !std::isfinite(to_double(*named)) ? named : std::nullopt;
}

/// Whether the lists are numbers in just that shape.
bool collect(const Json& json, std::span<const std::uint64_t> shape, std::vector<Scalar>& numbers) {
  if (shape.empty()) {
    const auto number = number_in(json);
    if (number) numbers.push_back(*number);
    return number.has_value();
  }
  return json.is_array() && json.size() == shape[0] && std::all_of(json.begin(), json.end(), [&](const Json& item) {
           return collect(item, shape.subspan(1), numbers);
         });
}

Value to_value(const Json& json, const std::string& source, std::size_t depth) {
  Shape shape;
  for (const Json* level = &json; level->is_array() && !level->empty(); level = &level->front()) {
    shape.push_back(level->size());
  }
  if (depth + shape.size() > deepest_nesting) bad_request("{} is nested more than {} deep", source, deepest_nesting);
  if (std::vector<Scalar> numbers; collect(json, shape, numbers)) return array_of(numbers, shape);
  if (json.is_object()) {
    std::vector<NamedValue> members;
    for (const auto& [name, member] : json.items()) members.emplace_back(name, to_value(member, source, depth + 1));
    return Value::record(std::move(members));
  }
  if (!json.is_array()) bad_request("{} holds {:.60}, which is not a number", source, json.dump(-1, ' ', true));
  std::vector<Value> items;
  items.reserve(json.size());
  for (const Json& item : json) items.push_back(to_value(item, source, depth + 1));
  return Value::list(std::move(items));
}

class Writer {
 public:
  explicit Writer(bool shorten) : shorten_(shorten) {}

  void write(const Layout& layout, const std::byte* bytes) {
    if (is_number(layout)) {
      const std::string number = number_text(number_type(layout), bytes);
      const bool finite = number.back() != 'n' && number.back() != 'f';
      text += finite || shorten_ ? number : json_string(number);
    } else if (layout.element) {
      write_elements(layout, bytes);
    } else {
      text += '{';
      for (std::size_t i = 0; i < layout.members.size(); ++i) {
        const Member& member = layout.members[i];
        text += fmt::format("{}{}: ", i == 0 ? "" : ", ",
                            json_string(member.name.empty() ? std::to_string(i) : member.name));
        write(*member.layout, bytes + member.offset);
      }
      text += '}';
    }
  }

  std::string text;

 private:
  void write_elements(const Layout& layout, const std::byte* bytes) {
    const std::uint64_t each = number_count(*layout.element);
    const std::uint64_t leading = each == 1 ? 12 : each <= 16 ? 3 : 1;
    const bool cut = shorten_ && layout.length > leading + (each == 1 ? 4 : 1);
    text += '[';
    for (std::uint64_t i = 0; i < layout.length; ++i) {
      if (i != 0) text += ", ";
      if (cut && i == leading) {
        text += "..., ";
        i = layout.length - 1;
      }
      write(*layout.element, bytes + i * layout.stride);
    }
    text += ']';
  }

  bool shorten_;
};

std::string written(const Value& packed, bool shorten) {
  Writer writer(shorten);
  writer.write(*packed.layout(), packed.bytes().data());
  return std::move(writer.text);
}

}  // namespace

Value read_json(std::string_view text, const std::string& source) {
  try {
    return to_value(Json::parse(text, nullptr, true, true), source, 0);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    bad_request("{} is not valid JSON: {:.300}", source, message.substr(message.find("] ") + 2));
  }
}

std::string write_json(const Value& packed) { return written(packed, false); }

std::string write_short_view(const Value& packed) { return written(packed, true); }

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace spry::cli
