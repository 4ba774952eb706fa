#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"

namespace envpack::python {

/// Compiles source with the environment's own Python, which writes nothing. Any thread may call it.
class Compiler {
 public:
  /// Starts `interpreter` at once, so that it is ready when it is first needed. With no arguments,
  /// nothing is run or compiled.
  explicit Compiler(const Command& interpreter);

  /// The magic number and a blank rest of the header, then the code. Nothing if the source has an
  /// error, or if Python cannot be run.
  std::optional<std::string> compile(std::string_view source, std::string_view file_name,
                                     int optimization);

  /// Why Python could not be run, if it was needed and could not.
  std::optional<std::string> failure() const;

 private:
  struct Server {
    explicit Server(const Command& command) : process(command) {}
    Process process;
    std::string magic;
  };

  std::unique_ptr<Server> take_server();

  Command command_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Server>> idle_;
  std::optional<std::string> failure_;
};

}  // namespace envpack::python
