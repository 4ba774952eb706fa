#include "python/compiler.hpp"

#include "base/text.hpp"
#include "python/bytecode.hpp"
#include "runtime/embedded.hpp"

namespace envpack::python {

Compiler::Compiler(const Command& interpreter) : command_(interpreter) {
  if (command_.arguments.empty()) return;
  // -S keeps packages' start-up code from running. The hash seed fixes the order in set constants.
  command_.arguments.insert(command_.arguments.end(),
                            {"-S", "-s", "-B", "-c", std::string(runtime::compile_server_py)});
  command_.variables.insert(command_.variables.end(), {"PYTHONHASHSEED=0", "ENVPACK_NO_HOOK=1"});
  try {
    idle_.push_back(std::make_unique<Server>(command_));
  } catch (const Error&) {
    return;  // It matters only if something must be compiled, and compile() will then try again.
  }
}

std::unique_ptr<Compiler::Server> Compiler::take_server() {
  std::unique_ptr<Server> server;
  {
    const std::lock_guard lock(mutex_);
    if (failure_) return nullptr;
    if (!idle_.empty()) {
      server = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  try {
    if (command_.arguments.empty())
      throw Error("", "an archive's Python runs only with --trust or --compile");
    if (!server) server = std::make_unique<Server>(command_);
    if (server->magic.empty()) server->magic = server->process.receive(4);
    if (server->magic.size() == 4 && server->magic.ends_with("\r\n")) return server;
    throw Error("", "it exited, or is not Python");
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    failure_ = error.cause();
    return nullptr;
  }
}

std::optional<std::string> Compiler::compile(std::string_view source, std::string_view file_name,
                                             int optimization) {
  std::unique_ptr<Server> server = take_server();
  if (!server) return std::nullopt;
  Process& python = server->process;
  python.send(to_little_endian(static_cast<unsigned>(optimization), 4) +
              to_little_endian(file_name.size(), 4) + to_little_endian(source.size(), 4) +
              std::string(file_name));
  python.send(source);
  const std::string length = python.receive(4);
  const std::string code = python.receive(from_little_endian(length));
  // A source that crashes the compiler takes its server with it, and has no bytecode.
  if (length.size() < 4 || code.size() < from_little_endian(length)) return std::nullopt;

  const std::string blank = server->magic + std::string(BytecodeHeader::kLongest - 4, '\0');
  {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(server));
  }
  const auto header = BytecodeHeader::parse(blank);
  if (code.empty() || !header) return std::nullopt;
  return blank.substr(0, header->size()) + code;
}

std::optional<std::string> Compiler::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

}  // namespace envpack::python
