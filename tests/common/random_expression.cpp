#include "common/random_expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace spry::testing::random {
namespace {

struct Operator {
  const char* pattern;
  Word (*apply)(Word, Word);
};

constexpr Operator operators[] = {
    {"({} + {})", [](Word a, Word b) { return a + b; }},
    {"({} + {})", [](Word a, Word b) { return a + b; }},
    {"({} - {})", [](Word a, Word b) { return a - b; }},
    {"({} * {})", [](Word a, Word b) { return a * b; }},
    {"({} & {})", [](Word a, Word b) { return a & b; }},
    {"({} | {})", [](Word a, Word b) { return a | b; }},
    {"({} ^ {})", [](Word a, Word b) { return a ^ b; }},
    {"({} >> ({} & 7u))", [](Word a, Word b) { return a >> (b & 7); }},
    {"({} << ({} & 7u))", [](Word a, Word b) { return a << (b & 7); }},
    {"uint(int({}) >> ({} & 7u))", [](Word a, Word b) { return static_cast<Word>(static_cast<int>(a) >> (b & 7)); }},
    {"({} / max({}, 1u))", [](Word a, Word b) { return a / std::max(b, 1U); }},
    {"({} % max({}, 1u))", [](Word a, Word b) { return a % std::max(b, 1U); }},
    {"uint(int({}) / int(({} & 63u) + 1u))",
     [](Word a, Word b) { return static_cast<Word>(static_cast<int>(a) / static_cast<int>((b & 63) + 1)); }},
    {"min({}, {})", [](Word a, Word b) { return std::min(a, b); }},
    {"uint(max(int({}), int({})))", [](Word a, Word b) { return static_cast<Word>(std::max<int>(a, b)); }},
};

constexpr Operator comparisons[] = {
    {"({} < {})", [](Word a, Word b) -> Word { return a < b; }},
    {"({} >= {})", [](Word a, Word b) -> Word { return a >= b; }},
    {"({} <= {})", [](Word a, Word b) -> Word { return a <= b; }},
    {"({} == {})", [](Word a, Word b) -> Word { return a == b; }},
    {"(int({}) < int({}))", [](Word a, Word b) -> Word { return static_cast<int>(a) < static_cast<int>(b); }},
    {"((({} ^ {}) & 1u) == 0u)", [](Word a, Word b) -> Word { return ((a ^ b) & 1) == 0; }},
    {"(({} + {}) % 5u != 0u)", [](Word a, Word b) -> Word { return (a + b) % 5 != 0; }},
};

Expression apply(const Operator& op, const Expression& a, const Expression& b) {
  return {fmt::format(fmt::runtime(op.pattern), a.text, b.text), [=](const Invocation& self, const World& world) {
            return op.apply(a.value(self, world), b.value(self, world));
          }};
}

Expression load(const Expression& index) {
  // The uniform term keeps the front end from refusing a constant index that is negative.
  return {fmt::format("source[{} + (u - u)]", index.text), [=](const Invocation& self, const World& world) {
            const Word at = index.value(self, world);
            return at < world.buffers.source.size() ? world.buffers.source[at] : 0;
          }};
}

/// Flat arrays that a kernel may index with 64 bits, or reach through integers.
struct Array {
  const char* name;
  const char* length;
  Word (*at)(const Invocation&, const World&, std::uint64_t index);  // Zero outside it.
};

Word grid_at(std::uint64_t index) { return index < 16 ? 7 * index + 1 : 0; }

constexpr Array arrays[] = {
    {"source", "250",
     [](const Invocation&, const World& world, std::uint64_t i) { return i < 250 ? world.buffers.source[i] : 0; }},
    {"table", "5",
     [](const Invocation& self, const World&, std::uint64_t i) { return i < private_length ? self.table[i] : 0; }},
    {"grid[0]", "4", [](const Invocation&, const World&, std::uint64_t i) { return i < 4 ? grid_at(i) : 0; }},
};

struct RealOperator {
  const char* pattern;  // Of a variable, a small number, and two fractions.
  double (*apply)(double, double, double, double);
};

constexpr RealOperator real_operators[] = {
    {"{1} * {2}", [](double, double x, double a, double) { return x * a; }},
    {"{0} + {2}", [](double f, double, double a, double) { return f + a; }},
    {"{0} * {2} + {1} * {3}", [](double f, double x, double a, double b) { return f * a + x * b; }},
    {"{2} * {3} + {0}", [](double f, double, double a, double b) { return a * b + f; }},
    {"64.0f - {1} * {2}", [](double, double x, double a, double) { return 64 - x * a; }},
    {"{1} * {2} - (-{3})", [](double, double x, double a, double b) { return x * a + b; }},
    {"dot(vec2({1}, {2}), vec2({3}, {3}))", [](double, double x, double a, double b) { return x * b + a * b; }},
    {"mix({0}, {1}, {2})", [](double f, double x, double a, double) { return f + (x - f) * a; }},
    {"pow(1.0f + {1} * {2}, three)", [](double, double x, double a, double) { return std::pow(1 + x * a, 3); }},
};

}  // namespace

Expression Expressions::local_index() {
  return {"l", [](const Invocation& self, const World&) { return self.local; }};
}

Expression Expressions::literal(Word value) {
  return {fmt::format("{}u", value), [=](const Invocation&, const World&) { return value; }};
}

Expression Expressions::leaf(Word loops, bool uniform) {
  const Word index = below(variable_count);
  const Word counter = below(std::max(loops, 1U));
  constexpr Word interesting[] = {0, 1, 2, 3, 4, 8, 15, 16, 32, 7, 0xFFFFFFFF, 0x7FFFFFF8};
  switch (below(uniform ? 5 : 12)) {
    case 0: return {"u", [](const Invocation&, const World& world) { return world.uniform; }};
    case 1: return {"group", [](const Invocation& self, const World&) { return self.group; }};
    case 2:
      if (loops > 0)
        return {fmt::format("k{}", counter),
                [=](const Invocation& self, const World&) { return self.counters[counter]; }};
      [[fallthrough]];
    case 3:
    case 4: return literal(interesting[below(std::size(interesting))]);
    case 5:
    case 6: return local_index();
    case 7: return {"id", [](const Invocation& self, const World&) { return self.id; }};
    case 8:
      if (below(2) == 0) return {"lx", [row = row_](const Invocation& self, const World&) { return self.local % row; }};
      return {"ly", [row = row_](const Invocation& self, const World&) { return self.local / row; }};
    default:
      return {fmt::format("v{}", index), [=](const Invocation& self, const World&) { return self.variables[index]; }};
  }
}

Expression Expressions::expression(Word loops, Word depth, bool uniform) {
  const Word kind = depth == 0 ? 0 : below(12);
  if (kind < 2) return leaf(loops, uniform);
  const Expression a = expression(loops, depth - 1, uniform);
  if (kind == 2) return load(a);
  if (kind == 3) {  // Neighbouring fields of a record.
    const Expression first = apply(operators[3], a, literal(1 + below(5)));
    return apply(operators[6], load(apply(operators[0], first, literal(below(3)))), load(first));
  }
  if (kind == 6 && !uniform && (is_kernel_ || has_grid_)) return cancelling_load(a, loops);
  if (kind == 7 && !uniform && is_kernel_ && below(2) == 0) return relocated_load(a);
  if (kind == 4 && !uniform && has_table_) {
    return {fmt::format("table[{} % 5u]", a.text), [=](const Invocation& self, const World& world) {
              return self.table[a.value(self, world) % private_length];
            }};
  }
  const Expression b = expression(loops, depth - 1, uniform || below(2) == 0);
  if (kind != 5) return apply(operators[below(std::size(operators))], a, b);
  const Expression test = condition(loops, uniform);
  return {fmt::format("({} ? {} : {})", test.text, a.text, b.text), [=](const Invocation& self, const World& world) {
            return (test.value(self, world) != 0 ? a : b).value(self, world);
          }};
}

Expression Expressions::condition(Word loops, bool uniform) {
  const Expression a = expression(loops, below(2), uniform);
  const Expression b = expression(loops, below(2), uniform || below(2) == 0);
  return apply(comparisons[below(std::size(comparisons))], a, b);
}

Expression Expressions::gate(Word loops) {
  const Operator& comparison = comparisons[below(5)];
  return apply(comparison, local_index(), expression(loops, 1, true));
}

// The index's terms are large, and only their sum is small. `u >> 16` is a zero that no compiler can see through.
Expression Expressions::cancelling_load(const Expression& index, Word loops) {
  if (!is_kernel_ || (has_grid_ && below(4) == 0)) {
    // Shaders have no 64-bit indices, but on the CPU device one index of an array may make up for another.
    const Expression column = expression(loops, 0);
    const Word rows = 1 + below(1 << 28);
    const char* pattern = is_kernel_
                              ? "grid[(long)({0} % 4u + ({2}u ^ (u >> 16))) - ({2}l ^ (u >> 17))][{1} % 4u]"
                              : "grid[int({0} % 4u + ({2}u ^ (u >> 16)))][int({1} % 4u - 4u * ({2}u ^ (u >> 17)))]";
    return {fmt::format(fmt::runtime(pattern), index.text, column.text, rows),
            [=](const Invocation& self, const World& world) {
              return grid_at(index.value(self, world) % 4 * 4 + column.value(self, world) % 4);
            }};
  }
  // The 32-bit sum often wraps within a gang, and the lanes on either side of that may be the ones inside.
  constexpr Word starts[] = {1'700'000'000, 3'000'000'000, 0x7FFFFFFA, 0x7FFFFFFD, 0xFFFFFFFA, 0xFFFFFFFD};
  const Word start = starts[below(std::size(starts))];
  const bool is_signed = below(2) == 0;
  const auto widen = [=](Word x) { return is_signed ? std::int64_t{static_cast<std::int32_t>(x)} : std::int64_t{x}; };
  const std::int64_t bias = -widen(start + 6 * below(2));
  const Expression steps[] = {local_index(), apply(operators[13], local_index(), literal(40)),
                              apply(operators[4], index, literal(7))};
  const Expression step = steps[below(std::size(steps))];
  const Array array = arrays[below(has_grid_ ? 3 : has_table_ ? 2 : 1)];
  const auto element = [&](Word next) -> Expression {
    const std::string at = fmt::format("((long)({})({} + ({}u ^ (u >> 16)) + {}u) + ({}l ^ (u >> 17)))",
                                       is_signed ? "int" : "uint", step.text, start, next, bias);
    return {fmt::format("((ulong){0} < {2} ? {1}[{0}] : 0u)", at, array.name, array.length),
            [=](const Invocation& self, const World& world) {
              return array.at(self, world, widen(step.value(self, world) + start + next) + bias);
            }};
  };
  return below(2) == 0 ? element(0) : apply(operators[6], element(0), element(1));
}

// A pointer into one array becomes one into another, or the same, by arithmetic on their addresses.
Expression Expressions::relocated_load(const Expression& index) {
  constexpr const char* moves[] = {"{2} + ({0} - {1})", "{0} + ({2} - {1})", "{0} - ({1} - {2})",
                                   "({0} | 1ul << 63) - {1} + {2} << 1 >> 1"};
  const Word count = has_grid_ ? 3 : has_table_ ? 2 : 1;
  const Array from = arrays[below(count)];
  const Array to = arrays[below(count)];
  const char* hidden = below(2) == 0 ? "" : " ^ (u >> 16)";
  const auto address = [&](const Array& array) { return fmt::format("((ulong){}{})", array.name, hidden); };
  const std::string pointer = fmt::format("(ulong)&{}[{} % 4u]", from.name, index.text);
  return {fmt::format("(*(const uint*)({}))",
                      fmt::format(fmt::runtime(moves[below(std::size(moves))]), pointer, address(from), address(to))),
          [=](const Invocation& self, const World& world) { return to.at(self, world, index.value(self, world) % 4); }};
}

// Each kind becomes a constant at another time, or never.
Real Expressions::fraction() {
  const auto fixed = [](const char* text, float value) {
    return Real{text, [=](const Invocation&, const World&) { return value; }};
  };
  const Real kinds[] = {
      fixed("0.1f", 0.1F),
      fixed("weights[1]", 0.37F),
      fixed("third", 0.33F),
      {"(float(u) / 97.0f)", [](const Invocation&, const World& world) { return world.uniform / 97.0; }}};
  return kinds[below(std::size(kinds))];
}

Real Expressions::small_real(Word loops) {
  const Expression whole = below(2) == 0 ? local_index() : apply(operators[4], expression(loops, 0), literal(63));
  return {fmt::format("float({})", whole.text),
          [=](const Invocation& self, const World& world) { return whole.value(self, world); }};
}

// Half of them are a product for the first variable, and a sum with that for the second.
Real Expressions::real(Word loops, Word target) {
  const RealOperator op = real_operators[below(2) == 0 ? target : below(std::size(real_operators))];
  const Word variable = below(4) == 0 ? target : 1 - target;
  const Real x = small_real(loops);
  const Real a = fraction();
  const Real b = fraction();
  return {fmt::format(fmt::runtime(op.pattern), fmt::format("f{}", variable), x.text, a.text, b.text),
          [=](const Invocation& self, const World& world) {
            return op.apply(self.floats[variable], x.value(self, world), a.value(self, world), b.value(self, world));
          }};
}

}  // namespace spry::testing::random
