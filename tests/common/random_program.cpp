#include "common/random_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/random_expression.hpp"
#include "common/random_source.hpp"

namespace spry::testing {
namespace random {
namespace {

using Active = std::vector<Invocation*>;
using State = Invocation::State;

struct Statement {
  std::string text;
  std::function<void(const Active&, World&)> run;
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

Statement joined(const std::vector<Statement>& parts) {
  std::string text;
  for (const Statement& part : parts) text += part.text;
  return {text, [=](const Active& active, World& world) {
            for (const Statement& part : parts) part.run(running(active), world);
          }};
}

/// One that changes nothing that the interpreter keeps.
Statement unseen(const std::string& text) {
  return {text + "\n", [](const Active&, World&) {}};
}

class Generator : Expressions {
 public:
  using Expressions::Expressions;

  RandomProgram generate(Word statements) {
    constexpr std::array<Word, 2> sizes[] = {{64, 1}, {8, 8}, {16, 4}, {1, 1},  {4, 1},
                                             {37, 1}, {4, 5}, {6, 3},  {96, 1}, {32, 2}};
    const auto [x, y] = sizes[below(std::size(sizes))];
    row_ = x;
    size_ = x * y;
    // Code before and after a loop would hide what is done only for a program that is nothing else.
    const bool is_bare = statements == 0 && below(6) == 0;
    barriers_ = !is_bare && below(2) == 0;
    subgroups_ = below(3) == 0;
    has_table_ = !is_bare;
    has_grid_ = barriers_;
    RandomProgram program{.language = is_kernel_ ? Language::opencl : Language::glsl,
                          .workgroup_size = {x, y, 1},
                          .groups = size_ < 8 ? 19 : 3 + below(2),
                          .uniform = 1 + below(40)};
    total_ = program.groups * size_;
    program.before = {std::vector<Word>(250 + below(50)), std::vector<Word>(4 * total_), std::vector<Word>(3 * total_),
                      std::vector<Word>(8), std::vector<float>(float_count * total_)};
    for (Word& word : program.before.source) word = below(3) == 0 ? random_() : below(100);
    const Statement body =
        is_bare ? loop(deepest - 1, 0, true) : sequence(0, 0, statements != 0 ? statements : 4 + below(5));
    program.source = source_around(body.text, program, !is_bare);
    program.interpret = [=, size = size_](Word subgroup_size) {
      World world{program.before, program.uniform, subgroup_size};
      for (Word group = 0; group < program.groups; ++group) run_group(body, group, size, !is_bare, world);
      return world.buffers;
    };
    return program;
  }

 private:
  static void run_group(const Statement& body, Word group, Word size, bool records_variables, World& world) {
    world.tickets = 0;
    std::vector<Invocation> invocations(size);
    Active all;
    for (Word local = 0; local < size; ++local) {
      const Word id = group * size + local;
      invocations[local] = {.group = group, .local = local, .id = id, .variables = {id, world.uniform, 3, local}};
      all.push_back(&invocations[local]);
    }
    body.run(all, world);
    if (!records_variables) return;
    for (const Invocation& each : invocations)
      std::ranges::copy(each.variables, world.buffers.records.begin() + 4 * each.id);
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
        if (!has_table_) break;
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
                          ++world.buffers.records[4 * self.id + 1];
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

  /// A variable may be overwritten before anything reads it, but this always reaches the results.
  static Statement show(const Expression& value) {
    return for_each(fmt::format("planes[id] += {};", value.text),
                    [=](Invocation& self, World& world) { world.buffers.planes[self.id] += value.value(self, world); });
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
    const Expression gate = Expressions::gate(loops);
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

  /// Each subgroup takes a number under a lock, and uses it after a barrier. Their order does not change the total.
  static Statement ticket() {
    return {
        "if (subgroupElect()) while (atomicCompSwap(lock, 0u, 1u) != 0u) {}\n"
        "subgroupFence(); ticket = tickets; subgroupFence();\n"
        "if (subgroupElect()) { tickets = ticket + 1u; memoryBarrierShared(); atomicExchange(lock, 0u); }\n"
        "barrier(); if (subgroupElect()) atomicAdd(totals[0], ticket * ticket);\n",
        [](const Active& active, World& world) {
          for (std::size_t i = 0; i < active.size(); ++i) {
            if (i > 0 && active[i]->local / world.subgroup_size == active[i - 1]->local / world.subgroup_size) continue;
            const Word ticket = world.tickets++;
            world.buffers.totals[0] += ticket * ticket;
          }
        }};
  }

  /// Floats are stored as they are set. Whenever one is looked at again, it must have the very same bits.
  Statement floats(Word loops) {
    std::vector<Statement> parts;
    for (Word left = 1 + below(4); left > 0; --left) {
      const Word target = left % float_count;
      const Real value = real(loops, target);
      parts.push_back(for_each(fmt::format("floats[{1}u + id] = f{0} = {2};", target, target * total_, value.text),
                               [=, total = total_](Invocation& self, World& world) {
                                 self.floats[target] = value.value(self, world);
                                 world.buffers.floats[target * total + self.id] =
                                     static_cast<float>(self.floats[target]);
                               }));
    }
    if (barriers_ && may_cooperate()) parts.push_back(unseen("barrier();"));
    for (Word i = below(3) == 0 ? 0 : 1; i < float_count; ++i) {
      parts.push_back(unseen(
          fmt::format("planes[id] += floatBitsToUint(f{}) ^ floatBitsToUint(floats[{}u + id]);", i, i * total_)));
    }
    return joined(parts);
  }

  /// A private array that nothing initialises carries a value from each round to the next. The zero in its test is
  /// hidden, or LLVM would take the first round out of the loop.
  Statement delay(Word loop) {
    const Expression value = expression(loop + 1, 1);
    return for_each(
        fmt::format("ring{0}[k{0} % 4u] = l + {1}; if (k{0} > u >> 16) planes[id] += ring{0}[(k{0} - 1u) % 4u];", loop,
                    value.text),
        [=](Invocation& self, World& world) {
          const Word earlier = std::exchange(self.delayed[loop], self.local + value.value(self, world));
          if (self.counters[loop] > 0) world.buffers.planes[self.id] += earlier;
        });
  }

  /// A kernel has no merge blocks, so its barriers and subgroup operations have a meaning only where all arrive.
  [[nodiscard]] bool may_cooperate() const { return !is_kernel_ || all_arrive_; }

  Statement branch(Word depth, Word loops) {
    const bool uniform = below(3) == 0;
    const Expression test = condition(loops, uniform);
    const bool all_arrived = std::exchange(all_arrive_, all_arrive_ && uniform);
    const Statement taken = sequence(depth + 1, loops, 1 + below(3));
    const Statement otherwise = sequence(depth + 1, loops, below(3));
    all_arrive_ = all_arrived;
    return {fmt::format("if ({}) {{\n{}}} else {{\n{}}}\n", test.text, taken.text, otherwise.text),
            [=](const Active& active, World& world) {
              const Active second = where(active, [&](const Invocation& self) { return test.value(self, world) == 0; });
              taken.run(where(active, [&](const Invocation& self) { return test.value(self, world) != 0; }), world);
              otherwise.run(second, world);
            }};
  }

  Statement loop(Word depth, Word loops, bool ends_in_barrier = false) {
    const bool uniform = ends_in_barrier || below(3) != 0;
    const Expression several{"(u % 4u + 2u)",
                             [](const Invocation&, const World& world) { return world.uniform % 4 + 2; }};
    const Expression rounds = ends_in_barrier            ? several
                              : uniform && below(2) == 0 ? literal(below(6))
                                                         : expression(loops, 1, uniform);
    const bool all_arrived = std::exchange(all_arrive_, all_arrive_ && uniform);
    const bool all_looped = std::exchange(all_loop_, all_arrive_);
    std::vector<Statement> parts;
    if (ends_in_barrier || below(4) == 0) parts.push_back(delay(loops));
    parts.push_back(sequence(depth + 1, loops + 1, ends_in_barrier ? below(3) : 1 + below(4)));
    if (ends_in_barrier) parts.push_back(unseen("barrier();"));
    const Statement body = joined(parts);
    all_arrive_ = all_arrived;
    all_loop_ = all_looped;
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
        {"leave", State::returned}, {"break", State::broke}, {"continue", State::continued}, {"break", State::broke}};
    const auto [word, state] = jumps[loops > 0 ? below(std::size(jumps)) : 0];
    const bool all_must_jump = is_kernel_ && (barriers_ || subgroups_) && (state == State::returned || all_loop_);
    if (all_must_jump && !all_arrive_) return assignment(loops);
    const bool uniform = all_must_jump || below(3) == 0;
    const Expression test = condition(loops, uniform);
    const bool all_arrived = std::exchange(all_arrive_, all_arrive_ && uniform);
    const Statement before = sequence(deepest, loops, below(2));
    all_arrive_ = all_arrived;
    return {fmt::format("if ({}) {{\n{}{}; }}\n", test.text, before.text, word),
            [=, state = state](const Active& active, World& world) {
              const Active jumping =
                  where(active, [&](const Invocation& self) { return test.value(self, world) != 0; });
              before.run(jumping, world);
              for (Invocation* each : jumping) each->state = state;
            }};
  }

  Statement statement(Word depth, Word loops) {
    const Word kind = below(is_kernel_ ? 16 : 14);
    if (kind < 2 && depth < deepest) return branch(depth, loops);
    if (kind < 4 && depth < deepest) return loop(depth, loops);
    if (kind == 4 && depth < deepest && (depth > 0 || below(3) == 0)) return jump(loops);
    if (kind == 5 && subgroups_ && may_cooperate()) return across_subgroup(loops);
    if (kind < 8 && barriers_ && may_cooperate() && below(2) == 0) return exchange(loops);
    if (kind == 11 && barriers_ && subgroups_ && may_cooperate()) return ticket();
    if (kind >= 14) return show(cancelling_load(expression(loops, 1), loops));
    return kind >= 12 ? floats(loops) : assignment(loops);
  }

  Statement sequence(Word depth, Word loops, Word count) {
    std::vector<Statement> parts;
    for (Word i = 0; i < count; ++i) parts.push_back(statement(depth, loops));
    return joined(parts);
  }

  Word size_ = 0;
  Word total_ = 0;
  bool barriers_ = false;
  bool subgroups_ = false;
  bool all_arrive_ = true;  // Whether a whole workgroup reaches the statement together.
  bool all_loop_ = true;    // Likewise, the body of the innermost loop.
};

}  // namespace
}  // namespace random

RandomProgram random_program(std::uint32_t seed, Language language, std::uint32_t statements) {
  return random::Generator(seed, language).generate(statements);
}

}  // namespace spry::testing
