#include "frontend/deep_stack.hpp"

#include <pthread.h>

#include <array>
#include <csignal>
#include <exception>

namespace spry::frontend {
namespace {

struct Task {
  const std::function<void()>& work;
  std::exception_ptr failure;
};

void perform(Task* task) {
  try {
    task->work();
  } catch (...) {
    task->failure = std::current_exception();
  }
}

/// With a spare stack, a handler that the host has for crashes can still run should even the deep one overflow.
void* perform_on_new_thread(void* argument) {
  std::array<char, 1 << 16> spare;
  stack_t stack{.ss_sp = spare.data(), .ss_size = spare.size()};
  sigaltstack(&stack, nullptr);
  perform(static_cast<Task*>(argument));
  stack.ss_flags = SS_DISABLE;
  sigaltstack(&stack, nullptr);
  return nullptr;
}

}  // namespace

void on_deep_stack(const std::function<void()>& work) {
  constexpr std::size_t stack_bytes = std::size_t{256} << 20;  // Only the pages that are touched take memory.
  Task task{work};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, perform_on_new_thread, &task) == 0;
  pthread_attr_destroy(&attributes);
  if (started) {
    pthread_join(thread, nullptr);
  } else {
    perform(&task);  // Under a tight limit on address space or threads, the caller's stack has to do.
  }
  if (task.failure) std::rethrow_exception(task.failure);
}

}  // namespace spry::frontend
