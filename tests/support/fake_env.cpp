#include "support/fake_env.hpp"

#include <fmt/format.h>

#include "archive/manifest.hpp"
#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "source/source.hpp"

namespace envpack::test {

FakeEnv::FakeEnv(const std::string& name) : prefix_(scratch_ / name) {
  file("conda-meta/history", "");
  file("bin/python3.11", FakeElf{.needed = {"libc.so.6"}}.bytes(), 0755);
  link("bin/python", "python3.11");
  file("lib/python3.11/os.py", "import sys\n");
  file("lib/python3.11/encodings/__init__.py", "import codecs\n");
}

FakeEnv& FakeEnv::file(const std::string& path, std::string_view content, mode_t mode) {
  write_file(prefix_ / path, replace_all(content, "$PREFIX", prefix_.string()), mode);
  return *this;
}

FakeEnv& FakeEnv::link(const std::string& path, const std::string& target) {
  make_link(prefix_ / path, replace_all(target, "$PREFIX", prefix_.string()));
  return *this;
}

FakeEnv& FakeEnv::package(const std::string& name, const std::vector<std::string>& paths,
                          const std::string& fields) {
  return file(fmt::format("conda-meta/{}-1.0-0.json", name),
              fmt::format(R"({{{} "name": "{}", "version": "1.0", "build": "0", "files": ["{}"]}})",
                          fields, name, fmt::join(paths, "\", \"")));
}

FakeEnv& FakeEnv::relocated_file(const std::string& path, std::string_view content) {
  return file(path, content)
      .package(std::string(name_of(path)), {path},
               fmt::format(
                   R"("paths_data": {{"paths": [{{"_path": "{}", "prefix_placeholder": "{}"}}]}},)",
                   path, std::string(255, 'p')));
}

FakeEnv& FakeEnv::remove(const std::string& path) {
  fs::remove_all(prefix_ / path);
  return *this;
}

plan::Plan FakeEnv::planned() const {
  Progress silent;
  return plan::make_plan(source::open({prefix_}, silent)->scan(), {}, silent);
}

PackResult FakeEnv::pack(PackOptions options) const {
  if (options.prefix.empty()) options.prefix = prefix_;
  if (options.output.empty()) {
    options.output = beside("out.tar.gz");
    options.force = true;
  }
  return envpack::pack(options);
}

fs::path FakeEnv::unpacked(const PackOptions& options) const {
  const PackResult result = pack(options);
  fs::path root = beside(fs::unique_path("unpacked-%%%%%%").string());
  EXPECT_EQ(shell(R"(mkdir "$2"; tar -xpf "$1" -C "$2")", {result.output.string(), root.string()}),
            "");
  return root;
}

std::vector<std::string> FakeEnv::paths(PackOptions options) const {
  options.dry_run = true;
  return pack(options).paths;
}

std::vector<Finding> FakeEnv::problems(PackOptions options) const {
  options.dry_run = true;
  std::vector<Finding> findings = pack(options).findings;
  std::erase_if(findings,
                [](const Finding& finding) { return finding.severity == Severity::note; });
  return findings;
}

std::string anchor_of(const fs::path& root) {
  return archive::anchor_path(
      archive::parse_manifest(read_file(root / ".envpack/manifest.json")).anchor);
}

}  // namespace envpack::test
