#pragma once

namespace envpack::cli {

/// From now on SIGINT, SIGTERM and SIGHUP ask the work to stop, so that it can clean up. A second
/// signal ends the program at once.
void catch_interrupts();

/// Throws if a signal has asked the work to stop.
void throw_if_interrupted();

/// If one has, ends the program by that signal, so that a calling shell stops too.
void exit_if_interrupted();

}  // namespace envpack::cli
