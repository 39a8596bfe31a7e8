// The command ends with a message and an exit status, never by a signal.
#pragma once

#include <string>
#include <string_view>

#include "cli/command_line.hpp"

namespace spry::cli {

/// Runs no destructors, so it is safe in a signal handler and while a driver is busy.
[[noreturn]] void leave_at_once(ExitStatus status, std::string_view message = {});

/// From now on a crash is reported as a bug, and a closed pipe or a full file as a failed write. Ctrl-C and SIGTERM end
/// the process, whatever is running, as soon as the calling thread has no temporary files.
void handle_signals();

/// From now on the message of an interrupt names this file.
void stop_on_interrupt(const std::string& file);

/// From now on a bad memory access is reported as this shader's. A software driver follows buffer references in our own
/// process, unchecked.
void blame_buffer_references(const std::string& file);

/// Ignores Ctrl-C while it lives, so that a command that has replaced its files also ends as usual.
class HeldInterrupts {
 public:
  HeldInterrupts();
  HeldInterrupts(const HeldInterrupts&) = delete;
  HeldInterrupts& operator=(const HeldInterrupts&) = delete;
  ~HeldInterrupts();
};

}  // namespace spry::cli
