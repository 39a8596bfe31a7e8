#include "common/random_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace spry::testing {
namespace {

using Word = std::uint32_t;

constexpr Word variable_count = 4;
constexpr Word private_length = 5;
constexpr Word deepest = 3;

struct Invocation {
  enum class State { running, broke, continued, returned };

  Word group = 0;
  Word local = 0;
  Word id = 0;
  std::array<Word, variable_count> variables{};
  std::array<Word, private_length> table{};
  std::array<Word, deepest + 1> counters{};
  State state = State::running;
};

struct World {
  Buffers buffers;
  Word uniform = 0;
  Word subgroup_size = 0;
};

using Active = std::vector<Invocation*>;
using State = Invocation::State;

struct Expression {
  std::string text;
  std::function<Word(const Invocation&, const World&)> value;
};

struct Statement {
  std::string text;
  std::function<void(const Active&, World&)> run;
};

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

Active where(const Active& active, const std::function<bool(const Invocation&)>& holds) {
  Active chosen;
  std::ranges::copy_if(active, std::back_inserter(chosen),
                       [&](const Invocation* each) { return each->state == State::running && holds(*each); });
  return chosen;
}

Active running(const Active& active) {
  return where(active, [](const Invocation&) { return true; });
}

void resume(const Active& active, State waiting) {
  for (Invocation* each : active) {
    if (each->state == waiting) each->state = State::running;
  }
}

class Generator {
 public:
  explicit Generator(Word seed) : random_(seed) {}

  RandomProgram generate(Word statements) {
    constexpr std::array<Word, 2> sizes[] = {{64, 1}, {8, 8}, {16, 4}, {1, 1},  {4, 1},
                                             {37, 1}, {4, 5}, {6, 3},  {96, 1}, {32, 2}};
    const auto [x, y] = sizes[below(std::size(sizes))];
    row_ = x;
    size_ = x * y;
    barriers_ = below(2) == 0;
    subgroups_ = below(3) == 0;
    RandomProgram program{
        .workgroup_size = {x, y, 1}, .groups = size_ < 8 ? 19 : 3 + below(2), .uniform = 1 + below(40)};
    total_ = program.groups * size_;
    program.before = {std::vector<Word>(250 + below(50)), std::vector<Word>(4 * total_), std::vector<Word>(3 * total_),
                      std::vector<Word>(8)};
    for (Word& word : program.before.source) word = below(3) == 0 ? random_() : below(100);
    const Statement body = sequence(0, 0, statements != 0 ? statements : 4 + below(5));
    program.glsl = wrap(body.text, x, y);
    program.interpret = [=, size = size_](Word subgroup_size) {
      World world{program.before, program.uniform, subgroup_size};
      for (Word group = 0; group < program.groups; ++group) run_group(body, group, size, world);
      return world.buffers;
    };
    return program;
  }

 private:
  Word below(std::size_t count) { return random_() % count; }

  [[nodiscard]] std::string wrap(const std::string& body, Word x, Word y) const {
    return fmt::format(R"(#version 450
{}
layout(local_size_x = {}, local_size_y = {}) in;
layout(binding = 0) readonly buffer Source {{ uint source[]; }};
layout(binding = 1) buffer Records {{ uvec4 records[]; }};
layout(binding = 2) buffer Planes {{ uint planes[]; }};
{}
layout(push_constant) uniform Parameters {{ uint u; }};
const uint size = {}u;
{}
uint l, id, v0, v1, v2, v3;
void body() {{
uint table[5] = uint[](0u, 0u, 0u, 0u, 0u);
{}}}
void main() {{
l = gl_LocalInvocationIndex;
id = gl_WorkGroupID.x * size + l;
v0 = id; v1 = u; v2 = 3u; v3 = l;
{}
body();
records[id] = uvec4(v0, v1, v2, v3);
}}
)",
                       subgroups_ ? "#extension GL_KHR_shader_subgroup_arithmetic : require\n#extension "
                                    "GL_KHR_shader_subgroup_ballot : require"
                                  : "",
                       x, y, "layout(binding = 3) buffer Totals { uint totals[]; };", size_,
                       barriers_ ? "shared uint row[size];" : "", body, barriers_ ? "row[l] = 0u; barrier();" : "");
  }

  static void run_group(const Statement& body, Word group, Word size, World& world) {
    std::vector<Invocation> invocations(size);
    Active all;
    for (Word local = 0; local < size; ++local) {
      const Word id = group * size + local;
      invocations[local] = {.group = group, .local = local, .id = id, .variables = {id, world.uniform, 3, local}};
      all.push_back(&invocations[local]);
    }
    body.run(all, world);
    for (const Invocation& each : invocations)
      std::ranges::copy(each.variables, world.buffers.records.begin() + 4 * each.id);
  }

  Expression literal(Word value) {
    return {fmt::format("{}u", value), [=](const Invocation&, const World&) { return value; }};
  }

  Expression leaf(Word loops, bool uniform) {
    const Word index = below(variable_count);
    const Word counter = below(std::max(loops, 1U));
    constexpr Word interesting[] = {0, 1, 2, 3, 4, 8, 15, 16, 32, 7, 0xFFFFFFFF, 0x7FFFFFF8};
    switch (below(uniform ? 5 : 12)) {
      case 0: return {"u", [](const Invocation&, const World& world) { return world.uniform; }};
      case 1: return {"gl_WorkGroupID.x", [](const Invocation& self, const World&) { return self.group; }};
      case 2:
        if (loops > 0)
          return {fmt::format("k{}", counter),
                  [=](const Invocation& self, const World&) { return self.counters[counter]; }};
        [[fallthrough]];
      case 3:
      case 4: return literal(interesting[below(std::size(interesting))]);
      case 5:
      case 6: return {"l", [](const Invocation& self, const World&) { return self.local; }};
      case 7: return {"id", [](const Invocation& self, const World&) { return self.id; }};
      case 8:
        if (below(2) == 0)
          return {"gl_LocalInvocationID.x",
                  [row = row_](const Invocation& self, const World&) { return self.local % row; }};
        return {"gl_LocalInvocationID.y",
                [row = row_](const Invocation& self, const World&) { return self.local / row; }};
      default:
        return {fmt::format("v{}", index), [=](const Invocation& self, const World&) { return self.variables[index]; }};
    }
  }

  static Expression apply(const Operator& op, const Expression& a, const Expression& b) {
    return {fmt::format(fmt::runtime(op.pattern), a.text, b.text), [=](const Invocation& self, const World& world) {
              return op.apply(a.value(self, world), b.value(self, world));
            }};
  }

  static Expression load(const Expression& index) {
    // The uniform term keeps the front end from refusing a constant index that is negative.
    return {fmt::format("source[{} + (u - u)]", index.text), [=](const Invocation& self, const World& world) {
              const Word at = index.value(self, world);
              return at < world.buffers.source.size() ? world.buffers.source[at] : 0;
            }};
  }

  Expression expression(Word loops, Word depth, bool uniform = false) {
    const Word kind = depth == 0 ? 0 : below(10);
    if (kind < 2) return leaf(loops, uniform);
    const Expression a = expression(loops, depth - 1, uniform);
    if (kind == 2) return load(a);
    if (kind == 3) {  // Neighbouring fields of a record.
      const Expression first = apply(operators[3], a, literal(1 + below(5)));
      return apply(operators[6], load(apply(operators[0], first, literal(below(3)))), load(first));
    }
    if (kind == 4 && !uniform) {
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

  Expression condition(Word loops, bool uniform) {
    const Expression a = expression(loops, below(2), uniform);
    const Expression b = expression(loops, below(2), uniform || below(2) == 0);
    return apply(comparisons[below(std::size(comparisons))], a, b);
  }

  static Statement for_each(std::string text, const std::function<void(Invocation&, World&)>& action) {
    return {std::move(text) + "\n", [=](const Active& active, World& world) {
              for (Invocation* each : active) action(*each, world);
            }};
  }

  Statement assignment(Word loops) {
    const Word target = below(variable_count);
    const Expression value = expression(loops, 2, below(5) == 0);
    const Expression index = expression(loops, 1, below(2) == 0);
    switch (below(8)) {
      case 0:
        return for_each(fmt::format("table[{} % 5u] = {};", index.text, value.text),
                        [=](Invocation& self, World& world) {
                          self.table[index.value(self, world) % private_length] = value.value(self, world);
                        });
      case 1:
        if (size_ < 8) break;  // Atomics would keep small groups from sharing a gang.
        return for_each(fmt::format("atomicAdd(totals[{} % 9u], {});", index.text, value.text),
                        [=](Invocation& self, World& world) {
                          if (const Word at = index.value(self, world) % 9; at < 8)
                            world.buffers.totals[at] += value.value(self, world);
                        });
      case 2:
        return for_each(fmt::format("records[id].xy += uvec2({0}, 1u); planes[id] += records[id].x;", value.text),
                        [=](Invocation& self, World& world) {
                          world.buffers.planes[self.id] += world.buffers.records[4 * self.id] +=
                              value.value(self, world);
                        });
      case 3: return plane_store(value);
      case 4:
        return for_each(fmt::format("v{} = {};", target, value.text),
                        [=](Invocation& self, World& world) { self.variables[target] = value.value(self, world); });
      default: break;
    }
    return for_each(fmt::format("v{} += {};", target, value.text),
                    [=](Invocation& self, World& world) { self.variables[target] += value.value(self, world); });
  }

  /// Each plane has its own order, in which every invocation has a place to itself.
  Statement plane_store(const Expression& value) {
    const Word total = total_;
    if (below(2) == 0) {
      return for_each(fmt::format("planes[{}u - id] ^= {};", 2 * total - 1, value.text),
                      [=](Invocation& self, World& world) {
                        world.buffers.planes[2 * total - 1 - self.id] ^= value.value(self, world);
                      });
    }
    return for_each(fmt::format("planes[{}u + (id + u) % {}u] = {};", 2 * total, total, value.text),
                    [=](Invocation& self, World& world) {
                      world.buffers.planes[2 * total + (self.id + world.uniform) % total] = value.value(self, world);
                    });
  }

  /// It leaves the row zeroed, so that it also has a meaning where only some invocations reach it.
  Statement exchange(Word loops) {
    const Word target = below(variable_count);
    const Expression value = expression(loops, 1);
    const Expression index = expression(loops, 2);
    const Expression gate =
        apply(comparisons[below(5)], {"l", [](const Invocation& self, const World&) { return self.local; }},
              expression(loops, 1, true));
    return {fmt::format("if ({}) row[l] = {}; barrier(); v{} += row[{} % size]; barrier(); row[l] = 0u; barrier();\n",
                        gate.text, value.text, target, index.text),
            [=, size = size_](const Active& active, World& world) {
              std::vector<Word> row(size);
              for (const Invocation* each : active)
                row[each->local] = gate.value(*each, world) != 0 ? value.value(*each, world) : 0;
              for (Invocation* each : active) each->variables[target] += row[index.value(*each, world) % size];
            }};
  }

  Statement across_subgroup(Word loops) {
    constexpr const char* names[] = {"subgroupAdd", "subgroupExclusiveAdd", "subgroupInclusiveMax",
                                     "subgroupBroadcastFirst"};
    const Word kind = below(std::size(names));
    const Word target = below(variable_count);
    const Expression value = expression(loops, 1);
    return {fmt::format("v{} = {}({});\n", target, names[kind], value.text), [=](const Active& active, World& world) {
              std::vector<Word> results;
              for (const Invocation* self : active) {
                std::vector<Word> seen;
                for (const Invocation* other : active) {
                  const bool counts = kind == 1 ? other->local < self->local : kind != 2 || other->local <= self->local;
                  if (counts && other->local / world.subgroup_size == self->local / world.subgroup_size)
                    seen.push_back(value.value(*other, world));
                }
                results.push_back(kind == 3   ? seen[0]
                                  : kind == 2 ? std::ranges::max(seen)
                                              : std::accumulate(seen.begin(), seen.end(), 0U));
              }
              for (std::size_t i = 0; i < active.size(); ++i) active[i]->variables[target] = results[i];
            }};
  }

  Statement branch(Word depth, Word loops) {
    const Expression test = condition(loops, below(3) == 0);
    const Statement taken = sequence(depth + 1, loops, 1 + below(3));
    const Statement otherwise = sequence(depth + 1, loops, below(3));
    return {fmt::format("if ({}) {{\n{}}} else {{\n{}}}\n", test.text, taken.text, otherwise.text),
            [=](const Active& active, World& world) {
              const Active second = where(active, [&](const Invocation& self) { return test.value(self, world) == 0; });
              taken.run(where(active, [&](const Invocation& self) { return test.value(self, world) != 0; }), world);
              otherwise.run(second, world);
            }};
  }

  Statement loop(Word depth, Word loops) {
    const Expression rounds = below(3) == 0 ? literal(below(6)) : expression(loops, 1, below(2) == 0);
    const Statement body = sequence(depth + 1, loops + 1, 1 + below(4));
    return {fmt::format("for (uint k{0} = 0u; k{0} < {1} % 6u; ++k{0}) {{\n{2}}}\n", loops, rounds.text, body.text),
            [=](const Active& active, World& world) {
              Active inside = active;
              for (Word round = 0; !inside.empty(); ++round) {
                for (Invocation* each : inside) each->counters[loops] = round;
                inside = where(inside, [&](const Invocation& self) { return round < rounds.value(self, world) % 6; });
                body.run(inside, world);
                resume(inside, State::continued);
              }
              resume(active, State::broke);
            }};
  }

  Statement jump(Word loops) {
    constexpr std::pair<const char*, State> jumps[] = {
        {"return", State::returned}, {"break", State::broke}, {"continue", State::continued}, {"break", State::broke}};
    const auto [word, state] = jumps[loops > 0 ? below(std::size(jumps)) : 0];
    const Expression test = condition(loops, below(3) == 0);
    const Statement before = sequence(deepest, loops, below(2));
    return {fmt::format("if ({}) {{\n{}{}; }}\n", test.text, before.text, word),
            [=, state = state](const Active& active, World& world) {
              const Active jumping =
                  where(active, [&](const Invocation& self) { return test.value(self, world) != 0; });
              before.run(jumping, world);
              for (Invocation* each : jumping) each->state = state;
            }};
  }

  Statement statement(Word depth, Word loops) {
    const Word kind = below(12);
    if (kind < 2 && depth < deepest) return branch(depth, loops);
    if (kind < 4 && depth < deepest) return loop(depth, loops);
    if (kind == 4 && depth < deepest && (depth > 0 || below(3) == 0)) return jump(loops);
    if (kind == 5 && subgroups_) return across_subgroup(loops);
    if (kind < 8 && barriers_ && below(2) == 0) return exchange(loops);
    return assignment(loops);
  }

  Statement sequence(Word depth, Word loops, Word count) {
    std::vector<Statement> parts;
    std::string text;
    for (Word i = 0; i < count; ++i) text += parts.emplace_back(statement(depth, loops)).text;
    return {text, [=](const Active& active, World& world) {
              for (const Statement& part : parts) part.run(running(active), world);
            }};
  }

  std::mt19937 random_;
  Word row_ = 0;
  Word size_ = 0;
  Word total_ = 0;
  bool barriers_ = false;
  bool subgroups_ = false;
};

}  // namespace

RandomProgram random_program(std::uint32_t seed, std::uint32_t statements) {
  return Generator(seed).generate(statements);
}

}  // namespace spry::testing
