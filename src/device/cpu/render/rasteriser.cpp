#include "device/cpu/render/rasteriser.hpp"

#include <deque>

#include "device/cpu/render/painter.hpp"
#include "support/error.hpp"

namespace spry::device::cpu {
namespace {

// A round ends at either limit, so that a pass of any size needs little memory.
constexpr std::size_t batches_in_a_round = 1024;
constexpr std::uint64_t bytes_in_a_round = 32 << 20;
// Each task looks through its whole band's shapes, so there are only enough for the threads to finish together.
constexpr std::uint32_t tasks_for_a_thread = 48;

double length_of(const Draw& draw) { return static_cast<double>(draw.count) * draw.instances; }

}  // namespace

class Rasteriser::Pass {
 public:
  Pass(Rasteriser& rasteriser, RenderPass& pass, Control& control)
      : rasteriser_(rasteriser), workers_(rasteriser.workers_), pass_(pass), control_(control), attachments_(pass) {
    for (const Draw& draw : pass.draws) total_length_ += length_of(draw);
  }

  // A round runs all its vertex shaders first and its tiles in any order, so a draw that stores has rounds of its own.
  void run() {
    bool is_apart = false;
    for (Draw& draw : pass_.draws) {
      const bool has_effects = pipeline_of(draw).options.linkage.has_effects;
      if (std::exchange(is_apart, has_effects) || has_effects) end_round(false);
      add(draws_.emplace_back(draw, workers_.host, control_.stop));
    }
    end_round(true);
  }

 private:
  void add(const BoundDraw& draw) {
    scratch_bytes_ = std::max(
        {scratch_bytes_, draw.vertex.kernel.traits().scratch_bytes, draw.fragment.kernel.traits().scratch_bytes});
    is_checked_ |= Checker::watch_of(draw.vertex.arguments.launch) != nullptr;
    const compiler::StageOptions& options = draw.pipeline.options;
    const bool shares_no_vertices = options.state.topology == Topology::triangles;
    const std::uint32_t bytes_for_an_index =
        (sizeof(Outline) + options.linkage.primitive_bytes()) /
        (shares_no_vertices && options.state.polygon_mode == PolygonMode::fill ? 3 : 1);
    std::vector<Batch>& batches = rasteriser_.batches_;
    for (IndexStream::Cursor cursor; !draw.indices.is_at_end(cursor);) {
      if (batch_count_ == batches_in_a_round || bytes_ >= bytes_in_a_round) end_round(false);
      if (batch_count_ == batches.size()) batches.emplace_back();
      Batch& batch = batches[batch_count_++];
      batch.draw = &draw;
      batch.start = cursor;
      const std::uint32_t length = draw.indices.skip_batch(cursor);
      bytes_ += std::uint64_t{length} * bytes_for_an_index;
      queued_length_ += length;
    }
  }

  void end_round(bool is_last) {
    if (batch_count_ == 0 && !is_last) return;
    const Round round{pass_,     attachments_, std::span(rasteriser_.batches_).first(batch_count_),
                      is_first_, is_last,      control_.stop};
    share_out(round.batches.size(), [&](std::uint32_t task, Painter& painter, Scratch& scratch) {
      painter.set_up(round, round.batches[task], scratch);
    });
    const std::uint32_t columns = round.columns();
    const std::uint32_t run =
        std::clamp(columns * round.bands() / (workers_.pool.size() * tasks_for_a_thread), 1U, columns);
    const std::uint32_t runs = (columns + run - 1) / run;
    const std::uint32_t tasks = runs * round.bands();
    share_out(tasks, [&](std::uint32_t task, Painter& painter, Scratch& scratch) {
      control_.progress.store((done_length_ + queued_length_ * task / tasks) / std::max(total_length_, 1.0),
                              std::memory_order_relaxed);
      const std::uint32_t first = task % runs * run;
      painter.paint(round, task / runs, first, std::min(first + run, columns), scratch);
    });
    done_length_ += std::exchange(queued_length_, 0);
    batch_count_ = bytes_ = 0;
    is_first_ = false;
  }

  void share_out(std::uint32_t tasks, const std::function<void(std::uint32_t, Painter&, Scratch&)>& run) {
    const std::uint32_t threads = is_checked_ ? 1 : std::min(workers_.pool.size(), tasks);
    workers_.reserve_scratch(threads, scratch_bytes_);
    std::atomic<std::uint32_t> next = 0;
    std::exception_ptr failure;
    std::once_flag failed;
    const auto work = [&](std::uint32_t thread) {
      try {
        std::unique_ptr<Painter>& painter = rasteriser_.painters_[thread];
        if (!painter) painter = std::make_unique<Painter>();
        for (std::uint32_t task = next++; task < tasks && control_.stop == 0; task = next++)
          run(task, *painter, workers_.scratch[thread]);
      } catch (...) {
        std::call_once(failed, [&] { failure = std::current_exception(); });
        next = tasks;
      }
    };
    workers_.pool.run(threads, std::cref(work));
    if (failure) std::rethrow_exception(failure);
    if (control_.stop == 0) return;
    const std::string name = draws_.empty() ? "a render pass" : draws_.back().pipeline.name;
    throw Error(ErrorKind::stopped, name + ": it was stopped before it finished");
  }

  Rasteriser& rasteriser_;
  Workers& workers_;
  RenderPass& pass_;
  Control& control_;
  const Attachments attachments_;
  std::deque<BoundDraw> draws_;
  std::uint64_t scratch_bytes_ = 0;

  bool is_checked_ = false;
  bool is_first_ = true;
  std::size_t batch_count_ = 0;
  std::uint64_t bytes_ = 0;

  // In indices, for the progress.
  double total_length_ = 0;
  double done_length_ = 0;
  double queued_length_ = 0;
};

Rasteriser::Rasteriser(Workers& workers) : workers_(workers), painters_(workers.pool.size()) {}

Rasteriser::~Rasteriser() = default;

void Rasteriser::run(RenderPass& pass, Control& control) { Pass(*this, pass, control).run(); }

}  // namespace spry::device::cpu
