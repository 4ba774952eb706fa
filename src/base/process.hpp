#pragma once

#include <sys/types.h>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace envpack {

struct Command {
  std::vector<std::string> arguments;  ///< The first is the program's path.
  std::vector<std::string> variables;  ///< NAME=value. Nothing else is inherited.
  std::string directory = "/";
  /// If set, the child is kept from changing this directory: see WriteGuard.
  std::string protect;
  bool merge_errors = false;           ///< Standard error joins the output, or else is discarded.
  std::chrono::seconds patience{120};  ///< How long it may stay silent.
  /// Called now and then while it is, with its process number.
  std::function<void(pid_t)> while_silent;
};

/// A child process with its input and output connected to us. It is killed unless waited for.
class Process {
 public:
  /// Throws if the program cannot be started.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send(std::string_view bytes);
  /// Fewer bytes only if the child has closed its output.
  std::string receive(std::size_t size);
  /// Whatever has come, once there is any. Empty if the child has closed its output.
  std::string receive_some(std::size_t most = 1 << 16);
  void close_input();
  /// The exit status, or 128 plus the signal.
  int wait();

 private:
  int reap(int options);

  File channel_;
  std::chrono::seconds patience_;
  std::function<void(pid_t)> while_silent_;
  pid_t pid_ = -1;
};

struct Finished {
  int status;
  std::string output;
};

/// From now on, whoever waits for a child throws instead. A signal handler may call it.
void interrupt_children() noexcept;

/// This process's variables, as NAME=value.
std::vector<std::string> own_variables();

/// The form that exec takes. It points into the strings.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

/// Runs a command with no input.
Finished run_command(const Command& command);

/// The first executable of that name in a list of directories such as PATH.
std::optional<fs::path> find_program(const std::string& name, std::string_view directories);

}  // namespace envpack
