#include "cli/data/json.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/data/arrays.hpp"
#include "cli/data/words.hpp"
#include "spry/resident.hpp"
#include "support/error.hpp"

namespace spry::cli {
namespace {

using Json = nlohmann::json;

constexpr std::size_t deepest_nesting = 100;

[[noreturn]] void refuse_nesting(const std::string& source) {
  bad_request("{} is nested more than {} deep", source, deepest_nesting);
}

/// The place of the last character of the string or comment that starts at `start`, or else `start` itself.
std::size_t end_of_quoted(std::string_view text, std::size_t start) {
  const std::string_view rest = text.substr(start);
  if (rest.starts_with("//")) return std::min(text.find_first_of("\r\n", start), text.size());
  if (rest.starts_with("/*")) return std::min(text.find("*/", start + 2), text.size()) + 1;
  if (!rest.starts_with('"')) return start;
  std::size_t end = start + 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return end;
}

/// Before it is parsed, since the parser would first build every level.
std::string_view shallow(std::string_view text, const std::string& source) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"' || letter == '/') at = end_of_quoted(text, at);
    if ((letter == '[' || letter == '{') && ++depth > deepest_nesting) refuse_nesting(source);
    if ((letter == ']' || letter == '}') && depth != 0) --depth;
  }
  return text;
}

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

Value to_value(const Json& json, const std::string& source) {
  Shape shape;
  for (const Json* level = &json; level->is_array() && !level->empty(); level = &level->front()) {
    shape.push_back(level->size());
  }
  if (std::vector<Scalar> numbers; collect(json, shape, numbers)) return array_of(numbers, shape);
  if (json.is_object()) {
    std::vector<NamedValue> members;
    for (const auto& [name, member] : json.items()) members.emplace_back(name, to_value(member, source));
    return Value::record(std::move(members));
  }
  if (!json.is_array()) bad_request("{} holds {:.60}, which is not a number", source, json.dump(-1, ' ', true));
  std::vector<Value> items;
  items.reserve(json.size());
  for (const Json& item : json) items.push_back(to_value(item, source));
  return Value::list(std::move(items));
}

Value with_references(const Json& json, const Layout& layout, const References& references, const std::string& source,
                      std::size_t depth) {
  // A reference may lead to another without any bracket.
  if (depth > deepest_nesting) refuse_nesting(source);
  const auto inner = [&](const Json& part, const Layout& type) {
    return with_references(part, type, references, source, depth + (&part == &json && !layout.pointee ? 0 : 1));
  };
  if (layout.pointee && json.is_null()) return 0;
  if (layout.pointee && json.is_structured() && *layout.pointee < references.pointees.size()) {
    return AnyResident(inner(json, *references.pointees[*layout.pointee]));
  }
  if (layout.pointee && json.is_number()) require_usable(json.get<double>(), source, references);
  const std::vector<Member>& members = layout.members;
  if (!holds_references(layout) || layout.pointee) return to_value(json, source);
  if (members.size() == 1 && !json.contains(members[0].name)) return inner(json, *members[0].layout);
  if (json.is_object()) {
    std::vector<NamedValue> named;
    for (const auto& [name, part] : json.items()) {
      const auto member = std::ranges::find(members, name, &Member::name);
      named.emplace_back(name, member == members.end() ? to_value(part, source) : inner(part, *member->layout));
    }
    return Value::record(std::move(named));
  }
  if (!json.is_array() || (!layout.element && json.size() != members.size())) return to_value(json, source);
  std::vector<Value> items;
  for (const Json& item : json) {
    items.push_back(inner(item, layout.element ? *layout.element : *members[items.size()].layout));
  }
  return Value::list(std::move(items));
}

/// Python writes NaN and Infinity bare, and so does the short view.
std::string with_quoted_words(std::string_view text) {
  std::string result;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at + (text[at] == '-' || (in_string && text[at] == '\\') ? 1 : 0);
    while (end < text.size() && std::isalpha(static_cast<unsigned char>(text[end])) != 0) ++end;
    if (in_string && text[at] == '\\') end = at + 2;
    const std::string_view word = text.substr(at, std::max<std::size_t>(end - at, 1));
    const auto number = in_string || word.size() < 3 ? std::nullopt : parse_number(word);
    const std::string_view quote = number && !std::isfinite(to_double(*number)) ? "\"" : "";
    result.append(quote).append(word).append(quote);
    in_string ^= word == "\"";
    at += word.size();
  }
  return result;
}

/// The parser alone would keep the last value of a name that an object has twice.
class RepeatedNames : public nlohmann::json_sax<Json> {
 public:
  explicit RepeatedNames(const std::string& source) : source_(source) {}

  bool start_object(std::size_t) override {
    objects_.emplace_back();
    return true;
  }
  bool key(std::string& name) override {
    if (objects_.back().insert(name).second) return true;
    bad_request("{} has the name {:.60} twice in one object", source_, json_string(name));
  }
  bool end_object() override {
    objects_.pop_back();
    return true;
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const std::string&) override { return true; }
  bool string(std::string&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_array(std::size_t) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(std::size_t, const std::string&, const Json::exception&) override { return false; }

 private:
  const std::string& source_;
  std::vector<std::set<std::string>> objects_;
};

Json parse_strictly(std::string_view text, const std::string& source, bool throws) {
  Json json = Json::parse(shallow(text, source), nullptr, throws, true);
  if (RepeatedNames check(source); text.find('{') != std::string_view::npos) {
    Json::sax_parse(text, &check, Json::input_format_t::json, true, true);
  }
  return json;
}

Json parse(std::string_view text, const std::string& source) {
  // The parser would take it for the end, and drop what follows.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    bad_request("{} is not valid JSON: byte {} is zero", source, zero + 1);
  }
  try {
    return parse_strictly(text, source, true);
  } catch (const Json::exception& error) {
    Json lenient = parse_strictly(with_quoted_words(text), source, false);
    if (!lenient.is_discarded()) return lenient;
    const std::string_view message = error.what();
    bad_request("{} is not valid JSON: {:.300}", source, message.substr(message.find("] ") + 2));
  }
}

class Writer {
 public:
  explicit Writer(bool shorten) : shorten_(shorten) {}

  void write(const Layout& layout, const std::byte* bytes) {
    if (is_number(layout)) {
      const std::string number = number_text(number_type(layout), bytes);
      text += shorten_ ? number : json_number(number);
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

Value read_json(std::string_view text, const std::string& source) { return to_value(parse(text, source), source); }

void require_usable(double address, const std::string& source, const References& references) {
  if (address == 0 || references.any_address) return;
  bad_request("{} holds the address {}, where this device has no buffer; give the data that it should point to", source,
              address);
}

bool holds_references(const Layout& layout) {
  if (layout.element) return holds_references(*layout.element);
  return layout.pointee ||
         std::ranges::any_of(layout.members, [](const Member& member) { return holds_references(*member.layout); });
}

Value read_json(std::string_view text, const std::string& source, const Layout& layout, const References& references) {
  return with_references(parse(text, source), layout, references, source, 0);
}

std::string write_json(const Value& packed) { return written(packed, false); }

std::string write_short_view(const Value& packed) { return written(packed, true); }

std::string json_number(const std::string& text) {
  return text.ends_with("nan") || text.ends_with("inf") ? json_string(text) : text;
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace spry::cli
