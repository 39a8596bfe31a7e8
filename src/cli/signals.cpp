#include "cli/signals.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <new>

#include "cli/console.hpp"

namespace spry::cli {
namespace {

// A signal handler can reach nothing else.
std::array<char, 1024> interrupt_message{};
std::atomic<std::size_t> interrupt_message_size = 0;
std::array<char, 1024> fault_message{};
std::atomic<std::size_t> fault_message_size = 0;
std::atomic<bool> interrupts_held = false;
pthread_t main_thread{};

void on_interrupt(int signal) {
  // The main thread defers interrupts while it has temporary files, and the system then picks another.
  if (::pthread_equal(::pthread_self(), main_thread) == 0) {
    ::pthread_kill(main_thread, signal);
    return;
  }
  if (!interrupts_held) leave_at_once(ExitStatus::program_fault, {interrupt_message.data(), interrupt_message_size});
}

void on_fault(int /*signal*/) {
  // Several of the driver's threads may fault at once, and one message is enough.
  if (const std::size_t size = fault_message_size.exchange(0); size != 0)
    leave_at_once(ExitStatus::program_fault, {fault_message.data(), size});
  for (;;) ::pause();
}

void on_crash(int /*signal*/) {
  leave_at_once(ExitStatus::internal_error, "error: this is a bug in spry, or in a driver that it used: it crashed\n");
}

/// Memory can also run out where no exception may pass, such as in the destructor of a large JSON document.
[[noreturn]] void on_termination() {
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::bad_alloc&) {
    leave_at_once(ExitStatus::bad_request, "error: there is not enough memory\n");
  } catch (const std::exception& error) {
    print_message(fmt::format("{}\n", error.what()));
  } catch (...) {  // NOLINT(bugprone-empty-catch): reported as a crash.
  }
  std::abort();
}

}  // namespace

void leave_at_once(ExitStatus status, std::string_view message) {
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, message.data(), message.size());
  ::_exit(static_cast<int>(status));
}

void handle_signals() {
  // These two become failed writes.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  // On a stack of its own, the handler also outlives an overflow of the main one.
  static std::array<char, 1 << 16> spare_stack;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  ::sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) ::sigaction(signal, &action, nullptr);
  std::set_terminate(on_termination);

  main_thread = ::pthread_self();
  stop_on_interrupt("spry");
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_interrupt);
}

void blame_buffer_references(const std::string& file) {
  const std::string message = fmt::format(
      "error: {:.200} reached memory that is not its own, most likely through a buffer reference that is null or out "
      "of bounds; Vulkan does not check those, but --device cpu does\n",
      file);
  fault_message_size = message.copy(fault_message.data(), fault_message.size());
  std::signal(SIGSEGV, on_fault);
  std::signal(SIGBUS, on_fault);
}

void stop_on_interrupt(const std::string& file) {
  const std::string message =
      fmt::format("{}error: {:.200} was interrupted\n", ::isatty(STDERR_FILENO) != 0 ? erase_line : "", file);
  interrupt_message_size = message.copy(interrupt_message.data(), interrupt_message.size());
}

HeldInterrupts::HeldInterrupts() { interrupts_held = true; }

HeldInterrupts::~HeldInterrupts() { interrupts_held = false; }

}  // namespace spry::cli
