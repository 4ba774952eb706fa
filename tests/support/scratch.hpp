#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <boost/filesystem/operations.hpp>
#include <optional>
#include <random>
#include <string>

#include "base/file.hpp"
#include "envpack/finding.hpp"

namespace envpack {

void PrintTo(const Finding& finding, std::ostream* out);
void PrintTo(Code code, std::ostream* out);

}  // namespace envpack

namespace envpack::test {

using namespace ::testing;

/// A real temporary directory, removed with all that is in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const fs::path& path() const { return path_; }
  fs::path operator/(const std::string& name) const { return path_ / name; }

 private:
  fs::path path_;
};

/// Sets a variable, or unsets it, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::optional<std::string>& value);
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> old_;
};

/// Makes file permissions apply until the end of the scope, even if the tests run as root.
class Unprivileged {
 public:
  Unprivileged();
  ~Unprivileged();
};

/// Creates the directories above it too.
void write_file(const fs::path& path, std::string_view content, mode_t mode = 0644);
void make_link(const fs::path& path, const std::string& target);
mode_t mode_of(const fs::path& path);

/// What a bash script prints on both streams, with its arguments as $1 and so on. It must succeed.
std::string shell(const std::string& script, const std::vector<std::string>& arguments = {});

std::string random_bytes(std::size_t size, unsigned seed);

/// "what: cause" of the Error that a call throws. Empty if it throws none.
std::string error_of(const std::function<void()>& call);

std::vector<Code> codes_of(const std::vector<Finding>& findings);

}  // namespace envpack::test
