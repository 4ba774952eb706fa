#include "python/compiler.hpp"

#include "base/cache_directory.hpp"
#include "base/digest.hpp"
#include "base/text.hpp"
#include "python/bytecode.hpp"
#include "python/marshal.hpp"
#include "runtime/embedded.hpp"

namespace envpack::python {
namespace {

/// Raised when the form of what is cached changes.
constexpr std::string_view kCacheFormat = "1";

/// Nothing if the server has ended, or is not one.
std::optional<std::string> receive_message(Process& server) {
  constexpr std::uint64_t kLongestMessage = 512 << 20;
  const std::string length = server.receive(4);
  if (length.size() < 4 || from_little_endian(length) > kLongestMessage) return std::nullopt;
  std::string message = server.receive(from_little_endian(length));
  if (message.size() < from_little_endian(length)) return std::nullopt;
  return message;
}

}  // namespace

Compiler::Compiler(const Command& interpreter) : command_(interpreter), cache_(cache_directory()) {
  if (command_.arguments.empty()) return;
  // -S keeps packages' start-up code from running.
  command_.arguments.insert(command_.arguments.end(),
                            {"-S", "-s", "-B", "-c", std::string(runtime::compile_server_py)});
  command_.variables.insert(command_.variables.end(), {"PYTHONHASHSEED=0", "ENVPACK_NO_HOOK=1"});
  try {
    idle_.push_back(std::make_unique<Process>(command_));
  } catch (const Error&) {
    return;  // It matters only if something must be compiled, and identity() will then try again.
  }
}

const std::string& Compiler::identity() {
  std::call_once(identified_, [this] {
    try {
      if (command_.arguments.empty())
        throw Error("", "an archive's Python runs only with --trust or --compile");
      if (idle_.empty()) idle_.push_back(std::make_unique<Process>(command_));
      const std::string greeting = receive_message(*idle_[0]).value_or("");
      if (!BytecodeHeader::parse(greeting)) throw Error("", "it exited, or is not Python");
      identity_ = greeting;
    } catch (const Error& error) {
      failure_ = error.cause();
    }
  });
  return identity_;
}

std::optional<std::string> Compiler::ask(const std::string& request) {
  std::unique_ptr<Process> server;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    server = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!server) receive_message(*(server = std::make_unique<Process>(command_)));
  server->send(request);
  std::optional<std::string> code = receive_message(*server);
  const std::lock_guard lock(mutex_);
  if (code) idle_.push_back(std::move(server));
  return code;
}

std::optional<std::string> Compiler::compile(std::string_view source, const std::string& file_name,
                                             int optimization) {
  if (!can_run()) return std::nullopt;
  const std::string request = to_little_endian(static_cast<unsigned>(optimization), 4) +
                              to_little_endian(file_name.size(), 4) +
                              to_little_endian(source.size(), 4) + file_name + std::string(source);
  const std::string key =
      Digest::of(std::string(kCacheFormat) + identity_ + Digest::of(request).hex()).hex();
  const fs::path cached = cache_.empty() ? cache_ : cache_ / "bytecode" / key.substr(0, 2) / key;
  std::optional<std::string> pyc = read_cache_file(cached);
  if (!pyc) {
    pyc = ask(request);
    if (!pyc) return std::nullopt;
    if (!pyc->empty()) {
      const std::size_t header = BytecodeHeader::parse(identity_)->size();
      pyc->insert(0, identity_.substr(0, 4) + std::string(header - 4, '\0'));
      pyc = with_file_name(*pyc, file_name).value_or(*pyc);
    }
    write_cache_file(cached, *pyc);
  }
  return pyc->empty() ? std::nullopt : pyc;
}

}  // namespace envpack::python
