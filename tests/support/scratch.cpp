#include "support/scratch.hpp"

#include <unistd.h>
#include <fstream>

#include "base/process.hpp"

namespace envpack {

void PrintTo(const Finding& finding, std::ostream* out) {
  *out << to_string(finding.severity) << '[' << describe(finding.code).name << "] " << finding.path
       << " (" << finding.detail << ')';
}

void PrintTo(Code code, std::ostream* out) {
  *out << describe(code).name;
}

}  // namespace envpack

namespace envpack::test {
namespace {

void set_variable(const char* name, const std::optional<std::string>& value) {
  if (value) {
    ::setenv(name, value->c_str(), 1);
  } else {
    ::unsetenv(name);
  }
}

}  // namespace

namespace {

/// The tests leave the user's cache alone.
class OwnCache : public testing::Environment {
  Scratch directory_;
  ScopedVariable variable_{"ENVPACK_CACHE_DIR", directory_.path().string()};
};
const testing::Environment* const kOwnCache = AddGlobalTestEnvironment(new OwnCache);

}  // namespace

Scratch::Scratch()
    : path_(*real_path(fs::temp_directory_path()) / fs::unique_path("envpack-test-%%%%%%%%")) {
  fs::create_directory(path_);
}

Scratch::~Scratch() {
  boost::system::error_code error;
  fs::remove_all(path_, error);
  if (error) shell(R"(chmod -R u+rwx "$1"; rm -rf "$1")", {path_.string()});
}

ScopedVariable::ScopedVariable(const char* name, const std::optional<std::string>& value)
    : name_(name) {
  if (const char* old = std::getenv(name)) old_ = old;
  set_variable(name, value);
}

ScopedVariable::~ScopedVariable() {
  set_variable(name_, old_);
}

Unprivileged::Unprivileged() {
  if (::getuid() == 0) {
    EXPECT_EQ(::seteuid(65534), 0);
  }
}

Unprivileged::~Unprivileged() {
  EXPECT_EQ(::seteuid(::getuid()), 0);
}

void write_file(const fs::path& path, std::string_view content, mode_t mode) {
  fs::create_directories(path.parent_path());
  fs::remove(path);
  std::ofstream(path.string(), std::ios::binary) << content;
  ASSERT_EQ(::chmod(path.c_str(), mode), 0) << path;
}

void make_link(const fs::path& path, const std::string& target) {
  fs::create_directories(path.parent_path());
  fs::remove(path);
  fs::create_symlink(target, path);
}

mode_t mode_of(const fs::path& path) {
  struct stat status {};
  EXPECT_EQ(::stat(path.c_str(), &status), 0) << path;
  return status.st_mode & 07777;
}

std::string shell(const std::string& script, const std::vector<std::string>& arguments) {
  Command command{{"/bin/bash", "--norc", "-eo", "pipefail", "-c", script, "bash"},
                  {"PATH=/usr/bin:/bin:/usr/sbin", "LC_ALL=C"}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  command.merge_errors = true;
  const Finished finished = run_command(command);
  EXPECT_EQ(finished.status, 0) << script << "\n" << finished.output;
  return finished.output;
}

std::string random_bytes(std::size_t size, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<std::uint64_t> numbers(size / 8 + 1);
  std::generate(numbers.begin(), numbers.end(), random);
  return {reinterpret_cast<const char*>(numbers.data()), size};
}

std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what() + (": " + error.cause());
  }
  return {};
}

std::vector<Code> codes_of(const std::vector<Finding>& findings) {
  std::vector<Code> codes;
  codes.reserve(findings.size());
  for (const Finding& finding : findings) codes.push_back(finding.code);
  return codes;
}

}  // namespace envpack::test
