#include "support/print_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <clocale>
#include <cmath>
#include <cstdio>

#include "support/error.hpp"
#include "support/half.hpp"
#include "support/small_float.hpp"

namespace spry {
namespace {

using Kind = PrintType::Kind;

constexpr int widest_field = 4096;
constexpr std::string_view digits = "0123456789";

bool is_among(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

std::uint64_t extended(std::uint64_t value, unsigned bits, bool is_signed) {
  const unsigned spare = 64 - bits;
  return is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value << spare) >> spare)
                   : value << spare >> spare;
}

/// A NaN loses its sign, which differs between devices.
double real_of(std::uint64_t value, const PrintType& type) {
  const double real = type.bits == 64                        ? std::bit_cast<double>(value)
                      : type.bits == 32                      ? std::bit_cast<float>(static_cast<std::uint32_t>(value))
                      : type.encoding == FloatEncoding::ieee ? from_half(static_cast<std::uint16_t>(value))
                                                             : from_small_float(type.encoding, value);
  return std::isnan(real) ? std::abs(real) : real;
}

std::string describe(const PrintType& type) {
  const char* noun = type.kind == Kind::floating ? "float" : type.kind == Kind::pointer ? "pointer" : "integer";
  if (type.count != 1) return fmt::format("a vector of {} {}s", type.count, noun);
  return fmt::format("{} {}", noun[0] == 'i' ? "an" : "a", noun);
}

/// The host program may have chosen a locale with a decimal comma.
class PlainLocale {
 public:
  PlainLocale() = default;
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale() { ::uselocale(earlier_); }

 private:
  static locale_t plain() {
    static auto* const locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  locale_t earlier_ = ::uselocale(plain());
};

struct Conversion {
  std::string flags;
  int width = 0;
  int precision = -1;
  int count = 1;
  unsigned bits = 0;  // Zero without a length modifier.
  char letter = 0;
};

class Formatter {
 public:
  Formatter(std::string_view format, PrintDialect dialect, const PrintArguments& arguments, std::string_view place)
      : rest_(format), is_shader_(dialect == PrintDialect::shader), arguments_(arguments), place_(place) {}

  std::string run() {
    while (!rest_.empty()) {
      const std::size_t plain = std::min(rest_.find('%'), rest_.size());
      text_ += rest_.substr(0, plain);
      rest_.remove_prefix(plain);
      start_ = rest_;
      if (take("%%")) {
        text_ += '%';
      } else if (take("%")) {
        convert(read_conversion());
      }
    }
    if (is_shader_ && !text_.ends_with('\n')) text_ += '\n';
    return std::move(text_);
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    std::string_view written = start_.substr(0, start_.size() - rest_.size());
    if (written.ends_with('\n')) written.remove_suffix(1);
    bad_program("{}: printf's \"{}\" {}", place_, written, why);
  }

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  char take_letter() {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  [[nodiscard]] bool is_at(std::string_view letters) const { return !rest_.empty() && is_among(rest_[0], letters); }

  int read_number() {
    std::int64_t number = 0;
    if (take("*")) {
      number = static_cast<std::int32_t>(next_argument({.letter = 'd'}).front());
    } else {
      while (is_at(digits) && number <= widest_field) number = 10 * number + (take_letter() - '0');
    }
    if (std::abs(number) > widest_field) refuse(fmt::format("is wider than the limit of {}", widest_field));
    return static_cast<int>(number);
  }

  unsigned read_length() {
    constexpr std::pair<std::string_view, unsigned> lengths[] = {
        {"hh", 8}, {"hl", 32}, {"h", 16}, {"ll", 64}, {"l", 64}, {"z", 64}, {"j", 64}, {"t", 64}, {"L", 64}};
    for (const auto& [letters, bits] : lengths) {
      if (take(letters)) return bits;
    }
    return 0;
  }

  Conversion read_conversion() {
    Conversion conversion;
    while (is_at("-+ #0")) conversion.flags += take_letter();
    conversion.width = read_number();
    if (take(".")) conversion.precision = read_number();
    if (take("v")) conversion.count = is_at(digits) ? read_number() : 0;
    conversion.bits = read_length();
    const bool is_complete = is_at("diouxXcspfFeEgGaA") && conversion.count != 0;
    if (!rest_.empty()) conversion.letter = take_letter();
    if (!is_complete) refuse("is not a conversion; a per cent sign is written %%");
    // The validation layer's spelling of a 64-bit number in hexadecimal.
    const bool is_wide = argument_ < arguments_.types.size() && arguments_.types[argument_].bits == 64;
    if (is_shader_ && is_wide && conversion.letter == 'u' && conversion.bits == 0 && take("l")) conversion.letter = 'x';
    return conversion;
  }

  std::span<const std::uint64_t> next_argument(const Conversion& conversion) {
    if (argument_ == arguments_.types.size()) {
      refuse(argument_ == 0
                 ? "has no argument"
                 : fmt::format("has no argument: only {} {} given", argument_, argument_ == 1 ? "was" : "were"));
    }
    const PrintType& type = arguments_.types[argument_++];
    const Kind wanted = is_among(conversion.letter, "fFeEgGaA") ? Kind::floating
                        : is_among(conversion.letter, "sp")     ? Kind::pointer
                                                                : Kind::signed_integer;
    const bool fits = conversion.letter == 's' ? type.kind == Kind::pointer
                                               : (wanted == Kind::floating) == (type.kind == Kind::floating);
    if (conversion.letter == 's' && !arguments_.string_at) refuse("needs a string, and shaders have none");
    if (!fits || conversion.count != type.count) {
      const auto count = static_cast<std::uint8_t>(std::min(conversion.count, 255));
      refuse(fmt::format("takes {}, but argument {} is {}", describe({wanted, 0, count}), argument_, describe(type)));
    }
    scalar_ += type.count;
    return arguments_.scalars.subspan(scalar_ - type.count, type.count);
  }

  void convert(const Conversion& conversion) {
    const std::span<const std::uint64_t> values = next_argument(conversion);
    for (const std::uint64_t& value : values) {
      if (&value != values.data()) text_ += is_shader_ ? ", " : ",";
      convert(conversion, arguments_.types[argument_ - 1], value);
    }
  }

  void convert(const Conversion& conversion, const PrintType& type, std::uint64_t value) {
    if (type.kind == Kind::floating) return append(conversion, "", real_of(value, type));
    if (conversion.letter == 'c') return append(conversion, "", static_cast<int>(value & 0xFF));
    if (conversion.letter == 's') {
      return append(conversion, "", std::string(arguments_.string_at(argument_ - 1)).c_str());
    }
    if (conversion.letter == 'p') {
      const Conversion as_text{.flags = conversion.flags, .width = conversion.width, .letter = 's'};
      return append(as_text, "", fmt::format("{:#x}", value).c_str());
    }
    // A shader's narrow integers are promoted here; a kernel's compiler has done so for all but vectors.
    unsigned bits = is_shader_ ? std::max<unsigned>(type.bits, 32) : type.bits;
    if (conversion.bits != 0 || (!is_shader_ && type.count == 1)) {
      bits = std::min(bits, conversion.bits != 0 ? conversion.bits : 32);
    }
    value = extended(value, type.bits, type.kind == Kind::signed_integer);
    append(conversion, "ll", static_cast<unsigned long long>(extended(value, bits, is_among(conversion.letter, "di"))));
  }

  template <class Argument>
  void append(const Conversion& conversion, std::string_view length, Argument argument) {
    const std::string format = fmt::format("%{}*.*{}{}", conversion.flags, length, conversion.letter);
    const auto print = [&](char* buffer, std::size_t size) {
      return std::max(0, std::snprintf(buffer, size, format.c_str(), conversion.width, conversion.precision, argument));
    };
    const std::size_t start = text_.size();
    text_.resize(start + print(nullptr, 0));
    print(text_.data() + start, text_.size() - start + 1);
  }

  std::string_view rest_;
  std::string_view start_;  // Of the conversion that is being read.
  bool is_shader_;
  const PrintArguments& arguments_;
  std::string_view place_;
  std::size_t argument_ = 0;
  std::size_t scalar_ = 0;
  std::string text_;
  PlainLocale locale_;
};

}  // namespace

std::string format_print(std::string_view format, PrintDialect dialect, const PrintArguments& arguments,
                         std::string_view place) {
  return Formatter(format, dialect, arguments, place).run();
}

std::string shortest_text(const PrintType& type, std::uint64_t bits) {
  if (type.bits == 1) return bits != 0 ? "true" : "false";
  if (type.kind == Kind::signed_integer)
    return std::to_string(static_cast<std::int64_t>(extended(bits, type.bits, true)));
  if (type.kind != Kind::floating) return std::to_string(bits);
  const double real = real_of(bits, type);
  const std::string text = type.bits == 64 ? fmt::format("{}", real) : fmt::format("{}", static_cast<float>(real));
  return text.find_first_of(".en") != std::string::npos ? text : text + ".0";
}

}  // namespace spry
