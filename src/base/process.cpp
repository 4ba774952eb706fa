#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <thread>

#include "base/text.hpp"
#include "base/write_guard.hpp"

namespace envpack {
namespace {

std::atomic<bool> is_interrupted = false;

/// A signal may be handled by any thread, so those that wait look at the flag now and then.
constexpr std::chrono::milliseconds kWaitingSlice{50};

void stop_if_interrupted() {
  if (is_interrupted) throw Error("interrupted");
}

// Sockets, since sending to a dead child need not raise SIGPIPE.
std::array<File, 2> connected_pair(const std::string& name) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw file_error("run", name, errno);
  }
  return {File(ends[0], name), File(ends[1], name)};
}

}  // namespace

void interrupt_children() noexcept {
  is_interrupted = true;
}

std::vector<std::string> own_variables() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable)
    variables.emplace_back(*variable);
  return variables;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Process::Process(const Command& command)
    : patience_(command.patience), while_silent_(command.while_silent) {
  stop_if_interrupted();
  const std::string& program = command.arguments.at(0);
  const std::vector<char*> arguments = c_strings(command.arguments);
  const std::vector<char*> variables = c_strings(command.variables);
  const WriteGuard guard(command.protect);
  auto channel = connected_pair(program);
  auto failure = connected_pair(program);

  pid_ = ::fork();
  if (pid_ < 0) throw file_error("run", program, errno);
  if (pid_ == 0) {  // Other threads may hold locks: only system calls from here on.
    const int ours = channel[1].descriptor();
    ::setpgid(0, 0);
    ::signal(SIGPIPE, SIG_DFL);
    ::dup2(ours, STDIN_FILENO);
    ::dup2(ours, STDOUT_FILENO);
    ::dup2(command.merge_errors ? ours : ::open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    guard.enter();
    if (::chdir(command.directory.c_str()) == 0) {
      ::execve(arguments[0], arguments.data(), variables.data());
    }
    const int error_number = errno;
    ::send(failure[1].descriptor(), &error_number, sizeof error_number, MSG_NOSIGNAL);
    ::_exit(127);
  }
  failure[1] = File();
  int error_number = 0;
  if (failure[0].read(reinterpret_cast<char*>(&error_number), sizeof error_number) != 0) {
    reap(0);
    throw file_error("run", program, error_number);
  }
  channel_ = std::move(channel[0]);
}

Process::~Process() {
  if (pid_ <= 0) return;
  ::kill(-pid_, SIGKILL);
  reap(0);
}

void Process::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(channel_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) throw file_error("send input to", channel_.name(), errno);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::string Process::receive_some(std::size_t most) {
  pollfd channel{channel_.descriptor(), POLLIN, 0};
  for (std::chrono::milliseconds waited{0};
       ::poll(&channel, 1, static_cast<int>(kWaitingSlice.count())) <= 0;) {
    stop_if_interrupted();
    if (while_silent_) while_silent_(pid_);
    if ((waited += kWaitingSlice) > patience_) throw file_error("run", channel_.name(), ETIME);
  }
  stop_if_interrupted();
  std::array<char, 1 << 16> buffer;
  const ssize_t count =
      ::recv(channel_.descriptor(), buffer.data(), std::min(buffer.size(), most), MSG_DONTWAIT);
  if (count < 0 && errno != ECONNRESET) throw file_error("run", channel_.name(), errno);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

std::string Process::receive(std::size_t size) {
  std::string bytes;
  for (std::string more;
       bytes.size() < size && !(more = receive_some(size - bytes.size())).empty();)
    bytes += more;
  return bytes;
}

void Process::close_input() {
  ::shutdown(channel_.descriptor(), SHUT_WR);
}

int Process::wait() {
  for (std::chrono::microseconds pause{50};;
       pause = std::min<decltype(pause)>(2 * pause, kWaitingSlice)) {
    if (const int status = reap(WNOHANG); status >= 0) return status;
    stop_if_interrupted();
    std::this_thread::sleep_for(pause);
  }
}

/// Negative if it is still running.
int Process::reap(int options) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = ::waitpid(pid_, &status, options)) < 0 && errno == EINTR) {
  }
  if (ended == 0) return -1;
  pid_ = -1;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

Finished run_command(const Command& command) {
  constexpr std::size_t kMostOutput = 64 << 20;
  Process process(command);
  process.close_input();
  std::string output = process.receive(kMostOutput);
  if (output.size() == kMostOutput) {
    throw Error("cannot run " + command.arguments[0], "it printed more than 64 MiB");
  }
  return {process.wait(), std::move(output)};
}

std::optional<fs::path> find_program(const std::string& name, std::string_view directories) {
  for (const std::string_view directory : split(directories, ':')) {
    if (directory.empty()) continue;
    const fs::path path = absolute_path(std::string(directory)) / name;
    if (is_file(path) && ::access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace envpack
