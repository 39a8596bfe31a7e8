// The expressions of random programs, and the state that their interpreter reads.
#pragma once

#include <random>

#include "common/random_program.hpp"

namespace spry::testing::random {

using Word = std::uint32_t;

constexpr Word variable_count = 4;
constexpr Word float_count = 2;
constexpr Word private_length = 5;
constexpr Word deepest = 3;

struct Invocation {
  enum class State { running, broke, continued, returned };

  Word group = 0;
  Word local = 0;
  Word id = 0;
  std::array<Word, variable_count> variables{};
  std::array<double, float_count> floats{};
  std::array<Word, private_length> table{};
  std::array<Word, deepest> delayed{};  // What each loop's last round left in its ring.
  std::array<Word, deepest + 1> counters{};
  State state = State::running;
};

struct World {
  Buffers buffers;
  Word uniform = 0;
  Word subgroup_size = 0;
  Word tickets = 0;  // Taken in this workgroup.
};

template <class Value>
struct Formula {
  std::string text;
  std::function<Value(const Invocation&, const World&)> value;
};

using Expression = Formula<Word>;
using Real = Formula<double>;

/// A `uniform` expression is the same in all of a workgroup's invocations that are in the same round of each loop.
class Expressions {
 public:
  Expressions(Word seed, Language language) : random_(seed), is_kernel_(language == Language::opencl) {}

 protected:
  Word below(std::size_t count) { return random_() % count; }

  static Expression literal(Word value);
  static Expression local_index();
  Expression expression(Word loops, Word depth, bool uniform = false);
  Expression condition(Word loops, bool uniform);
  Expression cancelling_load(const Expression& index, Word loops);
  /// As in `l < n`.
  Expression gate(Word loops);
  /// Never negative, and without cancellation, so that its relative error is small however it is rounded.
  Real real(Word loops, Word target);

  std::mt19937 random_;
  const bool is_kernel_;
  Word row_ = 0;
  bool has_table_ = true;
  bool has_grid_ = false;

 private:
  Expression leaf(Word loops, bool uniform);
  Expression relocated_load(const Expression& index);
  Real fraction();
  Real small_real(Word loops);
};

}  // namespace spry::testing::random
