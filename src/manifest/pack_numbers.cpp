#include "manifest/pack_numbers.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "manifest/pack_layouts.hpp"
#include "support/error.hpp"
#include "support/half.hpp"
#include "support/small_float.hpp"

namespace spry::manifest {
namespace {

struct Half {
  std::uint16_t bits;
};

template <FloatEncoding Encoding, class Bits = std::uint8_t>
struct Encoded {
  static constexpr FloatEncoding encoding = Encoding;
  Bits bits;
};

template <class Stored>
concept IsEncoded = requires { Stored::encoding; };

template <class Bits>
struct Boolean {
  Bits bits;
};

template <class Stored>
auto load(const std::byte* bytes) {
  Stored stored{};
  std::memcpy(&stored, bytes, sizeof stored);
  if constexpr (std::is_arithmetic_v<Stored>) {
    return stored;
  } else if constexpr (std::is_same_v<Stored, Half>) {
    return from_half(stored.bits);
  } else if constexpr (IsEncoded<Stored>) {
    return from_small_float(Stored::encoding, stored.bits);
  } else {
    return static_cast<std::uint8_t>(stored.bits != 0);
  }
}

/// Whether the number fits.
template <class From, class To>
bool narrow(From number, To& result) {
  if constexpr (std::is_same_v<To, Half>) {
    result.bits = to_half(static_cast<double>(number));
    return !std::isinf(from_half(result.bits)) || std::isinf(number);
  } else if constexpr (IsEncoded<To>) {
    const std::optional<std::uint32_t> bits = to_small_float(To::encoding, static_cast<double>(number));
    result.bits = bits.value_or(0);
    return bits.has_value();
  } else if constexpr (std::is_floating_point_v<To>) {
    result = static_cast<To>(number);
    return !std::isinf(result) || std::isinf(number);
  } else if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    result = static_cast<To>(number);  // NOLINT(bugprone-signed-char-misuse): these are numbers, not text.
    return std::in_range<To>(number);
  } else if constexpr (std::is_integral_v<To>) {
    // Both bounds are exact as floats, which the largest integer itself is not.
    constexpr To half_of_range = std::numeric_limits<To>::max() / 2 + 1;
    if (!(number >= static_cast<From>(std::numeric_limits<To>::min()) && number < 2 * static_cast<From>(half_of_range)))
      return false;
    result = static_cast<To>(number);
    return static_cast<From>(result) == number;
  } else {
    result.bits = number != 0;
    return number == 0 || number == 1;
  }
}

template <class From, class To>
std::uint64_t convert(const std::byte* from, std::byte* to, Run run) {
  for (std::uint64_t i = 0; i < run.count; ++i) {
    To result{};
    if (!narrow(load<From>(from + i * run.from_stride), result)) return i;
    std::memcpy(to + i * run.to_stride, &result, sizeof result);
  }
  return run.count;
}

template <class From, class Unsigned>
std::uint64_t convert_to_signless(const std::byte* from, std::byte* to, Run run) {
  for (std::uint64_t i = 0; i < run.count; ++i) {
    const std::byte* number = from + i * run.from_stride;
    std::byte* target = to + i * run.to_stride;
    if (convert<From, Unsigned>(number, target, {}) == 0 &&
        convert<From, std::make_signed_t<Unsigned>>(number, target, {}) == 0) {
      return i;
    }
  }
  return run.count;
}

/// Calls `action` with a value of the C++ type that stores `type`.
template <class Action>
auto with_stored_type(ScalarType type, Action action) {
  const auto by_width = [&](auto... candidates) {
    decltype(action(float{})) result{};
    const bool known = ((type.bits == 8 * sizeof candidates && (result = action(candidates), true)) || ...);
    if (!known) unsupported("numbers of this kind with {} bits cannot be packed", type.bits);
    return result;
  };
  switch (type.encoding) {
    case FloatEncoding::ieee: break;
    case FloatEncoding::bfloat16: return by_width(Encoded<FloatEncoding::bfloat16, std::uint16_t>{});
    case FloatEncoding::e4m3: return by_width(Encoded<FloatEncoding::e4m3>{});
    case FloatEncoding::e5m2: return by_width(Encoded<FloatEncoding::e5m2>{});
    case FloatEncoding::e8m0: return by_width(Encoded<FloatEncoding::e8m0>{});
    case FloatEncoding::mxint8: return by_width(Encoded<FloatEncoding::mxint8>{});
    default: unsupported("{} is less than a byte, and cannot be packed", type_name(type));
  }
  switch (type.kind) {
    case ScalarKind::boolean: return by_width(Boolean<std::uint8_t>{}, Boolean<std::uint32_t>{});
    case ScalarKind::signed_integer: return by_width(std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{});
    case ScalarKind::floating: return by_width(Half{}, float{}, double{});
    case ScalarKind::unsigned_integer: break;
  }
  return by_width(std::uint8_t{}, std::uint16_t{}, std::uint32_t{}, std::uint64_t{});
}

/// With a constant size, each copy is a move or two instead of a call.
template <class Size>
void copy_items(const std::byte* from, std::byte* to, Size size, Run run) {
  for (std::uint64_t i = 0; i < run.count; ++i) std::memcpy(to + i * run.to_stride, from + i * run.from_stride, size);
}

template <std::uint64_t... Sizes>
bool copy_common_size(const std::byte* from, std::byte* to, std::uint64_t size, Run run) {
  return ((size == Sizes && (copy_items(from, to, std::integral_constant<std::uint64_t, Sizes>{}, run), true)) || ...);
}

}  // namespace

Converter converter(const Layout& from, const Layout& to) {
  ScalarType from_type = number_type(from);
  const ScalarType to_type = number_type(to);
  if (is_signless(from) && to_type.kind == ScalarKind::signed_integer) from_type.kind = to_type.kind;
  if (from_type == to_type) return nullptr;
  const bool signless = is_signless(to);
  if (signless && from_type == ScalarType{ScalarKind::signed_integer, to_type.bits}) return nullptr;
  return with_stored_type(from_type, [&]<class From>(From) {
    return with_stored_type(to_type, [&]<class To>(To) -> Converter {
      if constexpr (std::is_unsigned_v<To>) {
        if (signless) return convert_to_signless<From, To>;
      }
      return convert<From, To>;
    });
  });
}

void copy_run(const std::byte* from, std::byte* to, std::uint64_t size, Run run) {
  if (!copy_common_size<1, 2, 4, 8, 12, 16, 24, 32>(from, to, size, run)) copy_items(from, to, size, run);
}

std::string number_text(ScalarType type, const std::byte* number) {
  return with_stored_type(type, [&]<class Stored>(Stored) { return fmt::format("{}", load<Stored>(number)); });
}

}  // namespace spry::manifest
