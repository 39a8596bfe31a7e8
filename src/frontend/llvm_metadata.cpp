#include "frontend/llvm_metadata.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace spry::frontend {
namespace {

constexpr std::uint64_t byte_bits = 8;

/// Without its quotes, and with each `\5C` made a byte.
std::string unquoted(std::string_view text) {
  std::string result;
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    unsigned letter = static_cast<unsigned char>(text[at]);
    if (letter == '\\' && at + 3 < text.size() && text[at + 1] != '\\') {
      std::from_chars(&text[at + 1], &text[at + 3], letter, 16);
      at += 2;
    } else if (letter == '\\') {
      ++at;
    }
    result += static_cast<char>(letter);
  }
  return result;
}

}  // namespace

std::string_view word_after(std::string_view line, std::string_view key) {
  const std::size_t at = line.rfind(key);
  if (at == std::string_view::npos) return {};
  line.remove_prefix(at + key.size());
  return line.substr(0, line.find_first_of(" ,(){"));
}

LlvmMetadata::LlvmMetadata(const std::vector<std::string_view>& lines) {
  for (const std::string_view line : lines) {
    const std::size_t equals = line.starts_with('!') ? line.find(" = ") : std::string_view::npos;
    if (equals != std::string_view::npos) nodes_.emplace(line.substr(0, equals), line.substr(equals));
  }
}

std::string_view LlvmMetadata::body(std::string_view node) const {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return {};
  const std::size_t open = found->second.find_first_of("({");
  return open == std::string_view::npos ? "" : found->second.substr(open + 1, found->second.size() - open - 2);
}

std::vector<std::string_view> LlvmMetadata::items(std::string_view node) const {
  const std::string_view all = body(node);
  std::vector<std::string_view> items;
  std::size_t start = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (all[at] == '"') quoted = !quoted;
    if (quoted || all[at] != ',') continue;
    items.push_back(all.substr(start, at - start));
    start = at + 2;
  }
  if (start < all.size()) items.push_back(all.substr(start));
  return items;
}

std::string_view LlvmMetadata::field(std::string_view node, std::string_view name) const {
  for (const std::string_view item : items(node)) {
    if (item.starts_with(name) && item.substr(name.size()).starts_with(": ")) return item.substr(name.size() + 2);
  }
  return {};
}

std::uint64_t LlvmMetadata::number(std::string_view node, std::string_view name) const {
  const std::string_view digits = field(node, name);
  std::uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

std::string LlvmMetadata::text(std::string_view node, std::string_view name) const {
  return unquoted(field(node, name));
}

class LlvmMetadata::Describer {
 public:
  explicit Describer(const LlvmMetadata& metadata) : metadata_(metadata) {}

  std::string run(std::string_view node) {
    add(node, {}, 0);
    return known_ ? words_ : " unknown";
  }

 private:
  /// `alias` is the name of the typedef that led here.
  void add(std::string_view node, const std::string& alias, int depth) {
    constexpr int deepest = 64;
    constexpr std::size_t longest = 1 << 16;
    known_ = known_ && depth < deepest && words_.size() < longest;
    if (!known_) return;
    const std::string_view tag = metadata_.field(node, "tag");
    const std::string_view base = metadata_.field(node, "baseType");
    if (node.empty() || node == "null") {
      words_ += " uchar";  // void
    } else if (!metadata_.field(node, "encoding").empty()) {
      words_ += " " + scalar_name(node);
    } else if (tag == "DW_TAG_pointer_type") {
      add_pointer(base, depth);
    } else if (tag == "DW_TAG_array_type") {
      add_array(node, depth);
    } else if (tag == "DW_TAG_structure_type" || tag == "DW_TAG_class_type" || tag == "DW_TAG_union_type") {
      add_structure(node, alias, depth);
    } else if (tag == "DW_TAG_enumeration_type") {
      words_ += " int";
      known_ = metadata_.number(node, "size") == 32;
    } else {
      if (tag == "DW_TAG_const_type") words_ += " const";
      known_ = tag != "DW_TAG_reference_type" && !tag.empty();
      add(base, tag == "DW_TAG_typedef" ? metadata_.text(node, "name") : alias, depth + 1);
    }
  }

  std::string scalar_name(std::string_view node) {
    const std::string_view encoding = metadata_.field(node, "encoding");
    const std::uint64_t bits = metadata_.number(node, "size");
    if (encoding == "DW_ATE_boolean") return "bool";
    if (encoding == "DW_ATE_float") return bits == 16 ? "half" : bits == 32 ? "float" : "double";
    known_ = bits <= 64;
    const char* stem = bits == byte_bits ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
    return fmt::format("{}{}", encoding.starts_with("DW_ATE_signed") ? "" : "u", stem);
  }

  /// What a struct's pointer leads to could be that struct again, so there it is taken as bytes.
  void add_pointer(std::string_view pointee, int depth) {
    words_ += " pointer";
    const std::size_t start = words_.size();
    const bool in_structure = std::exchange(behind_member_, structures_open_ != 0);
    add(pointee, {}, depth + 1);
    behind_member_ = in_structure;
    if (known_ || structures_open_ == 0) return;
    words_.resize(start);
    words_ += " uchar";
    known_ = true;
  }

  void add_array(std::string_view node, int depth) {
    const bool vector = metadata_.field(node, "flags") == "DIFlagVector";
    for (const std::string_view range : metadata_.items(metadata_.field(node, "elements"))) {
      words_ += fmt::format(" {} {}", vector ? "vector" : "array", metadata_.number(range, "count"));
    }
    add(metadata_.field(node, "baseType"), {}, depth + 1);
  }

  /// A union goes by its first largest member.
  void add_structure(std::string_view node, const std::string& alias, int depth) {
    std::vector<std::string_view> members = metadata_.items(metadata_.field(node, "elements"));
    const auto has_flag = [&](std::string_view member, std::string_view flag) {
      return metadata_.field(member, "flags").find(flag) != std::string_view::npos;
    };
    known_ = !behind_member_ && std::ranges::none_of(members, [&](std::string_view member) {
      return metadata_.field(member, "tag") == "DW_TAG_inheritance" || has_flag(member, "BitField");
    });
    std::erase_if(members, [&](std::string_view member) {
      return metadata_.field(member, "tag") != "DW_TAG_member" || has_flag(member, "Static");
    });
    known_ = known_ && !members.empty();
    if (!known_) return;
    if (metadata_.field(node, "tag") == "DW_TAG_union_type") {
      members = {std::ranges::max(members, {}, [&](std::string_view each) { return metadata_.number(each, "size"); })};
    }
    words_ += fmt::format(" struct {} {} {}", as_word(alias.empty() ? metadata_.text(node, "name") : alias),
                          metadata_.number(node, "size") / byte_bits, members.size());
    ++structures_open_;
    for (const std::string_view member : members) {
      words_ += fmt::format(" {} {}", as_word(metadata_.text(member, "name")),
                            metadata_.number(member, "offset") / byte_bits);
      add(metadata_.field(member, "baseType"), {}, depth + 1);
    }
    --structures_open_;
  }

  static std::string as_word(std::string name) {
    std::erase(name, ' ');
    return name.empty() ? "-" : name;
  }

  const LlvmMetadata& metadata_;
  std::string words_;
  bool known_ = true;
  int structures_open_ = 0;
  bool behind_member_ = false;
};

std::string LlvmMetadata::describe_type(std::string_view node) const { return Describer(*this).run(node).substr(1); }

}  // namespace spry::frontend
