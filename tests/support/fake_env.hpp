#pragma once

#include <string>
#include <vector>

#include "envpack/pack.hpp"
#include "plan/plan.hpp"
#include "support/fake_elf.hpp"
#include "support/scratch.hpp"

namespace envpack::test {

/// A conda environment made in a millisecond. Its Python is an ELF file that cannot run.
class FakeEnv {
 public:
  static constexpr const char* kSite = "lib/python3.11/site-packages/";

  explicit FakeEnv(const std::string& name = "env");

  const fs::path& prefix() const { return prefix_; }
  fs::path beside(const std::string& name) const { return scratch_ / name; }

  /// In all of these, "$PREFIX" in the text stands for the prefix.
  FakeEnv& file(const std::string& path, std::string_view content = "x", mode_t mode = 0644);
  FakeEnv& link(const std::string& path, const std::string& target);
  /// A record that lists `paths`. `fields` is more JSON for the record, with a comma after it.
  FakeEnv& package(const std::string& name, const std::vector<std::string>& paths,
                   const std::string& fields = "");
  /// A file into which conda wrote the prefix.
  FakeEnv& relocated_file(const std::string& path, std::string_view content);
  FakeEnv& remove(const std::string& path);

  /// The plan for packing it.
  plan::Plan planned() const;
  /// Packs this environment. The output is out.tar.gz beside it, and is replaced, unless named.
  PackResult pack(PackOptions options = {}) const;
  /// Packs, and unpacks with GNU tar, which must have nothing to say. Returns the new root.
  fs::path unpacked(const PackOptions& options = {}) const;
  /// Of the entries, from a dry run.
  std::vector<std::string> paths(PackOptions options = {}) const;
  /// Those that are not mere notes.
  std::vector<Finding> problems(PackOptions options = {}) const;

 private:
  Scratch scratch_;
  fs::path prefix_;
};

/// The anchor of an unpacked archive.
std::string anchor_of(const fs::path& root);

inline Filter exclude(std::string pattern) {
  return {Filter::Action::exclude, std::move(pattern)};
}
inline Filter include(std::string pattern) {
  return {Filter::Action::include, std::move(pattern)};
}

}  // namespace envpack::test
