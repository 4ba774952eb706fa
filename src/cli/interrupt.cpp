#include <atomic>
#include <csignal>

#include "base/process.hpp"
#include "cli/console.hpp"
#include "envpack/error.hpp"

namespace envpack::cli {
namespace {

std::atomic<int> caught_signal = 0;

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    ::sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = [](int signal) {
      caught_signal = signal;
      interrupt_children();
    };
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    ::sigaction(number, &action, nullptr);
  }
}

void throw_if_interrupted() {
  if (caught_signal != 0) throw Error("interrupted");
}

void exit_if_interrupted() {
  if (caught_signal != 0) std::raise(caught_signal);
}

}  // namespace envpack::cli
